// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/learn/online.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

namespace gr::neurojscc::learn {
namespace {
using nlohmann::json;

struct number {
    const char* name;
    double online_settings::* member;
    double least, most;
};

constexpr std::array numbers{number{"encoder_rate", &online_settings::encoder_rate, 0, 100},
                             number{"hidden_rate", &online_settings::hidden_rate, 0, 100},
                             number{"output_rate", &online_settings::output_rate, 0, 100},
                             number{"bias_share", &online_settings::bias_share, 0, 100},
                             number{"kappa", &online_settings::kappa, 0, 0.999},
                             number{"kappa2", &online_settings::kappa2, 0, 0.999},
                             number{"alpha", &online_settings::alpha, 0, 0.9999},
                             number{"regularisation", &online_settings::regularisation, 0, 1},
                             number{"target_firing", &online_settings::target_firing, 1e-4, 0.9}};

constexpr std::array switches{std::pair{"every_step", &online_settings::every_step},
                              std::pair{"teacher_forcing", &online_settings::teacher_forcing},
                              std::pair{"centre", &online_settings::centre},
                              std::pair{"normalise", &online_settings::normalise}};

constexpr std::array<std::string_view, 3> baseline_names{"none", "neuron", "weight"};

} // namespace

void online_settings::validate() const
{
    for (const auto& [name, member, least, most] : numbers)
        require_between(name, this->*member, least, most);
}

void online_settings::update(const json& changes)
{
    require(changes.is_object(), "the online rule's settings are a table, not {}", changes.dump());
    json all = *this;
    for (const auto& [name, value] : changes.items()) {
        require(all.contains(name), "the online rule has no setting called '{}'", name);
        require(std::string_view(value.type_name()) == all[name].type_name(), "{} cannot be {}",
                name, value.dump());
        all[name] = value;
    }
    for (const auto& each : numbers)
        this->*each.member = all[each.name];
    for (const auto& [name, member] : switches)
        this->*member = all[name];
    const auto found = std::ranges::find(baseline_names, all["baseline"].get<std::string>());
    require(found != baseline_names.end(), "the baseline is weight, neuron or none, not {}",
            all["baseline"].dump());
    baseline = static_cast<learn::baseline>(found - baseline_names.begin());
    validate();
}

void to_json(json& out, const online_settings& settings)
{
    out = {{"baseline", baseline_names.at(static_cast<std::size_t>(settings.baseline))}};
    for (const auto& each : numbers)
        out[each.name] = settings.*each.member;
    for (const auto& [name, member] : switches)
        out[name] = settings.*member;
}

} // namespace gr::neurojscc::learn

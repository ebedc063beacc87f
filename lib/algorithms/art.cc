// SPDX-License-Identifier: GPL-3.0-or-later
#include "art_memory.h"
#include "template_layer.h"

#include <gnuradio/neurojscc/core/error.h>

#include <cmath>

namespace gr::neurojscc::algorithms {
namespace {

using mode = art_circuit::mode;

std::uint64_t window_of(const art_circuit::config& settings)
{
    return settings.kind == mode::fuzzy ? art_circuit::fuzzy_window
                                        : static_cast<std::uint64_t>(settings.vigilance);
}

void validate(const art_circuit::config& settings)
{
    require_between("the number of features", static_cast<double>(settings.features), 1,
                    template_bank::max_features);
    require_between("max_categories", static_cast<double>(settings.max_categories), 1, 1 << 24);
    require(settings.max_categories * settings.template_length() < template_bank::max_weights,
            "max_categories times the length of a template must be below 2^31");
    require_between("learning_rate", settings.learning_rate, 0, 1);
    require_between("choice", settings.choice, 1e-100, 1e100);
    require_between("full_scale", settings.full_scale, 1e-100, max_feature);
    require_resolution(settings.resolution);
}

} // namespace

art_circuit::art_circuit(const config& settings, std::span<const double> templates)
    : d_config(settings)
{
    validate(settings);
    set_vigilance(settings.vigilance);
    const bool fuzzy = settings.kind == mode::fuzzy;
    d_memory = fuzzy ? make_fuzzy_memory(settings) : make_nearest_memory(settings);

    const std::size_t length = settings.template_length(), count = items(templates).rows(length);
    require(count <= settings.max_categories, "there are more templates than max_categories");
    check_features(templates, on_invalid::refuse, "the templates");
    require(!fuzzy || count_outside(templates, 0, 1) == 0, "fuzzy templates must be from 0 to 1");
    for (std::size_t i = 0; i < count; ++i)
        d_memory->append(templates.subspan(i * length, length));
}
art_circuit::art_circuit(art_circuit&&) noexcept = default;
art_circuit::~art_circuit() = default;

void art_circuit::set_vigilance(double vigilance)
{
    if (d_config.kind == mode::fuzzy)
        require_between("in fuzzy mode, vigilance", vigilance, 0, 1);
    else
        require(vigilance >= 1 && vigilance <= 0x1p52 && vigilance == std::floor(vigilance),
                "in nearest mode, vigilance is a whole number of ticks from 1 to 2^52, not {}",
                vigilance);
    d_config.vigilance = vigilance;
}

std::size_t art_circuit::categories() const { return d_memory->size(); }
std::vector<double> art_circuit::templates() const { return d_memory->templates(); }

std::size_t art_circuit::count_invalid(items inputs) const
{
    if (d_config.kind == mode::nearest)
        return check_features(inputs, d_config.policy, "the input");
    const std::size_t invalid = count_outside(inputs, 0, d_config.full_scale);
    require(invalid == 0 || d_config.policy == on_invalid::count,
            "an input is NaN or outside fuzzy ART's range, 0 to full_scale ({})",
            d_config.full_scale);
    return invalid;
}

report art_circuit::find(std::int32_t& winner)
{
    const std::uint64_t window = window_of(d_config);
    const auto best = d_memory->best(d_config.vigilance);
    const std::uint64_t tick = best ? latency(best->lag) : window + 1;
    winner = best && tick <= window ? static_cast<std::int32_t>(best->category) : no_answer;
    return {categories() + 1, std::min(tick, window + 1), 1};
}

std::int32_t art_circuit::simulate(simulator& simulated)
{
    auto& committed = simulated.load("categories", categories());
    auto& uncommitted = simulated.load("uncommitted", 1);
    for (std::size_t i = 0; i < categories(); ++i) {
        const auto lag = d_memory->lag(i, d_config.vigilance);
        committed.neurons[i] = {.potential = -lag.value_or(0), .armed = lag.has_value()};
    }
    const auto fired = simulated.run(committed, {.ticks = window_of(d_config)});
    if (!fired.empty())
        return static_cast<std::int32_t>(fired.front().neuron);
    simulated.run(uncommitted, {});
    return no_answer;
}

report art_circuit::run(items inputs,
                        bool learn,
                        std::span<std::int32_t> categories,
                        std::span<std::uint8_t> novel,
                        simulator* simulated)
{
    require_room(categories.size(), inputs.rows(d_config.features));
    require_room(novel.size(), categories.size());
    report spent{.invalid = count_invalid(inputs)};
    for (std::size_t row = 0; row < categories.size(); ++row) {
        const items input = inputs.row(row, d_config.features);
        std::int32_t& winner = categories[row] = no_answer;
        novel[row] = 0;
        if (spent.invalid && count_invalid(input))
            continue;
        d_memory->present(input);
        if (simulated)
            winner = simulate(*simulated);
        else
            spent += find(winner);
        novel[row] = winner == no_answer;
        if (learn && novel[row] && d_memory->size() < d_config.max_categories)
            winner = static_cast<std::int32_t>(d_memory->size());
        if (learn && winner != no_answer)
            d_memory->learn(winner);
    }
    return simulated ? simulated->spent(spent.invalid) : spent;
}

} // namespace gr::neurojscc::algorithms

// SPDX-License-Identifier: GPL-3.0-or-later
// Users' options, checked and completed from a preset.
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/link/coder.h>
#include <gnuradio/neurojscc/link/recipe.h>

#include "link/paper_presets.h"

#include <algorithm>
#include <cmath>

namespace gr::neurojscc {
namespace learn {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(augmentation, shift, rotation, scale, warp, jitter, drop, add)
}

namespace link {
namespace {
using nlohmann::json;

// The user's options over the preset's, read with their types and ranges checked.
class option_table
{
public:
    option_table(const json& given, json preset) : d_values(std::move(preset))
    {
        for (const auto& [key, value] : given.items()) {
            require(d_values.contains(key), "there is no training option called '{}'", key);
            if (!value.is_null())
                d_values[key] = value;
        }
    }

    bool has(const char* key) const { return !d_values.at(key).is_null(); }

    template <class T>
    T get(const char* key) const
    try {
        return d_values.at(key).get<T>();
    } catch (const json::exception&) {
        fail("{} cannot be {}", key, d_values.at(key).dump());
    }

    double number(const char* key, double least, double most) const
    {
        require_between(key, get<double>(key), least, most);
        return get<double>(key);
    }

    std::size_t count(const char* key, double least, double most) const
    {
        const double value = number(key, least, most);
        require(value == std::floor(value), "{} must be a whole number, not {}", key, value);
        return static_cast<std::size_t>(value);
    }

private:
    json d_values;
};

void choose_transmitters(recipe& chosen, const option_table& options)
{
    const std::size_t count = options.count("transmitters", 1, model::most_transmitters);
    chosen.views.resize(count);
    for (std::size_t i = 0; i < count; ++i)
        chosen.views[i] = {1.0 * i / count, (i + 1.0) / count};
    if (options.has("views"))
        chosen.views = options.get<decltype(chosen.views)>("views");
    require_between("the number of views", static_cast<double>(chosen.views.size()),
                    static_cast<double>(count), count > 1 ? count : model::most_transmitters);
    for (const auto& [from, to] : chosen.views)
        require(0 <= from && from < to && to <= 1, "a view runs from 0 to 1 at most, not {} to {}",
                from, to);
    chosen.shared_slots = options.get<bool>("shared_slots");
}

void choose_lanes(recipe& chosen,
                  const option_table& options,
                  const events::front_end& front,
                  std::size_t classes,
                  std::size_t most_busy)
{
    const auto inputs = static_cast<double>(front.shape().size());
    chosen.lanes =
        options.has("rate")
            ? std::lround(inputs * options.number("rate", 1 / inputs, model::most_lanes / inputs))
            : options.count("lanes", 1, model::most_lanes);
    if (chosen.scheme != scheme::jscc) {
        require(chosen.views.size() == 1, "the scheme {} has one transmitter",
                name_of(chosen.scheme));
        chosen.busy_lanes = chosen.lanes = front.shape().size();
        return;
    }
    const std::size_t each = chosen.lanes_each();
    require(each > 0, "{} lanes are too few for {} transmitters", chosen.lanes,
            chosen.views.size());

    constexpr double slots_per_energy = 20;
    const double affordable =
        slots_per_energy * chosen.energy(front.steps) / static_cast<double>(front.steps);
    const auto each_class = std::max<std::size_t>(
        2,
        static_cast<std::size_t>(std::min(affordable, static_cast<double>(most_busy))) / classes);
    chosen.busy_lanes = options.has("busy_lanes")
                            ? options.count("busy_lanes", 1, model::most_lanes)
                            : each_class * classes;
    chosen.busy_lanes = std::min(chosen.busy_lanes, each);
}

void choose_snr(recipe& chosen, const option_table& options)
{
    const auto range = options.get<json>("snr").is_array()
                           ? options.get<std::vector<double>>("snr")
                           : std::vector{options.get<double>("snr")};
    require(range.size() == 1 || range.size() == 2, "snr is one value, or the two ends of a range");
    for (const double snr_db : range)
        noise_sigma(1, snr_db);
    chosen.lowest_snr_db = std::ranges::min(range);
    chosen.highest_snr_db = std::ranges::max(range);
}

void choose_augmentation(recipe& chosen, const option_table& options, json suggested)
{
    const auto given = options.get<json>("augment");
    if (given == false)
        return;
    require(given == true || given.is_object(), "augment is true, false, or a table of amounts");
    for (const auto& [key, value] :
         (given == true ? json::object() : given).get<json::object_t>()) {
        require(suggested.contains(key) && value.is_number(),
                "augment takes numbers for shift, rotation, scale, warp, jitter, drop and add, not "
                "'{}'",
                key);
        suggested[key] = value;
    }
    chosen.augment = suggested;
    chosen.augment.validate();
}

} // namespace

recipe recipe::from_options(const json& given,
                            const events::front_end& front,
                            std::size_t classes,
                            std::size_t examples)
{
    require(classes >= 2, "training needs at least two classes, not {}", classes);
    const auto text = [&](const char* key, const char* fallback) {
        return given.value(key, json()).is_string() ? given[key].get<std::string>() : fallback;
    };
    recipe chosen;
    chosen.scheme = parse_scheme(text("scheme", "jscc"));
    preset base = find_preset(text("preset", "default"), chosen.scheme, front, examples);
    suit_scheme_and_rule(base, given, chosen.scheme, front, examples);
    const option_table options(given, base.options);
    require(given.value("lanes", json()).is_null() || !options.has("rate"),
            "give lanes or rate, not both");

    chosen.radio = options.get<radio::settings>("radio");
    chosen.channel = radio::parse_channel(options.get<json>("channel").is_string()
                                              ? options.get<std::string>("channel")
                                              : options.get<json>("channel").dump());
    choose_snr(chosen, options);
    choose_transmitters(chosen, options);
    choose_lanes(chosen, options, front, classes, base.most_busy_lanes);
    chosen.encoder = options.get<json>("encoder").dump();
    chosen.decoder =
        (options.has("decoder") ? options.get<json>("decoder") : base.decoder_for(chosen.lanes))
            .dump();

    chosen.rule = options.get<std::string>("rule");
    chosen.epochs = options.count("epochs", 0, 1e6);
    chosen.batch = options.count("batch", 1, 4096);
    chosen.learning_rate = options.number("learning_rate", 0, 10);
    chosen.weight_decay = options.number("weight_decay", 0, 1);
    chosen.firing = options.number("firing", 1e-4, 0.9);
    chosen.spread = options.number("spread", 0.01, 100);
    chosen.frames = options.count("frames", 1, static_cast<double>(front.steps));
    chosen.online.target_firing = chosen.firing;
    chosen.online.update(base.options["online"]);
    chosen.online.update(options.get<json>("online"));
    choose_augmentation(chosen, options, base.augment);
    chosen.freeze_encoder = options.get<bool>("freeze_encoder");
    chosen.validation = static_cast<std::size_t>(
        std::lround(options.number("validation", 0, 0.5) * static_cast<double>(examples)));
    chosen.pulse_price = options.number("pulse_price", 0, 1e3);
    chosen.operation_price = options.number("operation_price", 0, 1e3);
    chosen.lateness_price = options.number("lateness_price", 0, 1e3);
    options.number("seed", 0, 0x1p64);
    chosen.seed = options.get<std::uint64_t>("seed");
    return chosen;
}

double recipe::energy(std::size_t steps) const
{
    return static_cast<double>(lanes_each() * steps) * std::pow(10.0, lowest_snr_db / 10);
}

double recipe::snr_db_of(std::uint64_t epoch, std::uint64_t example) const
{
    return std::lerp(lowest_snr_db, highest_snr_db,
                     example_key(seed, stage::training_snr, epoch, example).uniform(0));
}

radio::slot_channel::config recipe::channel_config(const model& link) const
{
    auto setup = link.channel_config(channel);
    setup.radio.step_period = static_cast<int>(setup.radio.slots_per_step(lanes));
    return setup;
}

void to_json(json& out, const recipe& chosen)
{
    out = {{"scheme", name_of(chosen.scheme)},
           {"lanes", chosen.lanes},
           {"busy_lanes", chosen.busy_lanes},
           {"views", chosen.views},
           {"shared_slots", chosen.shared_slots},
           {"snr", {chosen.lowest_snr_db, chosen.highest_snr_db}},
           {"channel", chosen.channel},
           {"rule", chosen.rule},
           {"epochs", chosen.epochs},
           {"batch", chosen.batch},
           {"learning_rate", chosen.learning_rate},
           {"weight_decay", chosen.weight_decay},
           {"firing", chosen.firing},
           {"spread", chosen.spread},
           {"augment", chosen.augment},
           {"freeze_encoder", chosen.freeze_encoder},
           {"validation_examples", chosen.validation},
           {"pulse_price", chosen.pulse_price},
           {"operation_price", chosen.operation_price},
           {"lateness_price", chosen.lateness_price},
           {"seed", chosen.seed}};
    if (chosen.rule == "online")
        out["online"] = chosen.online;
    if (is_separate(chosen.scheme))
        out["frames"] = chosen.frames;
}

} // namespace link
} // namespace gr::neurojscc

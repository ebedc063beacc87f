// SPDX-License-Identifier: GPL-3.0-or-later
#include "link/presets.h"

#include <gnuradio/neurojscc/core/error.h>

#include "link/paper_presets.h"

#include <algorithm>
#include <cmath>

namespace gr::neurojscc::link {
namespace {
using nlohmann::json;

constexpr std::size_t paper_slots = 54'080; // 676 lanes for 80 steps
constexpr std::size_t plain_decoder_neurons = 256;

// Exponential filters whose decays are shares of an example's length, cut where they have faded.
json with_memory(json population,
                 std::size_t steps,
                 std::initializer_list<double> shares,
                 std::size_t most_taps = 10)
{
    std::vector<double> decays;
    for (const double share : shares)
        decays.push_back(std::max(0.3, share * static_cast<double>(steps)));
    const auto taps = static_cast<std::size_t>(std::ceil(3 * decays.back()));
    population.update({{"decays", decays}, {"taps", std::min({taps, steps, most_taps})}});
    return population;
}

// Weak pulses add up over the whole example, so one filter remembers all of it.
json classes_layer(std::size_t steps)
{
    return with_memory({{"name", "classes"}}, steps, {0.02, 1}, 128);
}

// A large set holds more variety of its own, and needs less added.
learn::augmentation
augmentation_for(const events::front_end& front, std::size_t examples, double distortion)
{
    const double need = std::min(1.0, std::pow(800 / static_cast<double>(examples + 1), 0.15));
    const double spatial = front.is_image() ? need * distortion : 0;
    return {.shift = 0.06 * spatial,
            .rotation = 0.25 * spatial,
            .scale = 0.15 * spatial,
            .warp = 0.05 * spatial * distortion,
            .jitter = 0.02,
            .drop = 0.2 * need,
            .add = 0.05 * need};
}

// Enough epochs to show about `shown` examples when the set has `usual` of them. Larger sets are
// shown more examples in fewer epochs.
std::size_t epochs_for(std::size_t examples, double shown, double usual)
{
    const auto count = static_cast<double>(std::max<std::size_t>(examples, 1));
    return static_cast<std::size_t>(std::ceil(shown * std::sqrt(count / usual) / count));
}

preset default_preset(scheme kind, const events::front_end& front, std::size_t examples)
{
    const std::size_t steps = front.steps;
    return {{{"preset", nullptr},
             {"scheme", nullptr},
             {"encoder",
              {with_memory({{"name", "hidden"}, {"neurons", 256}}, steps, {0.05}),
               with_memory({{"name", "lanes"}}, steps, {0.1})}},
             {"decoder", nullptr},
             {"lanes", std::clamp<std::size_t>(paper_slots / steps, 1, model::most_lanes)},
             {"rate", nullptr},
             {"busy_lanes", nullptr},
             {"transmitters", 1},
             {"views", nullptr},
             {"shared_slots", false},
             {"radio", json::object()},
             {"snr", -8},
             {"channel", "awgn"},
             {"rule", "gradient"},
             {"epochs", epochs_for(examples, 48'000, 800)},
             {"batch", examples < 5000 ? 16 : 64},
             {"learning_rate", 0.05},
             {"weight_decay", 0.003},
             {"firing", 0.1},
             {"spread", 2},
             {"augment", true},
             {"freeze_encoder", false},
             {"validation", std::min(0.1, 2000.0 / static_cast<double>(examples + 1))},
             {"pulse_price", 0},
             {"operation_price", 0},
             {"lateness_price", 0},
             {"seed", 0}},
            augmentation_for(front, examples, 0.75),
            [=](std::size_t) {
                auto layers = json::array({classes_layer(steps)});
                if (kind != scheme::jscc)
                    layers.insert(layers.begin(), with_memory({{"name", "hidden"},
                                                               {"neurons", plain_decoder_neurons}},
                                                              steps, {0.05}));
                return layers;
            }};
}

// Convolutions that halve the picture until it is small, then two dense layers.
void make_best(preset& chosen, const events::front_end& front, std::size_t examples)
{
    const std::size_t steps = front.steps;
    json layers = json::array();
    std::size_t side = std::max(front.shape().height, front.shape().width);
    for (std::size_t channels = 32; front.is_image() && side > 9;
         channels = 64, side = divide_up(side, 2))
        layers.push_back(with_memory({{"name", fmt::format("features{}", layers.size() + 1)},
                                      {"neurons", channels},
                                      {"from", {{{"kernel", 5}, {"stride", 2}}}}},
                                     steps, {0.05}));
    layers.push_back(with_memory({{"name", "hidden"}, {"neurons", 256}}, steps, {0.12}));
    layers.push_back(with_memory({{"name", "lanes"}}, steps, {0.25}));
    chosen.options.update({{"encoder", layers},
                           {"epochs", epochs_for(examples, 140'000, 800)},
                           {"learning_rate", 0.06},
                           {"firing", 0.08}});
    chosen.augment = augmentation_for(front, examples, 1);
}

} // namespace

preset find_preset(std::string_view name,
                   scheme kind,
                   const events::front_end& front,
                   std::size_t examples)
{
    preset chosen = default_preset(kind, front, examples);
    if (name == "best")
        make_best(chosen, front, examples);
    else if (name == "paper")
        make_paper(chosen, kind, front);
    else
        require(name == "default", "the preset is default, best or paper, not '{}'", name);
    return chosen;
}

void apply_preset(const json& options, events::front_end_options& binning)
{
    if (options.value("preset", json()) == "best")
        binning.preferred_steps = 10;
}

} // namespace gr::neurojscc::link

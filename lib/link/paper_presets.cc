// SPDX-License-Identifier: GPL-3.0-or-later
#include "link/paper_presets.h"

#include <gnuradio/neurojscc/core/error.h>

#include <algorithm>

namespace gr::neurojscc::link {
namespace {
using nlohmann::json;

constexpr std::size_t baseline_neurons = 256;
constexpr int paper_side = 26;

// Each neuron hears the input and, a step late, every neuron on its side.
json paper_population(const char* name, std::initializer_list<const char*> peers)
{
    json sources = json::array({{{"source", "input"}}});
    for (const char* peer : peers)
        sources.push_back({{"source", peer}, {"delay", 1}});
    return {{"name", name}, {"cosines", 8}, {"taps", 10}, {"feedback", {1}}, {"from", sources}};
}

json conventional_classifier(std::size_t /*lanes*/)
{
    return {{{"name", "hidden"},
             {"neurons", baseline_neurons},
             {"activation", "rectified"},
             {"taps", 1}},
            {{"name", "classes"}, {"activation", "linear"}, {"taps", 1}}};
}

// One loss is shared by every hidden neuron and fades within a few steps. So the online rule does
// best with few hidden neurons, and a short way from each of them to the outputs.
void make_shallow(preset& chosen, scheme kind)
{
    chosen.options["encoder"] = {{{"name", "lanes"}, {"decays", {4}}}};
    chosen.decoder_for = [kind](std::size_t) {
        json classes{{"name", "classes"}, {"decays", {6}}, {"taps", 20}};
        if (kind == scheme::jscc)
            return json::array({classes});
        classes["from"] = {{{"source", "input"}}, {{"source", "hidden"}}};
        return json{{{"name", "hidden"}, {"neurons", baseline_neurons}, {"decays", {4}}}, classes};
    };
}

// Each raw pulse says little at low SNR. So the hidden neurons gather more of them before they
// spike, and the outputs hear the pulses themselves as well.
void suit_uncoded(preset& chosen, std::size_t steps)
{
    chosen.decoder_for = [steps, usual = chosen.decoder_for](std::size_t lanes) {
        json layers = usual(lanes);
        layers.front().update({{"decays", {0.15 * static_cast<double>(steps)}},
                               {"taps", std::min<std::size_t>(30, divide_up(steps, 2))}});
        layers.back()["from"] = {{{"source", "input"}}, {{"source", "hidden"}}};
        return layers;
    };
}

void suit_online_rule(preset& chosen, scheme kind, bool is_paper, std::size_t examples)
{
    constexpr std::size_t shown = 12'000;
    chosen.options.update({{"epochs", is_paper ? 3 : divide_up(shown, examples + 1)},
                           {"batch", 4},
                           {"learning_rate", 1},
                           {"weight_decay", 0},
                           {"firing", is_paper ? 0.1 : 0.15},
                           {"spread", is_paper ? 2 : 1}});
    if (!is_paper) {
        make_shallow(chosen, kind);
        return;
    }
    // Outputs that hear their own wanted spikes learn to repeat them, and nothing else.
    chosen.options.update({{"augment", false},
                           {"busy_lanes", model::most_lanes},
                           {"online", {{"teacher_forcing", false}, {"output_rate", 0.3}}}});
}

} // namespace

void make_paper(preset& chosen, scheme kind, const events::front_end& front)
{
    chosen.options.update({{"encoder", {paper_population("lanes", {"lanes"})}},
                           {"lanes", front.shape().size()},
                           {"epochs", 10},
                           {"batch", 32},
                           {"learning_rate", 0.02},
                           {"firing", 0.05},
                           {"spread", 0.5}});
    chosen.most_busy_lanes = model::most_lanes;
    chosen.decoder_for = [kind](std::size_t lanes) {
        auto hidden = paper_population("hidden", {"hidden", "classes"});
        hidden["neurons"] = kind == scheme::jscc ? lanes : baseline_neurons;
        return json{hidden, paper_population("classes", {"hidden", "classes"})};
    };
}

void suit_scheme_and_rule(preset& chosen,
                          const json& given,
                          scheme kind,
                          const events::front_end& front,
                          std::size_t examples)
{
    const bool is_online = given.value("rule", json()) == "online";
    require(is_online || given.value("online", json()).is_null(),
            "the online rule's settings need rule online");
    require(is_separate(kind) || given.value("frames", json()).is_null(),
            "frames are for the schemes sscc-ann and sscc-snn");
    chosen.options.update(
        {{"online", json::object()},
         {"frames", baselines::frame_plan::usual_frames(front.shape(), front.steps)}});

    const bool is_paper = given.value("preset", json()) == "paper";
    if (is_online)
        suit_online_rule(chosen, kind, is_paper, examples);
    else if (kind == scheme::uncoded && !is_paper)
        suit_uncoded(chosen, front.steps);
    if (kind == scheme::sscc_ann)
        chosen.decoder_for = conventional_classifier;
}

void apply_paper_binning(events::front_end_options& binning, events::sensor_size sensor)
{
    binning.polarity = binning.polarity.value_or(events::polarity_mode::merge);
    const bool is_mnist_dvs = sensor.width == 128 && sensor.height == 128;
    if (is_mnist_dvs) {
        binning.flip_x = true;
        binning.duration = binning.duration.value_or(2.0);
    }
    if (binning.crop || binning.pool)
        return;
    const auto [least, most] = std::minmax(sensor.width, sensor.height);
    if (is_mnist_dvs)
        binning.crop = {48, 48, paper_side, paper_side};
    else if (least >= paper_side && most <= 2 * paper_side)
        binning.crop = {(sensor.width - paper_side) / 2, (sensor.height - paper_side) / 2,
                        paper_side, paper_side};
}

} // namespace gr::neurojscc::link

// SPDX-License-Identifier: GPL-3.0-or-later
// Building a recipe's untrained model.
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/learn/initialise.h>
#include <gnuradio/neurojscc/link/coder.h>
#include <gnuradio/neurojscc/link/recipe.h>

#include "link/separate.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace gr::neurojscc::link {
namespace {
using nlohmann::json;

constexpr float idle_bias = -100;

snn::network build(const char* side, const json& description, grid input, std::size_t outputs)
{
    try {
        auto net = snn::network::from_description(description, input, outputs);
        require(net.outputs() == outputs,
                "its last population has {} neurons where {} are needed; leave its size out",
                net.outputs(), outputs);
        return net;
    } catch (const error& problem) {
        fail("the {}: {}", side, problem.what());
    }
}

// Each example after change(in, out), which takes and gives a byte for each spike.
template <class Change>
std::vector<spike_raster>
transformed(std::span<const spike_raster> examples, std::size_t width, const Change& change)
{
    std::vector<spike_raster> changed;
    std::vector<std::uint8_t> in, out;
    for (const auto& example : examples) {
        in.resize(example.steps() * example.width());
        out.resize(example.steps() * width);
        example.unpack(in);
        change(in, out);
        changed.emplace_back(width, out);
    }
    return changed;
}

transmitter place_transmitter(const recipe& chosen, std::size_t index, grid scene)
{
    auto& columns = scene.pixels() == 1 ? scene.channels : scene.width;
    const auto [from, to] = chosen.views[index];
    const auto first = static_cast<std::size_t>(std::lround(from * static_cast<double>(columns)));
    columns = std::lround(to * static_cast<double>(columns)) - first;
    require(columns > 0, "the view from {} to {} holds none of the sensor's columns", from, to);
    return {build("encoder", json::parse(chosen.encoder), scene, chosen.busy_lanes), first,
            chosen.shared_slots ? 0 : index * chosen.busy_lanes};
}

// The paper's code starts its weights uniform in +-0.05. A silent encoder would prove nothing, so
// the biases are set for it to fire.
void freeze(snn::network& encoder,
            std::span<const spike_raster> inputs,
            double firing,
            random_key key)
{
    random_stream draws(key);
    for (auto& group : encoder.populations)
        for (auto& link : group.projections)
            std::ranges::generate(link.weights,
                                  [&] { return static_cast<float>(draws.uniform(-0.05, 0.05)); });
    learn::set_firing(encoder, inputs, std::max(firing, 0.005), key);
}

// Copies parameters into a network with more inputs or outputs. Input i becomes new_input(i).
template <class Mapping>
void embed(const snn::network& narrow, snn::network& wide, const Mapping& new_input)
{
    for (std::size_t index = 0; index < wide.populations.size(); ++index) {
        const auto& from = narrow.populations[index];
        auto& to = wide.populations[index];
        std::ranges::fill(to.bias, idle_bias);
        std::ranges::copy(from.bias, to.bias.begin());
        std::ranges::copy(from.feedback, to.feedback.begin());
        for (std::size_t i = 0; i < to.projections.size(); ++i) {
            const auto& small = from.projections[i];
            auto& large = to.projections[i];
            for (std::size_t k = 0; k < to.filters.size(); ++k)
                for (std::size_t row = 0; row < small.rows; ++row) {
                    const std::size_t moved =
                        small.source == snn::projection::input ? new_input(row) : row;
                    std::copy_n(&small.weights[(k * small.rows + row) * small.columns],
                                small.columns,
                                &large.weights[(k * large.rows + moved) * large.columns]);
                }
        }
    }
}

} // namespace

model create_model(const recipe& chosen,
                   const events::front_end& front,
                   std::vector<std::string> classes,
                   std::span<const spike_raster> samples)
{
    if (is_separate(chosen.scheme))
        return create_separate_model(chosen, front, std::move(classes), samples);
    const auto link = std::make_shared<model>();
    link->scheme = chosen.scheme;
    link->front_end = front;
    link->classes = std::move(classes);
    link->radio = chosen.radio;
    link->snr_db = (chosen.lowest_snr_db + chosen.highest_snr_db) / 2;
    chosen.radio.slots_per_step(chosen.lanes);

    const grid scene = front.shape();
    for (std::size_t index = 0; chosen.scheme == scheme::jscc && index < chosen.views.size();
         ++index)
        link->transmitters.push_back(place_transmitter(chosen, index, scene));
    const grid received =
        link->transmitters.empty()
            ? scene
            : grid{link->transmitters.back().first_lane + chosen.busy_lanes, 1, 1};
    link->decoder = build("decoder", json::parse(chosen.decoder), received, link->classes.size());
    link->validate();

    random_key key(chosen.seed, stage::initialisation);
    const learn::starting_point hidden{chosen.firing, chosen.spread};
    for (auto& sender : link->transmitters) {
        const auto seen =
            transformed(samples, sender.encoder.input.size(),
                        [&](const auto& in, auto& out) { sender.crop(scene, in, out); });
        key = key.at(1);
        if (chosen.freeze_encoder)
            freeze(sender.encoder, seen, chosen.firing, key);
        else
            learn::initialise(sender.encoder, seen, hidden,
                              {chosen.firing, std::min(1.0, chosen.spread)}, key);
    }

    auto encoder = coder::encoder(link, snn::precision::f32);
    std::uint64_t example = 0;
    const auto sent = transformed(samples, link->lanes(), [&](const auto& in, auto& out) {
        encoder.reset(chosen.seed, example++);
        encoder.process(in, out);
        link->density += static_cast<double>(count_spikes(out)) /
                         static_cast<double>(out.size() * samples.size());
    });
    learn::initialise(link->decoder, sent, hidden, {chosen.firing, 0.5}, key.at(0));
    return std::move(*link);
}

model untrained_model(json options,
                      std::vector<std::string> classes,
                      std::optional<grid> layout,
                      std::size_t steps)
{
    events::front_end front{.coding = {}, .steps = steps};
    if (layout)
        front.coding = events::ready_spikes{*layout};
    else if (options.value("preset", json()) == "paper")
        front.coding =
            events::event_binning{.crop = {4, 4, 26, 26}, .polarity = events::polarity_mode::merge};
    front.validate();
    options.emplace("busy_lanes", model::most_lanes);
    const auto chosen = recipe::from_options(options, front, classes.size(), 1);

    constexpr std::size_t sample_steps = 160;
    std::vector samples(divide_up(sample_steps, steps), spike_raster(steps, front.shape().size()));
    random_stream draws{random_key(chosen.seed, stage::simulator)};
    for (auto& sample : samples)
        for (std::size_t i = 0; i < steps * sample.width(); ++i)
            if (draws.uniform() < chosen.firing)
                sample.set(i / sample.width(), i % sample.width());
    return with_idle_lanes(create_model(chosen, front, std::move(classes), samples), chosen);
}

model with_idle_lanes(model link, const recipe& chosen)
{
    if (link.lanes() == chosen.lanes)
        return link;
    const std::size_t each = chosen.lanes_each(), busy = chosen.busy_lanes;
    const auto new_lane = [&](std::size_t lane) { return lane / busy * each + lane % busy; };
    for (auto& sender : link.transmitters) {
        auto description = sender.encoder.description();
        description.back().erase("neurons");
        auto wide = build("encoder", description, sender.encoder.input, each);
        embed(sender.encoder, wide, std::identity());
        sender.encoder = std::move(wide);
        sender.first_lane = new_lane(sender.first_lane);
    }
    link.density *= static_cast<double>(link.lanes()) / static_cast<double>(chosen.lanes);
    auto wide =
        build("decoder", link.decoder.description(), {chosen.lanes, 1, 1}, link.classes.size());
    embed(link.decoder, wide, new_lane);
    link.decoder = std::move(wide);
    return link;
}

} // namespace gr::neurojscc::link

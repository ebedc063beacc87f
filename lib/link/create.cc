// SPDX-License-Identifier: GPL-3.0-or-later
// Building a recipe's untrained model.
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/learn/initialise.h>
#include <gnuradio/neurojscc/learn/tape.h>
#include <gnuradio/neurojscc/link/coder.h>
#include <gnuradio/neurojscc/link/recipe.h>

#include "link/separate.h"
#include "link/uncoded.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <numeric>

namespace gr::neurojscc::link {
namespace {
using nlohmann::json;

snn::network build(const char* side,
                   const json& description,
                   grid input,
                   std::size_t outputs,
                   std::size_t most_weights = snn::limits::weights)
{
    try {
        auto net = snn::network::from_description(description, input, outputs, most_weights);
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
    return {build("encoder", json::parse(chosen.encoder), scene, chosen.busy_lanes,
                  snn::limits::weights / chosen.views.size()),
            first, chosen.shared_slots ? 0 : index * chosen.busy_lanes};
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

// Deals the lanes out among the classes, so that each output starts by listening to lanes of its
// own. From random weights, training at low SNR settles on a weaker code, or on none.
void deal_lanes(snn::population& outputs)
{
    constexpr float swing = 4; // of an output's potential, as its lanes go from silent to full
    auto& heard = outputs.projections.front();
    const auto classes = static_cast<float>(heard.columns);
    float* weight = heard.weights.data();
    for (const auto& taps : outputs.filters) {
        const float gain = swing * classes / static_cast<float>(heard.rows) /
                           std::max(1.0f, std::reduce(taps.begin(), taps.end()));
        for (std::size_t lane = 0; lane < heard.rows; ++lane)
            for (std::size_t k = 0; k < heard.columns; ++k)
                *weight++ = gain * ((lane % heard.columns == k ? 1.0f : 0.0f) - 1 / classes);
    }
}

bool starts_with_a_code(const recipe& chosen, const snn::network& decoder)
{
    const auto& heard = decoder.populations.back().projections;
    return chosen.scheme == scheme::jscc && chosen.rule == "gradient" && !chosen.freeze_encoder &&
           chosen.busy_lanes >= decoder.outputs() && !heard.empty() &&
           heard[0].source == snn::projection::input;
}

// Setting the first weights takes long on a large link, so what could not be trained afterwards is
// refused before. Counts only what every rule holds.
void require_room(const model& link, const recipe& chosen, std::size_t lanes)
{
    constexpr std::size_t most_slots = events::front_end::most_spikes;
    require(link.steps() * chosen.lanes <= most_slots,
            "{} steps of {} lanes are over the limit of {} slots an example", link.steps(),
            chosen.lanes, most_slots);
    std::size_t values = lanes * chosen.views.size();
    const auto add_neurons = [&](const snn::network& net) {
        for (const auto& group : net.populations)
            values += 2 * group.size();
    };
    add_neurons(link.decoder);
    for (const auto& sender : link.transmitters)
        add_neurons(sender.encoder);
    const std::size_t bytes =
        chosen.batch * link.steps() * (link.inputs() + sizeof(float) * values);
    require(
        bytes <= learn::tape::most_bytes,
        "a batch of {} would take {} MB, over the limit of {} MB; use a smaller batch, or fewer "
        "steps, inputs, lanes or neurons",
        chosen.batch, bytes >> 20, learn::tape::most_bytes >> 20);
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
    // Without echoes, the idle lanes make no difference to training, which is quicker without them.
    const bool echoes = !chosen.channel.taps.empty() || chosen.channel.fades();
    require_room(*link, chosen, echoes ? chosen.lanes : link->lanes());

    random_key key(chosen.seed, stage::initialisation);
    const learn::starting_point hidden{chosen.firing, chosen.spread};
    for (auto& sender : link->transmitters) {
        const auto seen =
            transformed(samples, sender.encoder.input.size(), [&](const auto& in, auto& out) {
                std::vector<std::uint8_t> store;
                std::ranges::copy(sender.crop(scene, in, store), out.begin());
            });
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
    learn::initialise(link->decoder,
                      chosen.scheme == scheme::uncoded ? as_detected(sent, *link, chosen) : sent,
                      hidden, {chosen.firing, 0.5}, key.at(0));
    if (starts_with_a_code(chosen, link->decoder))
        deal_lanes(link->decoder.populations.back());
    return echoes ? with_idle_lanes(std::move(*link), chosen) : std::move(*link);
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
    options.emplace("batch", 1);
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
    link.density *= static_cast<double>(link.lanes()) / static_cast<double>(chosen.lanes);
    link.idle_lanes = chosen.lanes - link.busy_lanes();
    return link;
}

} // namespace gr::neurojscc::link

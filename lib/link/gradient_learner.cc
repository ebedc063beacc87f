// SPDX-License-Identifier: GPL-3.0-or-later
#include "link/gradient_learner.h"

#include <gnuradio/neurojscc/link/coder.h>
#include <gnuradio/neurojscc/link/decision.h>

#include "link/loss.h"
#include "link/uncoded.h"

#include <algorithm>

namespace gr::neurojscc::link {
namespace {
using snn::projection;

// Beyond the caches, reading a byte for each weight repays rounding them for every batch.
constexpr std::size_t large_network = 4 << 20; // parameters

template <class View, class Rows>
std::vector<View> views_of(Rows& rows)
{
    return {rows.begin(), rows.end()};
}

} // namespace

gradient_learner::gradient_learner(model start, recipe chosen, bool relaxed)
    : d_model(std::move(start)), d_recipe(std::move(chosen)), d_relaxed(relaxed)
{
    add_side(d_model.decoder, false, trains_encoders());
    for (auto& sender : d_model.transmitters)
        add_side(sender.encoder, d_recipe.freeze_encoder, false);

    const auto setup = d_recipe.channel_config(d_model);
    const std::vector<float> silence(d_model.steps() * d_model.lanes());
    for (std::size_t example = 0; example < d_recipe.batch; ++example)
        d_passages.push_back(
            {radio::slot_channel(setup),
             std::vector(std::max<std::size_t>(1, d_model.transmitters.size()), silence)});
}

void gradient_learner::add_side(snn::network& net, bool frozen, bool input_gradient)
{
    const auto weights =
        net.parameter_count() > large_network ? snn::precision::int8 : snn::precision::f32;
    learn::tape tape(net, {d_recipe.batch, d_model.steps(), weights, input_gradient, d_relaxed});
    d_sides.push_back({net, frozen ? nullptr : &d_optimiser.add(net), std::move(tape)});
}

void gradient_learner::send(const batch& examples, std::size_t example)
{
    auto& own = d_passages[example];
    const auto& input = examples.inputs[example];
    own.pulses = 0;
    if (d_model.transmitters.empty()) {
        std::ranges::copy(input, own.sent[0].begin());
        own.pulses = static_cast<double>(count_spikes(input));
    }
    thread_local std::vector<std::uint8_t> cropped;
    for (std::size_t index = 0; index < d_model.transmitters.size(); ++index) {
        const auto& sender = d_model.transmitters[index];
        auto& tape = d_sides[index + 1].tape;
        tape.forward(example, sender.crop(d_model.front_end.shape(), input, cropped),
                     example_key(d_recipe.seed, stage::encoder, examples.epoch(), example, index));

        std::ranges::fill(own.sent[index], 0.0f);
        for (std::size_t t = 0; t < d_model.steps(); ++t) {
            const auto [lanes, levels] = tape.active(sender.encoder.output_index(), example, t);
            for (std::size_t i = 0; i < lanes.size(); ++i)
                own.pulses +=
                    own.sent[index][t * d_model.lanes() + d_model.lane_of(sender, lanes[i])] =
                        levels ? levels[i] : 1;
        }
    }
}

// A link too noisy to find a code in starts with less noise, and reaches its own on the way.
double gradient_learner::head_start_db(double progress) const
{
    constexpr double ample_energy = 800, reached_at = 0.6;
    const double shortfall = 10 * std::log10(ample_energy / d_recipe.energy(d_model.steps()));
    return trains_encoders() ? std::max(0.0, shortfall) * std::max(0.0, 1 - progress / reached_at)
                             : 0;
}

void gradient_learner::receive(const batch& examples, std::size_t example, double density)
{
    auto& own = d_passages[example];
    auto& decoder = d_sides[0].tape;
    const double snr_db =
        d_recipe.snr_db_of(examples.epoch(), example) + head_start_db(examples.progress);
    own.sigma = d_model.scheme == scheme::ideal ? 0 : noise_sigma(density, snr_db);
    own.channel.reset(d_recipe.seed, examples.epoch(), example, own.sigma);

    const auto key = example_key(d_recipe.seed, stage::decoder, examples.epoch(), example);
    const std::size_t slots = own.sent[0].size();
    if (d_relaxed) {
        std::vector<float> received(slots), busy;
        own.channel.probabilities(views_of<std::span<const float>>(own.sent), received);
        decoder.forward(example, d_model.heard<float>(received, busy), key);
    } else {
        std::vector<std::vector<std::uint8_t>> pulses;
        pulses.reserve(own.sent.size());
        for (const auto& levels : own.sent)
            pulses.emplace_back(levels.begin(), levels.end());
        std::vector<std::uint8_t> received(slots), busy;
        own.channel.transmit(views_of<std::span<const std::uint8_t>>(pulses), received);
        decoder.forward(example, d_model.heard<std::uint8_t>(received, busy), key);
    }

    const std::size_t classes = d_model.classes.size();
    std::vector<float> outputs(d_model.steps() * classes), gradient(outputs.size());
    decoder.read_outputs(example, outputs);
    own.loss = classification_loss(outputs, classes, examples.labels[example],
                                   d_recipe.lateness_price, gradient);
    for (std::size_t t = 0; t < d_model.steps(); ++t)
        std::ranges::transform(
            std::span(gradient).subspan(t * classes, classes),
            decoder.gradient(d_model.decoder.output_index(), example, t).begin(),
            [&](float value) { return value / static_cast<float>(d_recipe.batch); });
    rate_decoder decision(classes);
    decision.add(std::vector<std::uint8_t>(outputs.begin(), outputs.end()));
    own.right = decision.leader() == examples.labels[example];
}

// Takes the gradient from the decoder's inputs to the encoders' outputs.
void gradient_learner::cross_back(std::size_t example)
{
    auto& own = d_passages[example];
    const std::size_t lanes = d_model.lanes(), stride = d_model.lane_stride();
    thread_local std::vector<float> by_received;
    thread_local std::vector<std::vector<float>> by_sent;
    by_received.assign(own.sent[0].size(), 0);
    by_sent.resize(own.sent.size());
    for (auto& each : by_sent)
        each.resize(by_received.size());

    for (std::size_t t = 0; t < d_model.steps(); ++t) {
        const auto gradient = d_sides[0].tape.gradient(projection::input, example, t);
        for (std::size_t i = 0; i < gradient.size(); ++i)
            by_received[t * lanes + i * stride] = gradient[i];
    }
    own.by_sigma = own.channel.backward(views_of<std::span<const float>>(own.sent), by_received,
                                        views_of<std::span<float>>(by_sent));
    for (std::size_t index = 0; index < d_model.transmitters.size(); ++index) {
        const auto& sender = d_model.transmitters[index];
        for (std::size_t t = 0; t < d_model.steps(); ++t) {
            const auto gradient =
                d_sides[index + 1].tape.gradient(sender.encoder.output_index(), example, t);
            const float* own_lanes = &by_sent[index][t * lanes + d_model.lane_of(sender, 0)];
            for (std::size_t i = 0; i < gradient.size(); ++i)
                gradient[i] = own_lanes[i * stride];
        }
    }
}

// Adds what each spike costs to its gradient. Returns the example's loss for its operations, of
// which those driven by the sensor are left out, since no weight can change them.
double gradient_learner::charge(side& encoder,
                                std::size_t example,
                                double for_pulse,
                                double operation_price) const
{
    const auto fan_out = encoder.net.fan_out();
    double loss = 0;
    for (int index = 0; index < std::ssize(fan_out); ++index) {
        const double for_operations = operation_price * 1e-6 * fan_out[index];
        const auto cost = static_cast<float>(for_operations / static_cast<double>(d_recipe.batch) +
                                             (index == encoder.net.output_index() ? for_pulse : 0));
        for (std::size_t t = 0; t < d_model.steps() && cost != 0; ++t) {
            for (float& gradient : encoder.tape.gradient(index, example, t))
                gradient += cost;
            loss += for_operations * encoder.tape.active(index, example, t).total();
        }
    }
    return loss;
}

batch_outcome gradient_learner::differentiate(const batch& examples, thread_pool& pool)
{
    const auto count = static_cast<double>(d_passages.size());
    const auto backward = [&](learn::tape& tape, const auto& before, const auto& after) {
        pool.run(tape.chunks(), [&](std::size_t chunk, std::size_t) {
            const auto [first, end] = tape.examples_of(chunk);
            for (std::size_t example = first; example < end; ++example)
                before(example);
            tape.backward(chunk);
            for (std::size_t example = first; example < end; ++example)
                after(example);
        });
    };
    for (auto& own : d_sides)
        own.tape.prepare(pool);
    pool.run(d_passages.size(), [&](std::size_t example, std::size_t) { send(examples, example); });

    batch_outcome outcome;
    for (const auto& own : d_passages)
        outcome.pulses += own.pulses / count;
    // At least one pulse an example, or a silent encoder would face no noise and no gradient.
    const double pulses = std::max(outcome.pulses, 1.0);
    const double density = pulses / static_cast<double>(d_model.steps() * d_recipe.lanes);
    backward(
        d_sides[0].tape, [&](std::size_t example) { receive(examples, example, density); },
        [&](std::size_t example) {
            if (trains_encoders())
                cross_back(example);
        });

    // Prices rise over the first half. Before spikes tell anything, silence would be the bargain.
    const double charged = std::min(1.0, 2 * examples.progress);
    const double pulse_price = charged * d_recipe.pulse_price;
    double for_pulse = pulse_price / count;
    for (const auto& own : d_passages)
        for_pulse += own.by_sigma * own.sigma / (2 * pulses * count);
    for (std::size_t index = 1; trains_encoders() && index < d_sides.size(); ++index)
        backward(
            d_sides[index].tape,
            [&](std::size_t example) {
                d_passages[example].loss +=
                    charge(d_sides[index], example, for_pulse, charged * d_recipe.operation_price);
            },
            [](std::size_t) {});
    for (auto& own : d_sides)
        if (own.gradient)
            own.tape.collect(pool, *own.gradient);

    for (const auto& own : d_passages) {
        outcome.loss += (own.loss + pulse_price * own.pulses) / count;
        outcome.accuracy += own.right / count;
    }
    return outcome;
}

batch_outcome gradient_learner::learn(const batch& examples, thread_pool& pool)
{
    const auto outcome = differentiate(examples, pool);
    if (d_model.scheme == scheme::uncoded)
        centre_input_weights(*d_sides[0].gradient);
    d_optimiser.step(pool, examples.update,
                     d_recipe.learning_rate * learn::one_cycle(examples.progress),
                     d_recipe.weight_decay);
    if (d_model.scheme == scheme::uncoded)
        centre_input_weights(d_model.decoder);
    return outcome;
}

} // namespace gr::neurojscc::link

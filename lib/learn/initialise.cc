// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/learn/initialise.h>
#include <gnuradio/neurojscc/snn/runner.h>

#include <algorithm>
#include <cmath>

namespace gr::neurojscc::learn {
namespace {

double logit(double p) { return std::log(p / (1 - p)); }

// Each column sums to zero, so that the mean potential hardly moves with the input's activity.
void draw_weights(snn::projection& link, float size, random_key key)
{
    for (std::size_t first = 0; first < link.weights.size(); first += link.rows * link.columns) {
        std::vector<float> sums(link.columns);
        float* weights = &link.weights[first];
        for (std::size_t row = 0; row < link.rows; ++row)
            for (std::size_t column = 0, at = row * link.columns; column < link.columns;
                 ++column, ++at)
                sums[column] += weights[at] =
                    size * (2 * key.uniform(static_cast<std::uint32_t>(first + at)) - 1);
        for (std::size_t row = 0; link.rows > 8 && row < link.rows; ++row)
            for (std::size_t column = 0; column < link.columns; ++column)
                weights[row * link.columns + column] -=
                    sums[column] / static_cast<float>(link.rows);
    }
}

struct channel_statistics {
    double mean = 0, square = 0, firing = 0;
};

std::vector<channel_statistics> measure(const snn::plan& plan,
                                        std::size_t index,
                                        std::span<const spike_raster> inputs,
                                        random_key key)
{
    const grid& shape = plan.net().populations[index].shape;
    std::vector<channel_statistics> channels(shape.channels);
    snn::runner state(plan);
    std::vector<std::uint8_t> spikes;
    for (const auto& example : inputs) {
        spikes.resize(example.steps() * example.width());
        example.unpack(spikes);
        state.reset(key = key.at(1));
        const double share =
            1.0 / static_cast<double>(inputs.size() * example.steps() * shape.pixels());
        for (std::size_t t = 0; t < example.steps(); ++t) {
            state.step(std::span(spikes).subspan(t * example.width()));
            const auto potentials = state.potentials(index),
                       probabilities = state.probabilities(index);
            for (std::size_t i = 0; i < shape.size();)
                for (auto& own : channels) {
                    own.mean += share * potentials[i];
                    own.square += share * potentials[i] * potentials[i];
                    own.firing += share * probabilities[i++];
                }
        }
    }
    return channels;
}

// One gain for the whole population, which keeps its weights of one size.
void set_spread(snn::population& group,
                const std::vector<channel_statistics>& channels,
                double spread)
{
    double variance = 0;
    for (const auto& own : channels)
        variance += (own.square - own.mean * own.mean) / static_cast<double>(channels.size());
    const auto gain = static_cast<float>(variance > 1e-8 ? spread / std::sqrt(variance) : 1);
    for (auto& link : group.projections)
        for (float& weight : link.weights)
            weight *= gain;
}

void move_biases(snn::population& group,
                 const std::vector<channel_statistics>& channels,
                 double firing)
{
    for (std::size_t i = 0; i < group.size(); ++i)
        group.bias[i] += static_cast<float>(
            logit(firing) -
            logit(std::clamp(channels[i % channels.size()].firing, 1e-9, 1 - 1e-6)));
}

} // namespace

void initialise(snn::network& net,
                std::span<const spike_raster> inputs,
                starting_point hidden,
                starting_point output,
                random_key key)
{
    const auto target_of = [&](std::size_t index) {
        return index + 1 == net.populations.size() ? output : hidden;
    };
    for (std::size_t index = 0; index < net.populations.size(); ++index) {
        auto& group = net.populations[index];
        std::size_t fan_in = 0;
        for (const auto& link : group.projections)
            fan_in += link.rows * group.filters.size();
        for (std::size_t i = 0; i < group.projections.size(); ++i)
            draw_weights(group.projections[i], std::sqrt(3 / static_cast<float>(fan_in)),
                         key.at(index).at(i));
        const bool spiking = group.kind == snn::activation::spiking;
        std::ranges::fill(group.bias,
                          spiking ? static_cast<float>(logit(target_of(index).firing)) : 0.0f);
        std::ranges::fill(group.feedback, 0.0f);
    }

    const snn::plan plan(net, snn::precision::f32);
    for (const auto index : plan.order()) {
        auto& group = net.populations[index];
        set_spread(group, measure(plan, index, inputs, key), target_of(index).spread);
        for (int round = 0; round < 3 && group.kind == snn::activation::spiking; ++round)
            move_biases(group, measure(plan, index, inputs, key), target_of(index).firing);
    }
}

void set_firing(snn::network& net,
                std::span<const spike_raster> inputs,
                double firing,
                random_key key)
{
    const snn::plan plan(net, snn::precision::f32);
    for (const auto index : plan.order())
        for (int round = 0; round < 6 && net.populations[index].kind == snn::activation::spiking;
             ++round)
            move_biases(net.populations[index], measure(plan, index, inputs, key), firing);
}

} // namespace gr::neurojscc::learn

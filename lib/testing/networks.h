// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Networks for tests, and the plain equations that the fast code is held to.

#include <gnuradio/neurojscc/core/random.h>
#include <gnuradio/neurojscc/snn/network.h>

#include <nlohmann/json.hpp>

namespace gr::neurojscc::testing {

// Convolutions, a cycle through two populations, a delayed input, feedback and 1 to 7 filters, at
// sizes that end inside a vector.
inline const char* const tangled_graph = R"([
    {"name": "edges", "neurons": 5, "decays": [1, 3], "taps": 3, "feedback": [1],
     "from": [{"kernel": 3, "stride": 2}]},
    {"name": "parts", "neurons": 19, "taps": 2,
     "from": [{"kernel": 2, "padding": 0}, {"source": "parts", "kernel": 3}, {"source": "loop"}]},
    {"name": "loop", "neurons": 37, "cosines": 7, "taps": 4, "feedback": [1, 0.5, 0.2, 0.1, 0.1],
     "from": [{}, {"source": "loop"}, {"source": "input", "delay": 1}]},
    {"name": "out", "neurons": 147, "decays": [1, 2], "from": [{}, {"source": "edges"}]}])";

inline snn::network random_network(const char* description, grid input, std::uint64_t seed)
{
    auto net = snn::network::from_description(nlohmann::json::parse(description), input, 0);
    random_stream draws{random_key(seed)};
    for (auto& tensor : net.tensors())
        for (float& value : tensor.values)
            value = static_cast<float>(draws.normal() * (tensor.shape.size() > 1 ? 0.15 : 0.8));
    return net;
}

inline std::vector<std::uint8_t> random_spikes(std::size_t count, float rate, std::uint64_t seed)
{
    std::vector<std::uint8_t> spikes(count);
    for (std::uint32_t i = 0; i < count; ++i)
        spikes[i] = random_key(seed).uniform(i) < rate;
    return spikes;
}

// The weight of filter k from source neuron j to target neuron i; zero if they are not joined.
inline double weight(const snn::network& net,
                     const snn::population& group,
                     const snn::projection& link,
                     std::size_t k,
                     std::size_t j,
                     std::size_t i)
{
    const float* weights = &link.weights[k * link.rows * link.columns];
    if (!link.window)
        return weights[j * link.columns + i];
    const grid& from = net.shape_of(link.source);
    const bool planar = link.source == snn::projection::input;
    const auto channel = planar ? j / from.pixels() : j % from.channels;
    const auto pixel = planar ? j % from.pixels() : j / from.channels;
    const auto centre = i / group.shape.channels;
    const auto [kernel, stride, padding] = *link.window;
    const auto y = pixel / from.width + padding - centre / group.shape.width * stride;
    const auto x = pixel % from.width + padding - centre % group.shape.width * stride;
    return y < kernel && x < kernel
               ? weights[((y * kernel + x) * from.channels + channel) * link.columns +
                         i % link.columns]
               : 0;
}

using spike_history = std::vector<std::vector<std::vector<double>>>; // [source + 1, step, neuron]

// The paper's (4) and (5): filter each source's spikes, then weigh the traces.
inline double plain_potential(
    const snn::network& net, const spike_history& past, int index, std::size_t t, std::size_t i)
{
    const auto trace = [&](int source, const snn::filter& taps, std::size_t delay, std::size_t j) {
        double sum = 0;
        for (std::size_t lag = 0; lag < taps.size() && lag + delay <= t; ++lag)
            sum += taps[lag] * past[source + 1][t - lag - delay][j];
        return sum;
    };
    const auto& group = net.populations[index];
    double potential = group.bias[i];
    if (!group.feedback.empty())
        potential += group.feedback[i] * trace(index, group.feedback_filter, 1, i);
    for (const auto& link : group.projections)
        for (std::size_t k = 0; k < group.filters.size(); ++k)
            for (std::size_t j = 0; j < net.shape_of(link.source).size(); ++j)
                potential += weight(net, group, link, k, j, i) *
                             trace(link.source, group.filters[k], link.delay, j);
    return potential;
}

} // namespace gr::neurojscc::testing

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/aligned.h>
#include <gnuradio/neurojscc/core/spikes.h>

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <span>
#include <string>
#include <vector>

// A graph of probabilistic neurons. Neuron i spikes at step t with probability sigmoid(o), where
//
//   o = bias[i] + sum over k, d, j of filters[k][d] * weights[k][j][i] * s[j][t - d - delay]
//               + feedback[i] * sum over d of feedback_filter[d] * s[i][t - d - 1].
//
// Inputs are ordered by channel, row, column; a population's neurons by row, column, channel.
namespace gr::neurojscc::snn {

namespace limits {
constexpr std::size_t neurons = 1 << 20; // in a population, or inputs
constexpr std::size_t populations = 64;
constexpr std::size_t weights = 1 << 29; // in a network
constexpr std::size_t filters = 16;
constexpr std::size_t filter_taps = 256;
constexpr std::size_t kernel = 15;
constexpr std::size_t state = 1 << 26; // a population's neurons times its filter taps or links
} // namespace limits

// The length of a population's arrays: whole vectors of floats on any instruction set.
constexpr std::size_t padded(std::size_t neurons) { return round_up(neurons, 16); }

// What a neuron passes on. The real-valued ones are for conventional networks.
enum class activation { spiking, sigmoid, rectified, linear };

struct convolution {
    std::size_t kernel = 3;
    std::size_t stride = 1;
    std::size_t padding = 1;
};

struct projection {
    static constexpr int input = -1;

    int source = input;                // a population's index
    std::size_t delay = 0;             // steps, 0 or 1
    std::optional<convolution> window; // dense without one
    // [filter, row, column]. Dense: a row for each source neuron and a column for each target.
    // Convolutional: rows by kernel row, kernel column and source channel; a column a channel.
    aligned_vector<float> weights;
    std::size_t rows = 0;
    std::size_t columns = 0;

    // Whether its spikes are the steps' own inputs, so that no neuron has to fire first.
    bool is_known_ahead() const { return source == input && delay == 0; }
};

using filter = std::vector<float>; // taps, from lag 0

struct population {
    std::string name;
    grid shape;
    activation kind = activation::spiking;
    std::vector<filter> filters; // all of one length
    filter feedback_filter;      // empty for none
    std::vector<projection> projections;
    aligned_vector<float> bias;
    aligned_vector<float> feedback;

    std::size_t size() const { return shape.size(); }
};

template <class Value>
struct named_tensor {
    std::string name;
    std::vector<std::size_t> shape;
    std::span<Value> values;
};

struct network {
    grid input;
    std::vector<population> populations; // the last is the output

    // Builds the graph of a description (docs/networks.md) with every parameter zero. The last
    // population has `outputs` neurons unless it states its size.
    static network from_description(const nlohmann::json& description,
                                    grid input,
                                    std::size_t outputs,
                                    std::size_t most_weights = limits::weights);
    // The graph in full, as from_description() takes it.
    nlohmann::json description() const;

    int output_index() const { return static_cast<int>(populations.size()) - 1; }
    std::size_t outputs() const { return populations.back().size(); }
    const grid& shape_of(int source) const
    {
        return source == projection::input ? input : populations[source].shape;
    }
    // An order in which every source of delay 0 comes before its target. Refuses a cycle of them.
    std::vector<std::size_t> update_order() const;

    // Every parameter: for each population its projections' weights, its bias and its feedback.
    std::vector<named_tensor<float>> tensors();
    std::vector<named_tensor<const float>> tensors() const;
    std::size_t parameter_count() const;
    // For each population, how many weights one of its spikes reaches, ignoring borders.
    std::vector<double> fan_out() const;
};

// exp(-lag / decay) for each decay, in steps.
std::vector<filter> exponential_filters(std::span<const double> decays, std::size_t taps);
// The paper's raised cosines on a logarithmic time axis.
std::vector<filter> raised_cosine_filters(std::size_t count, std::size_t taps);

} // namespace gr::neurojscc::snn

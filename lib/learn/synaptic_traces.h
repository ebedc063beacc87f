// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/snn/synapses.h>

namespace gr::neurojscc::learn {

// The values that are not zero among some, as snn::add_rows() takes them.
class sparse_values
{
public:
    // values[0], values[stride], ...
    void assign(const float* values, std::size_t count, std::size_t stride = 1);
    void append(std::size_t index, float value);
    snn::activity view() const { return {{d_indices.data(), d_count}, d_values.data()}; }

private:
    std::vector<std::uint32_t> d_indices;
    std::vector<float> d_values;
    std::size_t d_count = 0;
};

// The paper's (4) over one example: the filtered spikes that reach a population. There is a trace
// for each row of its weights, by projection, then filter, then source neuron.
class synaptic_traces
{
public:
    synaptic_traces(snn::population& group, std::size_t steps, bool centre);

    static std::size_t rows_of(const snn::population& group);

    void begin();
    // The spikes that a projection delivers at this step.
    void
    add_spikes(std::size_t projection, std::span<const std::uint32_t> spikes, std::size_t step);
    // Call once a step's spikes are all in.
    void complete(std::size_t step);
    // Takes the example's steps into the running averages.
    void finish(std::size_t steps);

    std::size_t rows() const { return d_weights.size(); }
    // The weights by which a trace reaches each neuron.
    std::span<float> weights(std::size_t row) const { return {d_weights[row], d_group.size()}; }
    const float* trace(std::size_t row) const { return &d_traces[row * d_stride]; }
    float mean(std::size_t row) const { return d_means[row]; }

    // The dot products of the latest step's centred traces with those of steps 0, 1, ...
    void overlaps(std::span<float> products) const;
    // The dot product of a step's centred traces with the means.
    float along_means(std::size_t step) const { return d_along[step] - d_means_power; }
    // Adds the weights times the latest step's traces.
    void weigh(std::span<float> potentials) const;
    // The running mean of the centred traces' squared length.
    float power() const { return d_averages[1]; }
    bool has_averages() const { return d_averages[0] > 0; }

    std::vector<std::span<float>> state() { return {d_means, d_averages}; }

private:
    const snn::population& d_group;
    bool d_centre;
    std::size_t d_stride;
    std::vector<float*> d_weights;
    std::vector<std::size_t> d_first_rows; // of each projection
    aligned_vector<float> d_traces;        // [row, step]
    std::vector<float> d_means;
    std::vector<float> d_averages{0, 0}; // examples seen, power
    std::vector<float> d_along;          // each step's raw traces times the means
    float d_means_power = 0;
    double d_energy = 0; // of the example so far
    std::size_t d_step = 0;
    sparse_values d_latest;
};

} // namespace gr::neurojscc::learn

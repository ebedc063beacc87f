// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/learn/tape.h>

#include "learn/back_product.h"

namespace gr::neurojscc::learn {
using snn::sparse_rows;

// What a chunk of examples did in one population, or at the input. Dense arrays have a row for
// each step and example, in that order, of `width` values.
struct chunk_trace {
    std::size_t width = 0;
    std::vector<sparse_rows> spikes; // by example, then step
    sparse_rows spikes_by_neuron;    // the rows in which each neuron was active
    aligned_vector<float> slopes;    // of the activation
    // By what was passed on; backward() turns it into the gradient by the potentials.
    aligned_vector<float> gradient;
    // By each filter's currents, with one more step, of zeros, for delayed projections to read.
    // In a tape of bytes a row has its filters side by side, so that they are rounded together.
    aligned_vector<float> current_gradient;
    std::size_t row_stride = 0, filter_stride = 0;
    snn::byte_weights rounded_gradient; // the same, if record::rounds_gradient()

    float* by_currents(std::size_t row, std::size_t filter)
    {
        return &current_gradient[row * row_stride + filter * filter_stride];
    }

    // The chunk's share of the gradients that are small enough to keep for each chunk.
    aligned_vector<float> bias, feedback;
    std::vector<aligned_vector<float>> kernels; // for each projection; empty if dense
};

// How gradients go back along a projection.
struct return_path {
    bool in_cycle = false; // so it must go a step at a time
    // One for each filter, or in bytes one for all; none if the source needs no gradient.
    std::vector<back_product> products;
    std::vector<std::uint32_t> patch_offsets; // of each link, in a convolution's product
};

struct tape::record {
    record(const snn::network& trained, const config& chosen);

    chunk_trace& trace(std::size_t chunk, int source) { return traces[chunk][source + 1]; }
    std::size_t row(std::size_t step, std::size_t member) const
    {
        return step * chunk_size + member;
    }
    std::size_t members(std::size_t chunk) const
    {
        return std::min(chunk_size, setup.examples - chunk * chunk_size);
    }

    template <class Value>
    void forward(std::size_t example, std::span<const Value> inputs, random_key key);
    void step_back(std::size_t chunk, int index, std::size_t step);
    void pass_back(std::size_t chunk, int index, std::size_t projection, std::size_t step);
    void sum_small_gradients(std::size_t chunk, int index);
    void sum_dense_gradient(int index,
                            std::size_t projection,
                            std::size_t filter,
                            range rows,
                            range columns,
                            float* sums);

    void sum_rounded_gradient(int index, std::size_t projection, range rows, float* sums);
    // Whether a population's currents' gradients are also kept in bytes, and whether a projection's
    // gradient is summed from those.
    bool rounds_gradient(int index) const;
    bool is_rounded(int index, const snn::projection& link);

    const snn::network& net;
    config setup;
    snn::plan plan;
    std::vector<std::vector<int>> components; // populations on a common cycle, in backward order
    std::size_t chunk_size = 1;
    std::vector<std::vector<return_path>> paths; // by population, then projection
    std::vector<bool> feeds_dense;               // by source + 1
    std::vector<std::vector<chunk_trace>> traces;
    std::vector<snn::runner> runners;               // for each example
    std::vector<std::uint32_t> step_rows, all_rows; // 0, chunk_size, ... and 0, 1, ...
};

} // namespace gr::neurojscc::learn

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/random.h>
#include <gnuradio/neurojscc/snn/synapses.h>

// The kernels of a population's step. Each gives the same bits on every instruction set, and its
// arrays are aligned and padded to padded() values.
namespace gr::neurojscc::snn {

// Leaves out the zeros, which are over half of the paper's taps.
std::vector<filter_tap> taps_by_lag(const std::vector<filter>& filters);

// A population's potentials for this step and the next ones.
struct potential_ring {
    std::span<float> values; // [step, stride]
    std::size_t stride;
    std::size_t now; // where this step begins

    std::size_t after(std::size_t at) const
    {
        return at + stride - (at + stride < values.size() ? 0 : values.size());
    }
};

// Adds the currents, [filter, count], through the filters to the potentials of the neurons from
// `first` on.
void filter_currents(std::span<const filter_tap> taps,
                     std::span<const float> currents,
                     std::size_t first,
                     std::size_t count,
                     const potential_ring& pending);

struct firing {
    float* potentials;
    float* probabilities;
    std::uint32_t* spikes;
};

// Takes this step's potentials out of `pending`, draws the spikes and returns their number.
std::size_t fire(const population& group, float* pending, random_key key, const firing& out);

} // namespace gr::neurojscc::snn

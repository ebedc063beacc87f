// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/random.h>
#include <gnuradio/neurojscc/snn/network.h>

// The kernels of a population's step. Each gives the same bits on every instruction set, and its
// arrays are aligned and padded to padded() values.
namespace gr::neurojscc::snn {

// Adds the currents, [filter, padded neurons], through the filters to the potentials of this step
// and the next ones, then clears them. `pending` is a ring of steps, of which `now` is this one.
void filter_currents(const population& group,
                     float* currents,
                     std::span<float> pending,
                     std::size_t now);

struct firing {
    float* potentials;
    float* probabilities;
    std::uint32_t* spikes;
};

// Takes this step's potentials out of `pending`, draws the spikes and returns their number.
std::size_t fire(const population& group, float* pending, random_key key, const firing& out);

} // namespace gr::neurojscc::snn

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/snn/activity.h>
#include <gnuradio/neurojscc/snn/network.h>

namespace gr::neurojscc::snn {

// Where a projection's spikes go. The source neurons of one pixel form a group that shares its
// links; a dense projection has one group and one link.
struct wiring {
    struct link {
        std::uint32_t row;    // of the weights, for the group's first neuron
        std::uint32_t target; // the first of `columns` consecutive target neurons
    };

    wiring(const network& net, const population& target, const projection& synapses);

    std::size_t columns = 0;
    std::size_t group_size = 0;
    std::vector<std::uint32_t> first_link; // for each group, and one past the last
    std::vector<link> links;

    // How many weights of one filter these spikes reach.
    std::uint64_t reach(activity spikes) const;
};

// One of a list of taps in the order of their lags, with at least one for each lag.
struct filter_tap {
    float gain = 0;
    std::uint16_t filter = 0;
    bool ends_lag = false;
};

// The event-driven kernels. Each gives the same bits on every instruction set. Arrays need
// aligned_vector's spare line after their end.

// currents[target...] += value * weights[row], for each spike and each of its links.
void spread_spikes(const wiring& wires, activity spikes, const float* weights, float* currents);
// sum[0..columns) += value * matrix[index * stride...], for each index.
void add_rows(activity chosen, const float* matrix, std::size_t stride, std::span<float> sum);
// spread_spikes() transposed: weights[row] += value * currents[target...].
void correlate_spikes(const wiring& wires, activity spikes, const float* currents, float* weights);

} // namespace gr::neurojscc::snn

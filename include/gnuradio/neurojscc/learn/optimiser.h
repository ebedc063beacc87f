// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/thread_pool.h>
#include <gnuradio/neurojscc/snn/network.h>

#include <deque>

namespace gr::neurojscc::learn {

// AdamW over several networks. A weight's step is relative to the size that its tensor starts
// with, so one learning rate suits layers of any fan-in and any input activity.
class optimiser
{
public:
    // The network must outlive the optimiser. Returns the copy in which to leave its gradients.
    snn::network& add(snn::network& net);

    // `update` counts from 0. The weights shrink by rate * weight_decay.
    void step(thread_pool& pool, std::uint64_t update, double rate, double weight_decay);

    // The parameters and their moments, for a checkpoint.
    std::vector<std::span<float>> state();

private:
    struct member {
        snn::network* net;
        snn::network gradients, means, squares;
    };
    struct slice {
        std::span<float> values;
        float *gradients, *means, *squares;
        double scale;
        bool decays;
    };

    std::deque<member> d_members;
    std::vector<slice> d_slices;
};

// A short linear rise to 1, then half a cosine down to nothing, as `progress` goes from 0 to 1.
double one_cycle(double progress);

} // namespace gr::neurojscc::learn

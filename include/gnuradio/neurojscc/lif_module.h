// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/circuit_block.h>

namespace gr::neurojscc {

// For each vector, the tick at which each integrate-and-fire neuron fires (int), or -1 if it does
// not within `max_ticks`. `weights` has a row for each neuron, and `bias` one value for all or for
// each.
class lif_module : public circuit_block
{
public:
    using sptr = std::shared_ptr<lif_module>;

    static sptr make(int vlen,
                     const std::vector<double>& weights,
                     item_type type = item_type::float32,
                     const std::vector<double>& bias = {0},
                     double threshold = 1,
                     double leak = 0,
                     int max_ticks = 256);
};

} // namespace gr::neurojscc

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/circuit_block.h>

namespace gr::neurojscc {

// Each vector in stable descending order, and optionally the indices in that order (int).
// The time code is as for spike_max.
class spike_sort : public circuit_block
{
public:
    using sptr = std::shared_ptr<spike_sort>;

    static sptr make(int vlen = 8,
                     item_type type = item_type::float32,
                     std::int64_t levels = 0,
                     double low = 0,
                     double resolution = 1,
                     int digits = 0);
};

} // namespace gr::neurojscc

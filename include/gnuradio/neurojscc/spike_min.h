// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/circuit_block.h>

namespace gr::neurojscc {

// As spike_max, for the least value.
class spike_min : public circuit_block
{
public:
    using sptr = std::shared_ptr<spike_min>;

    static sptr make(int vlen = 8,
                     item_type type = item_type::float32,
                     std::int64_t levels = 0,
                     double low = 0,
                     double resolution = 1,
                     int digits = 0,
                     int neurons = 0);
};

} // namespace gr::neurojscc

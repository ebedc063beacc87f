// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/circuit_block.h>

namespace gr::neurojscc {

// The greatest value of each vector, and optionally its index (int). Ties go to the lowest index.
// The parameters from `levels` to `digits` are an algorithms::time_code; by default it is exact.
// With fewer `neurons` than values the race has rounds; 0 means one for each value.
class spike_max : public circuit_block
{
public:
    using sptr = std::shared_ptr<spike_max>;

    static sptr make(int vlen = 8,
                     item_type type = item_type::float32,
                     std::int64_t levels = 0,
                     double low = 0,
                     double resolution = 1,
                     int digits = 0,
                     int neurons = 0);
};

} // namespace gr::neurojscc

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/circuit_block.h>

namespace gr::neurojscc {

// With no `window`, the median of each vector, and optionally its index (int). With a window and a
// vlen of 1, the median of the stream's latest samples. With a window and longer vectors, a median
// filter within each vector, which is an image if it has several `rows`. All are exact.
class spike_median : public circuit_block
{
public:
    using sptr = std::shared_ptr<spike_median>;

    static sptr
    make(int vlen = 9, item_type type = item_type::float32, int window = 0, int rows = 1);
};

} // namespace gr::neurojscc

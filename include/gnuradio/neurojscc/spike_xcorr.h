// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/circuit_block.h>

namespace gr::neurojscc {

// The shift by which the second input best matches the first, in samples, with its fraction
// (float), or NaN if they have nothing in common; and optionally the correlation at each shift
// (float). Vectors of several `rows` are images, and a shift is then two floats: right, down. With
// a `window` the block does PIV: one output, with such a pair for each window.
class spike_xcorr : public circuit_block
{
public:
    using sptr = std::shared_ptr<spike_xcorr>;

    static sptr make(int vlen = 64,
                     item_type type = item_type::float32,
                     int max_shift = 8,
                     int rows = 1,
                     bool subtract_mean = false,
                     int window = 0,
                     int overlap = 0);
};

} // namespace gr::neurojscc

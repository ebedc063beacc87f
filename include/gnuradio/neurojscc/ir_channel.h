// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>

#include <string>
#include <vector>

namespace gr::neurojscc {

// Echoes, fading, the offsets between two radios, and noise of `sigma` in each of I and Q.
// Only samples cross it: tags are dropped.
class ir_channel : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<ir_channel>;

    // `profile` is a preset's name or a JSON description; see radio::channel_spec. Any `taps`, at
    // sample spacing, replace its paths. The offsets, in cycles a sample and ppm, add to its own.
    static sptr make(double sigma = 0,
                     std::uint64_t seed = 0,
                     const std::vector<gr_complex>& taps = {},
                     const std::string& profile = "awgn",
                     double carrier_offset = 0,
                     double clock_offset = 0);

    virtual void set_sigma(double sigma) = 0;
    virtual void set_carrier_offset(double carrier_offset) = 0;
    virtual void set_clock_offset(double clock_offset) = 0;
};

} // namespace gr::neurojscc

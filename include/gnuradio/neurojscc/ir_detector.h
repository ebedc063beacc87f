// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>

#include <string>
#include <vector>

namespace gr::neurojscc {

// Bare slots to spikes: matched filter, multipath combining and a hard decision.
class ir_detector : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<ir_detector>;

    // The parameters from `sps` to `false_alarm` are as in radio::settings.
    //
    // After ir_sync the rest keep their defaults, as does `step_period`. After an ir_channel,
    // `sigma`, `taps`, `profile` and `seed` are that block's, and `steps` above 0 puts an
    // example_start tag on every that many steps, in place of any in the input.
    static sptr make(int lanes,
                     int sps = 8,
                     double pulse_width = 1,
                     const std::vector<float>& pulse = {},
                     int step_period = 0,
                     const std::string& detector = "coherent",
                     double threshold = 0.5,
                     double false_alarm = 0,
                     double sigma = 0,
                     const std::vector<gr_complex>& taps = {},
                     const std::string& profile = "awgn",
                     std::uint64_t seed = 0,
                     int steps = 0);

    virtual void set_threshold(double threshold) = 0;
    virtual void set_sigma(double sigma) = 0;
};

} // namespace gr::neurojscc

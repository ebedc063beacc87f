// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>

#include <string>
#include <vector>

namespace gr::neurojscc {

// What a modulator has written since it was made.
struct modulator_status {
    std::uint64_t frames = 0;
    std::uint64_t steps = 0;
    std::uint64_t pulses = 0; // for spikes
    std::uint64_t samples = 0;
};

// Spikes to complex samples: a slot of `sps` samples for each lane, with a pulse for a spike.
class ir_modulator : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<ir_modulator>;

    // `pulse_width`, `pulse` and `step_period` are as in radio::settings.
    //
    // With `frame`, a model or a JSON frame format, each example is sent as a frame, and those
    // three come from it. `bursts` then holds a frame back until all its steps are in, and tags it
    // with tx_sob and tx_eob.
    //
    // `amplitude` is that of the largest sample; at 0 a pulse has unit energy instead.
    static sptr make(int lanes,
                     int sps = 8,
                     double pulse_width = 1,
                     const std::vector<float>& pulse = {},
                     int step_period = 0,
                     const std::string& frame = "",
                     double amplitude = 0,
                     bool bursts = false);

    virtual void set_amplitude(double amplitude) = 0;
    // Is added to each example's index to give its frame's sequence number.
    virtual void set_first_sequence(std::uint64_t first_sequence) = 0;
    virtual modulator_status status() const = 0;
};

} // namespace gr::neurojscc

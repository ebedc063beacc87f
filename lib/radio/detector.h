// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "radio/decision_rule.h"
#include "radio/matched_filter.h"
#include "radio/multipath.h"
#include "radio/output_queue.h"

namespace gr::neurojscc::radio {

// Bare slots to spikes, for a receiver that knows the timing and the channel's taps.
class detector
{
public:
    // `seed` is the waveform_channel's, and tells how a fading channel moves.
    detector(const settings& radio,
             std::size_t lanes,
             const channel_spec& known,
             std::uint64_t seed);

    // Appends each step, a byte for each lane, as soon as its last echo is in.
    void process(std::span<const sample> in, output_queue<std::uint8_t>& out);
    // Ends the stream, without waiting for the echoes of its last slots.
    void flush(output_queue<std::uint8_t>& out);

    // The noise in the input, which only an adaptive threshold needs.
    void set_sigma(double sigma);
    void set_threshold(double threshold);

    std::size_t samples_per_step() const { return d_step_slots * d_radio.sps; }

private:
    void follow_channel();
    void decide(std::int64_t input_end);
    void emit_steps(output_queue<std::uint8_t>& out);

    settings d_radio;
    decision_rule d_rule;
    std::vector<float> d_pulse;
    std::size_t d_lanes;
    std::size_t d_step_slots;
    multipath d_paths;
    std::int64_t d_steady_slots; // for which one filter serves
    sample_window d_input;
    matched_filter d_filter;
    double d_sigma = 0;
    double d_noise_gain = 1;

    std::int64_t d_slot = 0; // the next to decide
    std::int64_t d_filter_end = 0;
    std::vector<float> d_real, d_imag;
    std::vector<std::uint8_t> d_decided; // slots not yet emitted
    std::size_t d_silence_left = 0;      // of the last step emitted
};

} // namespace gr::neurojscc::radio

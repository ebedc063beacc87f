// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "radio/multipath.h"
#include "radio/output_queue.h"
#include "radio/sample_window.h"

namespace gr::neurojscc::radio {

// A channel_spec and noise applied to samples.
//
// Time is cut into spans so short that fading, clock drift and phase noise stand still in each.
// There all three are one set of taps, so a sample passes through a single filter.
class waveform_channel
{
public:
    waveform_channel(const channel_spec& channel, double sigma, std::uint64_t seed);

    void process(std::span<const sample> in, output_queue<sample>& out);
    // Ends the stream, so that the output is as long as the input and the delay.
    void flush(output_queue<sample>& out);

    void set_sigma(double sigma);
    // These take effect with the next span, within 4,096 samples.
    void set_carrier_offset(double cycles_per_sample);
    void set_clock_offset(double ppm);

private:
    void retune(const channel_spec& channel);
    void plan_spans();
    void begin_span();
    void produce(std::int64_t input_end, output_queue<sample>& out);
    void distort(std::span<sample> samples) const;

    channel_spec d_channel;
    multipath d_paths;
    random_key d_noise;
    random_stream d_phase_walk;
    sample_window d_input;
    float d_sigma = 0;

    bool d_planned = false;
    std::int64_t d_span = 0;       // samples, a power of two
    aligned_vector<sample> d_turn; // the carrier offset within a span; empty if there is none

    std::int64_t d_time = 0; // of the next output sample
    std::int64_t d_span_start = 0;
    std::int64_t d_span_end = 0;
    double d_delay; // at the span's end, as is the phase
    double d_phase;
    std::int64_t d_whole_delay = 0;
    std::vector<echo> d_echoes; // by rising delay
};

} // namespace gr::neurojscc::radio

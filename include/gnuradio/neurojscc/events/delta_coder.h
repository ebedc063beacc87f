// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/aligned.h>
#include <gnuradio/neurojscc/events/front_end.h>

namespace gr::neurojscc::events {

// Turns samples into spikes as `delta_coding` describes, any number of samples at a time. Movement
// counts from the first sample, and a sample that is not finite repeats the one before it.
class delta_coder
{
public:
    // A row is a channel or one of its bands. Each has a biquad, which for a channel passes all.
    struct rows {
        aligned_vector<float> gain, second_gain, feedback, second_feedback;
        aligned_vector<float> memory, second_memory;
        aligned_vector<float> reference, downs, ups; // in thresholds
    };

    explicit delta_coder(const delta_coding& coding);

    // Takes whole samples, [samples, channels], and returns how many steps they complete.
    std::size_t process(std::span<const float> samples, std::span<std::uint8_t> spikes);
    // Writes the present step, however few samples it has had, and starts the next.
    void end_step(std::span<std::uint8_t> spikes);
    void reset();
    // For all channels. The filters go on, and each reference moves to the nearest new step.
    void set_threshold(float threshold);

private:
    void design_bands();
    void spread(std::span<const float> samples);

    delta_coding d_coding;
    std::size_t d_padded_rows;
    rows d_rows;
    aligned_vector<float> d_spread; // [samples, padded rows], in thresholds from the origin
    std::vector<float> d_origin;    // for each channel; NaN before its first sample
    std::vector<float> d_held;
    std::size_t d_samples_in_step = 0;
};

} // namespace gr::neurojscc::events

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "radio/matched_filter.h"

#include <array>

namespace gr::neurojscc::radio {

// A channel as a few paths.
struct path_fit {
    struct path {
        double delay = 0; // samples
        sample gain;
    };
    std::vector<path> paths; // the strongest first

    // The pulse as it arrives, `later` samples late.
    response received(std::span<const float> pulse, double later = 0) const;
};

// Explains a noisy measurement of the received pulse by as few paths as stand out of the noise,
// which leaves most of that noise behind. This is matching pursuit.
class path_fitter
{
public:
    // Delays lie within `reach` samples of 0.
    path_fitter(std::span<const float> pulse, int reach);

    // `variance` is that of each measured sample. There is always at least one path.
    path_fit fit(const response& measured, float variance);
    // The gain of a lone path at this delay that would best explain the measurement.
    sample gain_at(double delay, const response& measured) const;

private:
    static constexpr int fractions = 4; // delays tried for each sample

    void correlate_all(const response& measured);
    float overlap(int place, int other) const;

    int d_reach;
    std::array<response, fractions> d_pulses; // with unit energy
    std::array<float, fractions> d_norms{};   // before that
    int d_overlap_reach = 0;                  // places
    std::array<std::vector<float>, fractions> d_overlaps;
    std::array<matched_filter, fractions> d_filters;
    std::vector<sample> d_unexplained, d_row;
};

} // namespace gr::neurojscc::radio

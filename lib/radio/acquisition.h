// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "radio/header_code.h"
#include "radio/matched_filter.h"
#include "radio/path_fitter.h"

namespace gr::neurojscc::radio {

// What a frame's known chips show of the channel.
struct sounding {
    std::int64_t origin = 0; // the time of slot 0
    double turn = 0;         // the carrier offset, in radians a sample
    sample dc;
    float noise = 0;    // the variance of a complex sample
    response measured;  // a pulse of amplitude 1, in the carrier's phase at slot 0
    float variance = 0; // of each sample of that
    double centre = 0;  // the chips' mean slot, by energy
    double spread = 0;  // their variance about it
};

// The autocorrelation of chips, as a share of their energy, at lags from 1 slot. Lag 0 is left 0.
using lobe_array = std::array<float, 2 * frame_layout::echo_slots + 1>;
lobe_array side_lobes(std::span<const chip> chips);

struct acquired_frame {
    frame_header header;
    sounding channel;
};

// Goes from a likely start of a preamble to a header and a measured channel, or to nothing.
class acquisition
{
public:
    // It reads these slots around the start that it is given.
    static constexpr int slots_before = 3 * frame_layout::echo_slots + 8;
    static constexpr int slots_after = frame_layout::header_end + slots_before;

    explicit acquisition(const frame_layout& layout);

    // Headers of this link with a sequence number soon after `expected` need less signal than
    // others.
    std::optional<acquired_frame>
    acquire(const sample_window& in, std::int64_t start, std::uint16_t expected);

private:
    struct hypothesis {
        header_values soft{}; // half the log-likelihood ratio of each chip
        float preamble = 0;   // the preamble's log-likelihood
    };

    std::optional<double> coarse_turn(const sample_window& in, const sounding& channel);
    void sound(const sample_window& in, std::span<const chip> chips, sounding& channel) const;
    void combine(const sample_window& in, const sounding& channel);
    hypothesis derotate(double extra_turn, float noise) const;
    std::optional<frame_header> read_header(float noise, std::uint16_t expected) const;

    frame_layout d_layout;
    int d_sps;
    std::vector<float> d_pulse;
    std::vector<chip> d_preamble;
    path_fitter d_fitter;
    matched_filter d_filter;
    std::vector<sample> d_slots; // up to the header's end, with a pulse at height 1
    float d_slot_noise = 0;
};

} // namespace gr::neurojscc::radio

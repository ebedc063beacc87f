// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/radio/frame_layout.h>

#include "radio/matched_filter.h"
#include "radio/search_kernels.h"

#include <array>
#include <optional>

namespace gr::neurojscc::radio {

// Looks for the preamble at every sample and every carrier offset, at a false-alarm rate that does
// not depend on the input's level.
//
// A Golay sequence of 64 chips is correlated in six butterfly stages. The early ones span few
// slots and so need few carrier offsets, which makes the whole search a small tree.
class preamble_search
{
public:
    static constexpr int block_slots = 128;

    explicit preamble_search(const settings& radio);

    // The likeliest start of a preamble in the block from `time`, if any stands out. Reads as far
    // as the end of a header that would follow it.
    std::optional<std::int64_t> search(const sample_window& in, std::int64_t time);

private:
    // The turns for one stretch of carrier offsets. Its halves part at the third stage.
    struct offset_tree {
        std::array<sample, 2> shared;
        std::array<sample, 2> third;
        std::array<closing_branches, 2> closing;
    };
    struct planes {
        aligned_vector<float> real, imag;
    };
    struct golay_pair {
        planes first, second;
    };

    static offset_tree plan(double middle, double width);
    void filter_pulses(const sample* in);
    void correlate(const offset_tree& tree);
    void join(int stage, sample turn);
    bool stands_above_what_follows(const sample_window& in, std::int64_t start, float power);

    std::vector<float> d_pulse;
    int d_sps;
    std::size_t d_block; // samples
    std::vector<offset_tree> d_trees;
    planes d_input, d_slots;
    std::array<golay_pair, 3> d_partial; // after each of the first stages
    aligned_vector<float> d_power, d_energy;
    matched_filter d_filter;
    std::vector<sample> d_following;
};

} // namespace gr::neurojscc::radio

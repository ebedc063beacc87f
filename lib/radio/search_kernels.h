// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// The vector loops of preamble_search. Counts are multiples of search_multiple, outputs aligned.

#include <gnuradio/neurojscc/radio/channel_spec.h>

#include <array>
#include <optional>
#include <span>

namespace gr::neurojscc::radio {

constexpr std::size_t search_multiple = 16;

struct split_samples {
    float* real;
    float* imag;

    split_samples operator+(std::size_t offset) const { return {real + offset, imag + offset}; }
};

void split(const sample* in, std::size_t count, split_samples out);
// out[n] = the sum of taps[k] in[n + k].
void correlate_taps(split_samples in,
                    std::span<const float> taps,
                    std::size_t count,
                    split_samples out);
// sum = a + turn b, and difference = a - turn b.
void butterfly(split_samples a,
               split_samples b,
               sample turn,
               std::size_t count,
               split_samples sum,
               split_samples difference);
// The turns of the last three stages, for two carrier offsets that the very last splits in two.
struct closing_turns {
    sample third_last, second_last;
    std::array<sample, 2> last;
};
using closing_branches = std::array<closing_turns, 2>;

// Three more stages of butterflies, the first across `reach` samples, without leaving the
// registers. Raises `power` to the largest squared magnitude of the sums.
void keep_strongest(split_samples a,
                    split_samples b,
                    std::size_t reach,
                    const closing_branches& turns,
                    std::span<float> power);
// energy[n] = the sum of |in[n + k stride]|^2 for k below `terms`, a power of two. The last
// (terms - 1) stride entries are only scratch, and one more vector must follow them.
void comb_energy(split_samples in, std::size_t stride, std::size_t terms, std::span<float> energy);
// The place of the largest power that is above `ratio` times its energy.
std::optional<std::size_t>
strongest_above(std::span<const float> power, const float* energy, float ratio);

} // namespace gr::neurojscc::radio

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/random.h>

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace gr::neurojscc::radio {

// A slot fires unless its 31-bit draw is above this, which is exact for probabilities 0 and 1.
inline std::int32_t draw_limit(double probability)
{
    return static_cast<std::int32_t>(std::llround(probability * 0x1p31) - 1);
}

inline bool draw_spike(random_key key, std::uint32_t index, double probability)
{
    return static_cast<std::int32_t>(key.bits(index) >> 1) <= draw_limit(probability);
}

// y[i] = draw_spike(key, first + i, x[i] ? with_pulse : without).
void draw_spikes(random_key key,
                 std::uint32_t first,
                 std::span<const std::uint8_t> x,
                 double without,
                 double with_pulse,
                 std::span<std::uint8_t> y);

// Replaces `indices` by those of the values that are not zero.
void find_pulses(std::span<const std::uint8_t> values, std::vector<std::uint32_t>& indices);
void find_pulses(std::span<const float> values, std::vector<std::uint32_t>& indices);

// The sum of weights[i] (offset + scale x[i]).
double weighted_sum(std::span<const float> weights, const float* x, float offset, float scale);

} // namespace gr::neurojscc::radio

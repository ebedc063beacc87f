// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Fuzzy ART's rows hold values from 0 to 1, padded with zeros to whole groups. Beside each is a
// copy in bytes, rounded up, whose overlap bounds the true one from above at an eighth of the
// traffic.

#include <cstddef>
#include <cstdint>
#include <span>

namespace gr::neurojscc::algorithms {

inline constexpr std::size_t fuzzy_group = 8;
inline constexpr std::size_t fuzzy_panel = 32; // bytes are [group][template][feature in group]
inline constexpr double fuzzy_byte_scale = 255;

struct overlap_bound {
    std::uint32_t category;
    std::uint32_t bound; // in units of 1 / fuzzy_byte_scale
};

// Scales the first `features` values and puts their complements after them.
void complement_code(double* row, std::size_t features, double full_scale);
void round_up_to_bytes(std::span<const double> row, std::uint8_t* bytes);
// The sum of the lesser of each pair, in an order that is the same on every processor.
double overlap(std::span<const double> row, const double* other);
// weights = rate * min(input, weights) + (1 - rate) * weights
void fuzzy_learn(std::span<const double> input, double rate, double* weights);
// Lists the categories whose bound is at least `least`, and returns how many. It may list unused
// places of the last panel.
std::size_t screen_overlaps(const std::uint8_t* panels,
                            std::size_t categories,
                            std::span<const std::uint8_t> input,
                            std::int64_t least,
                            overlap_bound* passed);

} // namespace gr::neurojscc::algorithms

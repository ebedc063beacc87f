// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

namespace gr::neurojscc::algorithms {

struct comparator {
    std::uint16_t low;
    std::uint16_t high;
};

// Calls `visit` for each comparator of Batcher's odd-even merge sort of `count` values.
template <class Visit>
constexpr void for_each_comparator(std::size_t count, Visit visit)
{
    for (std::size_t merged = 1; merged < count; merged *= 2)
        for (std::size_t gap = merged; gap > 0; gap /= 2)
            for (std::size_t start = gap % merged; start + gap < count; start += 2 * gap)
                for (std::size_t i = start; i < start + gap && i + gap < count; ++i)
                    if (i / (2 * merged) == (i + gap) / (2 * merged))
                        visit(comparator{static_cast<std::uint16_t>(i),
                                         static_cast<std::uint16_t>(i + gap)});
}

// Those comparators, and how many there are.
template <std::size_t Count>
constexpr auto sorting_network = [] {
    std::pair<std::array<comparator, Count * Count>, std::size_t> network{};
    for_each_comparator(Count, [&](comparator next) { network.first[network.second++] = next; });
    return network;
}();

} // namespace gr::neurojscc::algorithms

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// The fast paths of the circuits in order.h. Keys are rows of `length`, in the code's width, and
// may be read a vector past their end.

#include "coding.h"

#include <optional>

namespace gr::neurojscc::algorithms {

// Up to this length, comparing every pair is the quickest way to rank.
inline constexpr std::size_t most_ranked_by_pairs = 192;

// Plays the rounds of a race among `neurons`, and returns the winner's index. `play(keys, count)`
// gives the winner of one round. Overwrites keys.
template <class Key, class Play>
[[gnu::always_inline]] inline std::size_t
play_rounds(Key* keys, std::size_t length, std::size_t neurons, Play&& play)
{
    std::size_t winner = play(keys, neurons);
    for (std::size_t next = neurons; next < length; next += neurons - 1) {
        keys[next - 1] = keys[winner];
        const std::size_t found = play(keys + next - 1, std::min(neurons, length - next + 1));
        winner = found ? next - 1 + found : winner;
    }
    return winner;
}

// Short rows race side by side, one in each lane.
inline constexpr std::size_t longest_in_a_lane = 128;

inline bool races_in_lanes(const key_code& code, std::size_t length)
{
    return length <= longest_in_a_lane && std::has_single_bit(code.radix()) &&
           code.radix() <= 65536;
}

// Races one row or more under an exact code, each in one round and with no keys. May give nothing,
// and does so if there is a NaN.
std::optional<report>
race_values(const key_code& code, items values, std::span<std::int32_t> winners);

report race_rows(const key_code& code,
                 void* keys,
                 std::size_t length,
                 std::size_t neurons,
                 std::span<std::int32_t> winners);

// For lengths up to most_ranked_by_pairs.
void sort_short_rows(const key_code& code,
                     const void* keys,
                     std::size_t length,
                     std::span<std::int32_t> order);

inline constexpr std::size_t most_in_a_network = 1 << 13;

// How many words the network for a row has.
constexpr std::size_t network_size(std::size_t length)
{
    return std::max<std::size_t>(64, std::bit_ceil(length));
}

struct network_job {
    const key_code& code;
    items values; // one row
    const std::uint32_t* keys;
    std::int32_t* order;
    void* picked;
    std::byte* room; // aligned, and 16 bytes a word
};

void sort_by_network(const network_job& job);
// About how long that takes. Infinite for rows that it cannot sort.
double network_cycles(const key_code& code, std::size_t length);

// Lowers least[j] to the least value that digit j has among the keys.
void lower_digits(const key_code& code, const void* keys, std::size_t count, std::uint64_t* least);

void median_rows(const key_code& code,
                 const void* keys,
                 std::size_t length,
                 std::span<std::int32_t> middles);

// What sorting one vector costs, given the least value of each digit.
report sort_cost(const key_code& code, std::size_t length, const std::uint64_t* least);

// Sorts one vector of any length by counting, a byte of the keys at a time.
report
counting_sort(const key_code& code, items values, std::span<std::int32_t> order, void* picked);

} // namespace gr::neurojscc::algorithms

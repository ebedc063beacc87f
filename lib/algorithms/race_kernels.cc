// SPDX-License-Identifier: GPL-3.0-or-later
#include "order_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/race_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "key_row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// One round. The winner's digits give the ticks, and a neuron fires in a digit's race if it shares
// that digit and all higher ones with the winner.
template <class Key>
struct round_player {
    const key_code& code;
    bool has_four_bytes = code.radix() == 256 && code.top() == 0xffffffff;
    std::uint64_t ticks = 0;
    std::uint64_t spikes = 0;

    std::size_t operator()(const Key* keys, std::size_t count)
    {
        const key_row<Key> row(keys, count);
        const Key winner = row.greatest();
        // Four bytes, as floats have, are common enough for a path of their own.
        if (count <= 512 && has_four_bytes && winner >> 24) {
            const auto [index, fired] =
                row.survey(std::array<Key, 4>{winner >> 24 << 24, winner >> 16 << 16,
                                              winner >> 8 << 8, winner},
                           winner);
            ticks +=
                1024 - (winner >> 24) - (winner >> 16 & 255) - (winner >> 8 & 255) - (winner & 255);
            spikes += fired;
            return index;
        }
        std::size_t tied = count;
        std::uint64_t prefix = 0;
        for (const key_code::digit& place : code.digits()) {
            const std::uint64_t value = code.value_of(place, winner);
            prefix += value * place.weight;
            // Counting is skipped once it cannot matter, but only where it costs more than a
            // branch.
            if (count <= 64 || tied > 1)
                tied = row.count_from(static_cast<Key>(prefix));
            ticks += place.levels - value;
            spikes += tied;
        }
        return row.find(winner);
    }
};

// Short rows race side by side, one in each lane.
constexpr std::size_t longest_in_a_lane = 32;

// Races as many rows as a vector has lanes. Key j of every row is in the vector at columns[j].
template <class Key, class Vector>
HWY_INLINE void race_lanes(const key_code& code,
                           const Key* columns,
                           std::size_t length,
                           std::int32_t* winners,
                           Vector& ticks,
                           Vector& spikes)
{
    const hn::ScalableTag<Key> d;
    constexpr std::size_t lanes = hn::MaxLanes(d);
    auto best = hn::Load(d, columns), index = hn::Zero(d);
    for (std::size_t j = 1; j < length; ++j) {
        const auto key = hn::Load(d, columns + j * lanes);
        index = hn::IfThenElse(hn::Gt(key, best), hn::Set(d, j), index);
        best = hn::Max(best, key);
    }
    for (const key_code::digit& place : code.digits()) {
        const auto prefix = hn::And(best, hn::Set(d, Key{0} - static_cast<Key>(place.weight)));
        auto tied = hn::Set(d, length); // a true mask is -1
        for (std::size_t j = 0; j < length; ++j)
            tied =
                hn::Add(tied, hn::VecFromMask(d, hn::Lt(hn::Load(d, columns + j * lanes), prefix)));
        spikes = hn::Add(spikes, tied);
        const auto value =
            hn::And(hn::ShiftRightSame(best, place.shift), hn::Set(d, code.radix() - 1));
        ticks = hn::Add(ticks, hn::Sub(hn::Set(d, place.levels), value));
    }
    HWY_ALIGN Key indices[lanes];
    hn::Store(index, d, indices);
    std::copy_n(indices, lanes, winners);
}

// Turns as many rows as a vector has lanes into columns. `room` holds two such blocks.
template <class Key>
HWY_INLINE const Key* transpose(const Key* rows, std::size_t length, Key* room)
{
    const hn::ScalableTag<Key> d;
    constexpr std::size_t lanes = hn::MaxLanes(d);
    if (!std::has_single_bit(length)) {
        for (std::size_t lane = 0; lane < lanes; ++lane)
            for (std::size_t j = 0; j < length; ++j)
                room[j * lanes + lane] = rows[lane * length + j];
        return room;
    }
    // Parting even keys from odd ones moves one bit of each index from the column to the front.
    const std::size_t half = length / 2 * lanes;
    Key* spare = room + length * lanes;
    for (std::size_t done = 1; done < length; done *= 2, rows = room, std::swap(room, spare))
        for (std::size_t i = 0; i < half; i += lanes) {
            const auto low = hn::Load(d, rows + 2 * i), high = hn::Load(d, rows + 2 * i + lanes);
            hn::Store(hn::ConcatEven(d, high, low), d, room + i);
            hn::Store(hn::ConcatOdd(d, high, low), d, room + half + i);
        }
    return rows;
}

// Returns how many rows it has raced: all but those that would not fill a vector. A Length other
// than 0 is the rows' own, which lets the compiler keep them in registers.
template <class Key, std::size_t Length>
std::size_t race_short_rows(const key_code& code,
                            const Key* keys,
                            std::size_t length,
                            std::span<std::int32_t> winners,
                            report& spent)
{
    const hn::ScalableTag<Key> d;
    constexpr std::size_t lanes = hn::MaxLanes(d);
    length = Length ? Length : length;
    auto ticks = hn::Zero(d), spikes = hn::Zero(d); // a lot of rows is too small to overflow them
    HWY_ALIGN Key room[2 * longest_in_a_lane * lanes];
    std::size_t row = 0;
    for (; row + lanes <= winners.size(); row += lanes, keys += lanes * length)
        race_lanes(code, transpose(keys, length, room), length, &winners[row], ticks, spikes);
    spent.ticks += hn::GetLane(hn::SumOfLanes(d, ticks));
    spent.spikes += hn::GetLane(hn::SumOfLanes(d, spikes));
    return row;
}

template <class Key>
report race_keys(const key_code& code,
                 void* keys,
                 std::size_t length,
                 std::size_t neurons,
                 std::span<std::int32_t> winners)
{
    report spent{neurons};
    const auto race_short = length == 4    ? race_short_rows<Key, 4>
                            : length == 8  ? race_short_rows<Key, 8>
                            : length == 16 ? race_short_rows<Key, 16>
                                           : race_short_rows<Key, 0>;
    std::size_t row = 0;
    if (length <= longest_in_a_lane / (std::has_single_bit(length) ? 1 : 2) && neurons == length &&
        std::has_single_bit(code.radix()) && code.radix() <= 65536)
        row = race_short(code, static_cast<Key*>(keys), length, winners, spent);
    round_player<Key> play{code};
    for (; row < winners.size(); ++row)
        winners[row] = static_cast<std::int32_t>(
            play_rounds(static_cast<Key*>(keys) + row * length, length, neurons, play));
    return spent += {neurons, play.ticks, play.spikes};
}

report race(const key_code& code,
            void* keys,
            std::size_t length,
            std::size_t neurons,
            std::span<std::int32_t> winners)
{
    const auto kernel = code.is_wide() ? race_keys<std::uint64_t> : race_keys<std::uint32_t>;
    return kernel(code, keys, length, neurons, winners);
}

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::algorithms {

HWY_EXPORT(race);

report race_rows(const key_code& code,
                 void* keys,
                 std::size_t length,
                 std::size_t neurons,
                 std::span<std::int32_t> winners)
{
    return HWY_DYNAMIC_DISPATCH(race)(code, keys, length, neurons, winners);
}

} // namespace gr::neurojscc::algorithms
#endif

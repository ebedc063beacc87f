// SPDX-License-Identifier: GPL-3.0-or-later
#include "order_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/race_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "lanes-inl.h"
#include "round_player-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {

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
    const auto one = hn::Set(d, 1);
    auto best = hn::Load(d, columns), index = hn::Zero(d), column = one;
#pragma GCC unroll 4
    for (std::size_t j = 1; j < length; ++j, column = hn::Add(column, one)) {
        const auto key = hn::Load(d, columns + j * lanes);
        index = hn::IfThenElse(hn::Gt(key, best), column, index);
        best = hn::Max(best, key);
    }
    auto tied = hn::Set(d, length);
    for (const key_code::digit& place : code.digits()) {
        const auto prefix = hn::And(best, hn::Set(d, Key{0} - static_cast<Key>(place.weight)));
        if (length <= 16 || !hn::AllTrue(d, hn::Eq(tied, one))) {
            tied = hn::Set(d, length);
#pragma GCC unroll 4
            for (std::size_t j = 0; j < length; ++j)
                tied = hn::IfThenElse(hn::Lt(hn::Load(d, columns + j * lanes), prefix),
                                      hn::Sub(tied, one), tied);
        }
        spikes = hn::Add(spikes, tied);
        const auto value =
            hn::And(hn::ShiftRightSame(best, place.shift), hn::Set(d, code.radix() - 1));
        ticks = hn::Add(ticks, hn::Sub(hn::Set(d, place.levels), value));
    }
    HWY_ALIGN Key indices[lanes];
    hn::Store(index, d, indices);
    std::copy_n(indices, lanes, winners);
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
    HWY_ALIGN Key columns[longest_in_a_lane * lanes];
    std::size_t row = 0;
    for (; row + lanes <= winners.size(); row += lanes, keys += lanes * length) {
        for (std::size_t j = 0; j < length; j += lanes)
            transpose_square(d, keys + j, length, columns + j * lanes, lanes);
        race_lanes(code, columns, length, &winners[row], ticks, spikes);
    }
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
    if (neurons == length && races_in_lanes(code, length))
        row = race_short(code, static_cast<Key*>(keys), length, winners, spent);
    round_player<hwy::MakeSigned<Key>> play(code, true, false,
                                            static_cast<Key*>(keys) + winners.size() * length);
    for (; row < winners.size(); ++row)
        winners[row] = static_cast<std::int32_t>(
            play_rounds(static_cast<Key*>(keys) + row * length, length, neurons, play));
    return spent += play.spent();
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

template <class T>
HWY_FLATTEN void race_as(const key_code& code,
                         items values,
                         std::span<std::int32_t> winners,
                         std::optional<report>& spent)
{
    const auto* row = static_cast<const T*>(values.data);
    const std::size_t length = values.size / winners.size();
    round_player<T> play(code, !is_signed(values.type), code.is_least_first(), row + values.size);
    if (length >= 8 * chunk_length)
        play.rehearse(row, chunk_length);
    for (std::int32_t& winner : winners) {
        winner = static_cast<std::int32_t>(play(row, length));
        row += length;
    }
    if (!play.met_nan())
        spent = report{length} += play.spent();
}

void race_items(const key_code& code,
                items values,
                std::span<std::int32_t> winners,
                std::optional<report>& spent)
{
    with_type(values.type, [&]<class T>(T) {
        race_as<std::conditional_t<std::is_integral_v<T>, hwy::MakeSigned<T>, T>>(code, values,
                                                                                  winners, spent);
    });
}

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::algorithms {

HWY_EXPORT(race);
HWY_EXPORT(race_items);

std::optional<report>
race_values(const key_code& code, items values, std::span<std::int32_t> winners)
{
    std::optional<report> spent;
    HWY_DYNAMIC_DISPATCH(race_items)(code, values, winners, spent);
    return spent;
}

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

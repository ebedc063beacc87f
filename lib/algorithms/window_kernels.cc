// SPDX-License-Identifier: GPL-3.0-or-later
#include "window_medians.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/window_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {
using band = window_medians::band;

template <class Key>
const Key* tap(const band& rows, std::size_t row, std::size_t column)
{
    return reinterpret_cast<const Key*>(rows.keys.data() + row * rows.pitch) + column;
}

// Each lane has a window of its own.
template <class Key, std::size_t Area>
void by_fixed_network(band& rows)
{
    const hn::ScalableTag<Key> d;
    const Key* taps[Area];
    for (std::size_t row = 0, i = 0; row < rows.window.rows; ++row)
        for (std::size_t column = 0; column < rows.window.columns; ++column)
            taps[i++] = tap<Key>(rows, row, column);
    auto* medians = reinterpret_cast<Key*>(rows.medians.data());
    for (std::size_t x = 0, count = rows.count; x < count; x += hn::Lanes(d)) {
        hn::Vec<decltype(d)> values[Area];
#pragma GCC unroll 49
        for (std::size_t i = 0; i < Area; ++i)
            values[i] = hn::LoadU(d, taps[i] + x); // NOLINT(*-core.UndefinedBinaryOperatorResult)
        sort_lanes(values);
        hn::Store(values[Area / 2], d, medians + x);
    }
}

template <class Key>
void by_network(band& rows)
{
    const hn::ScalableTag<Key> d;
    const std::size_t lanes = hn::Lanes(d);
    const extent window = rows.window;
    auto* values = reinterpret_cast<Key*>(rows.scratch.data());
    for (std::size_t x = 0; x < rows.count; x += lanes) {
        for (std::size_t row = 0; row < window.rows; ++row) {
            const Key* keys = tap<Key>(rows, row, x);
            for (std::size_t column = 0; column < window.columns; ++column)
                hn::Store(hn::LoadU(d, keys + column), d,
                          values + (row * window.columns + column) * lanes);
        }
        for (const comparator pair : rows.network) {
            auto low = hn::Load(d, values + pair.low * lanes);
            auto high = hn::Load(d, values + pair.high * lanes);
            exchange(low, high);
            hn::Store(low, d, values + pair.low * lanes);
            hn::Store(high, d, values + pair.high * lanes);
        }
        hn::Store(hn::Load(d, values + window.area() / 2 * lanes), d,
                  reinterpret_cast<Key*>(rows.medians.data()) + x);
    }
}

// Takes one key out of the sorted window and puts one in, in a single pass without branches. The
// window lies between a least key and a run of greatest keys, which stay as they are.
template <class Key>
void by_sorted_window(band& rows)
{
    const hn::ScalableTag<Key> d;
    constexpr std::size_t margin = 64 / sizeof(Key);
    const std::size_t length = rows.window.columns, room = rows.scratch.size() / sizeof(Key) / 2;
    const Key* keys = tap<Key>(rows, 0, 0);
    Key* sorted = reinterpret_cast<Key*>(rows.scratch.data()) + margin;
    Key* next = sorted + room;
    for (Key* each : {sorted, next})
        std::fill(each + length, each + room - margin, std::numeric_limits<Key>::max());
    std::sort(sorted, std::copy_n(keys, length, sorted));
    auto* medians = reinterpret_cast<Key*>(rows.medians.data());
    for (std::size_t x = 0, count = rows.count; x < count; ++x, std::swap(sorted, next)) {
        medians[x] = sorted[length / 2];
        const auto leaving = hn::Set(d, keys[x]), entering = hn::Set(d, keys[x + length]);
        for (std::size_t i = 0; i < length; i += hn::Lanes(d)) {
            const auto before = hn::LoadU(d, sorted + i - 1), here = hn::Load(d, sorted + i);
            const auto lower = hn::IfThenElse(hn::Lt(before, leaving), before, here);
            const auto upper =
                hn::IfThenElse(hn::Lt(here, leaving), here, hn::LoadU(d, sorted + i + 1));
            hn::Store(hn::Max(lower, hn::Min(upper, entering)), d, next + i);
        }
    }
}

constexpr std::size_t bins = window_medians::byte_levels;

// A column's bin b counts its keys up to b.
void count_columns(band& rows, const std::byte* row, int times)
{
    const hn::ScalableTag<std::int16_t> d;
    const auto step = hn::Set(d, static_cast<std::int16_t>(times)), bin = hn::Iota(d, 1);
    auto* counts = reinterpret_cast<std::int16_t*>(rows.scratch.data());
    for (const std::byte key : std::span(row, rows.count + rows.window.columns - 1)) {
        auto reach = hn::Set(d, std::to_integer<std::int16_t>(key));
        for (std::size_t b = 0; b < bins; b += hn::Lanes(d), counts += hn::Lanes(d)) {
            hn::Store(hn::Add(hn::Load(d, counts), hn::IfThenElseZero(hn::Gt(bin, reach), step)), d,
                      counts);
            reach = hn::Sub(reach, hn::Set(d, static_cast<std::int16_t>(hn::Lanes(d))));
        }
    }
}

// The median is the number of bins that hold at most half the window. Counts start at minus that
// half, so that they fit 16 signed bits.
void by_histogram(band& rows)
{
    const hn::ScalableTag<std::int16_t> d;
    constexpr std::size_t lanes = hn::MaxLanes(d), vectors = bins / lanes;
    const auto* columns = reinterpret_cast<const std::int16_t*>(rows.scratch.data());
    const std::size_t lead = rows.window.columns - 1;
    hn::Vec<decltype(d)> window[vectors];
    for (std::size_t v = 0; v < vectors; ++v) {
        window[v] = hn::Set(d, static_cast<std::int16_t>(-1 - rows.window.area() / 2));
        for (std::size_t x = 0; x < lead; ++x)
            window[v] = hn::Add(window[v], hn::Load(d, columns + x * bins + v * lanes));
    }
    for (std::byte& median : std::span(rows.medians.data(), rows.count)) {
        std::size_t below = 0;
        for (std::size_t v = 0; v < vectors; ++v, columns += lanes) {
            const auto whole = hn::Add(window[v], hn::Load(d, columns + lead * bins));
            below += hn::CountTrue(d, hn::Lt(whole, hn::Zero(d)));
            window[v] = hn::Sub(whole, hn::Load(d, columns));
        }
        median = static_cast<std::byte>(below);
    }
}

template <class Key>
void medians_of(band& rows)
{
    constexpr void (*small[])(band&) = {by_fixed_network<Key, 1>, by_fixed_network<Key, 3>,
                                        by_fixed_network<Key, 5>, by_fixed_network<Key, 7>,
                                        by_fixed_network<Key, 9>};
    const std::size_t area = rows.window.area();
    switch (rows.way) {
    case window_medians::method::fixed_network:
        if constexpr (has_large_networks) {
            if (area > 9)
                return (area == 25 ? by_fixed_network<Key, 25> : by_fixed_network<Key, 49>)(rows);
        }
        return small[area / 2](rows);
    case window_medians::method::network:
        return by_network<Key>(rows);
    case window_medians::method::sorted_window:
        return by_sorted_window<Key>(rows);
    case window_medians::method::histogram:
        return by_histogram(rows);
    }
}

void band_medians(band& rows)
{
    constexpr void (*by_width[])(band&) = {medians_of<std::uint8_t>, medians_of<std::uint16_t>,
                                           medians_of<std::uint32_t>, medians_of<std::uint64_t>};
    by_width[std::countr_zero(rows.key_bytes)](rows);
}

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::algorithms {

HWY_EXPORT(band_medians);
HWY_EXPORT(count_columns);

void find_medians(window_medians::band& band) { HWY_DYNAMIC_DISPATCH(band_medians)(band); }

void count_row(window_medians::band& band, const std::byte* row, int times)
{
    HWY_DYNAMIC_DISPATCH(count_columns)(band, row, times);
}

} // namespace gr::neurojscc::algorithms
#endif

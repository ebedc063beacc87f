// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/slot_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "radio/slot_kernels.cc"
#include <hwy/foreach_target.h>

#include "core/random-inl.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::radio::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void draw_spikes(random_key key,
                 std::uint32_t first,
                 std::span<const std::uint8_t> x,
                 double without,
                 double with_pulse,
                 std::span<std::uint8_t> y)
{
    const hn::ScalableTag<std::int32_t> d;
    const hn::RebindToUnsigned<decltype(d)> words;
    const hn::Rebind<std::uint8_t, decltype(d)> bytes;
    const std::size_t width = hn::Lanes(d);
    if (y.size() < width) {
        for (std::size_t i = 0; i < y.size(); ++i)
            y[i] = draw_spike(key, first + i, x[i] ? with_pulse : without);
        return;
    }
    const auto empty_limit = hn::Set(d, draw_limit(without));
    const auto pulse_limit = hn::Set(d, draw_limit(with_pulse));
    for (std::size_t next = 0; next < y.size(); next += width) {
        const std::size_t i = std::min(next, y.size() - width); // the last vector overlaps
        const auto empty = hn::Eq(hn::PromoteTo(d, hn::LoadU(bytes, &x[i])), hn::Zero(d));
        const auto bits = neurojscc::HWY_NAMESPACE::random_bits(words, key, first + i);
        const auto silent = hn::Gt(hn::BitCast(d, hn::ShiftRight<1>(bits)),
                                   hn::IfThenElse(empty, empty_limit, pulse_limit));
        const auto spikes = hn::BitCast(words, hn::IfThenZeroElse(silent, hn::Set(d, 1)));
        hn::StoreU(hn::TruncateTo(bytes, spikes), bytes, &y[i]);
    }
}

template <class T>
HWY_INLINE void find_any(std::span<const T> values, std::vector<std::uint32_t>& indices)
{
    const hn::ScalableTag<T> d;
    indices.clear();
    std::size_t i = 0;
    for (; i + hn::Lanes(d) <= values.size(); i += hn::Lanes(d)) {
        std::uint64_t mask = 0;
        hn::StoreMaskBits(d, hn::Not(hn::Eq(hn::LoadU(d, &values[i]), hn::Zero(d))),
                          reinterpret_cast<std::uint8_t*>(&mask));
        for (; mask; mask &= mask - 1)
            indices.push_back(i + hwy::Num0BitsBelowLS1Bit_Nonzero64(mask));
    }
    for (; i < values.size(); ++i)
        if (values[i] != 0)
            indices.push_back(i);
}

void find_bytes(std::span<const std::uint8_t> values, std::vector<std::uint32_t>& indices)
{
    find_any(values, indices);
}

void find_floats(std::span<const float> values, std::vector<std::uint32_t>& indices)
{
    find_any(values, indices);
}

double weighted_sum(std::span<const float> weights, const float* x, float offset, float scale)
{
    const hn::ScalableTag<float> d;
    auto sums = hn::Zero(d);
    std::size_t i = 0;
    for (; i + hn::Lanes(d) <= weights.size(); i += hn::Lanes(d)) {
        const auto value = hn::MulAdd(hn::LoadU(d, x + i), hn::Set(d, scale), hn::Set(d, offset));
        sums = hn::MulAdd(hn::LoadU(d, &weights[i]), value, sums);
    }
    double sum = hn::GetLane(hn::SumOfLanes(d, sums));
    for (; i < weights.size(); ++i)
        sum += weights[i] * (offset + scale * x[i]);
    return sum;
}

} // namespace gr::neurojscc::radio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::radio {

HWY_EXPORT(draw_spikes);
HWY_EXPORT(find_bytes);
HWY_EXPORT(find_floats);
HWY_EXPORT(weighted_sum);

void draw_spikes(random_key key,
                 std::uint32_t first,
                 std::span<const std::uint8_t> x,
                 double without,
                 double with_pulse,
                 std::span<std::uint8_t> y)
{
    HWY_DYNAMIC_DISPATCH(draw_spikes)(key, first, x, without, with_pulse, y);
}

void find_pulses(std::span<const std::uint8_t> values, std::vector<std::uint32_t>& indices)
{
    HWY_DYNAMIC_DISPATCH(find_bytes)(values, indices);
}

void find_pulses(std::span<const float> values, std::vector<std::uint32_t>& indices)
{
    HWY_DYNAMIC_DISPATCH(find_floats)(values, indices);
}

double weighted_sum(std::span<const float> weights, const float* x, float offset, float scale)
{
    return HWY_DYNAMIC_DISPATCH(weighted_sum)(weights, x, offset, scale);
}

} // namespace gr::neurojscc::radio
#endif

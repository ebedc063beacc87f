// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/snn/synapses.h>

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "snn/byte_weights.cc"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::snn::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> floats;
constexpr hn::ScalableTag<std::int16_t> shorts;
constexpr hn::RebindToSigned<decltype(floats)> ints;
constexpr std::size_t lanes = hn::MaxLanes(floats);
constexpr std::size_t short_lanes = hn::MaxLanes(shorts);
constexpr float largest_byte = 127;
constexpr std::size_t rows_per_sum = 256; // so that sums of bytes fit 16 bits

void quantise_filter(const float* weights,
                     std::size_t columns,
                     std::size_t first,
                     byte_weights& out)
{
    const auto load = [&](std::size_t row, std::size_t column) HWY_ATTR {
        return hn::IfThenElseZero(hn::FirstN(floats, columns - column),
                                  hn::LoadU(floats, weights + row * columns + column));
    };
    aligned_vector<float> gains(round_up(columns, lanes), 1e-30f);
    for (std::size_t row = 0; row < out.rows; ++row)
        for (std::size_t column = 0; column < columns; column += lanes)
            hn::Store(hn::Max(hn::Load(floats, &gains[column]), hn::Abs(load(row, column))), floats,
                      &gains[column]);
    for (std::size_t column = 0; column < columns; ++column) {
        out.scales[first + column] = gains[column] / largest_byte;
        gains[column] = largest_byte / gains[column];
    }

    const hn::Rebind<std::int8_t, decltype(floats)> bytes;
    for (std::size_t row = 0; row < out.rows; ++row)
        for (std::size_t column = 0; column < columns; column += lanes) {

            const auto rounded =
                hn::NearestInt(hn::Mul(load(row, column), hn::Load(floats, &gains[column])));
            hn::StoreU(hn::DemoteTo(bytes, rounded), bytes,
                       &out.values[row * out.columns + first + column]);
        }
}

template <std::size_t Vectors>
HWY_INLINE void sum_bytes(std::span<const std::uint32_t> rows,
                          const std::int8_t* matrix,
                          std::size_t stride,
                          const float* scales,
                          float* currents,
                          bool fetch_next)
{
    const hn::Rebind<std::int8_t, decltype(shorts)> bytes;
    const hn::Half<decltype(shorts)> half;
    hn::Vec<decltype(shorts)> sums[Vectors];
    for (auto& sum : sums)
        sum = hn::Zero(shorts);
    for (const auto index : rows) {
        const std::int8_t* row = matrix + index * stride;
        constexpr std::size_t strip = Vectors * short_lanes;
        for (std::size_t at = 0; fetch_next && at < strip; at += byte_weights::line)
            hwy::Prefetch(row + strip + at);
        for (std::size_t v = 0; v < Vectors; ++v)
            sums[v] =
                hn::Add(sums[v], hn::PromoteTo(shorts, hn::Load(bytes, row + v * short_lanes)));
    }
    const auto flush = [&](auto sum, std::size_t at) HWY_ATTR {
        const auto scaled =
            hn::Mul(hn::ConvertTo(floats, hn::PromoteTo(ints, sum)), hn::Load(floats, scales + at));
        hn::Store(hn::Add(hn::Load(floats, currents + at), scaled), floats, currents + at);
    };
#pragma GCC unroll 16
    for (std::size_t v = 0; v < Vectors; ++v) {
        flush(hn::LowerHalf(half, sums[v]), v * short_lanes);
        flush(hn::UpperHalf(half, sums[v]), v * short_lanes + lanes);
    }
}

HWY_FLATTEN void spread_bytes(const byte_weights& weights, activity spikes, float* currents)
{
    // Prefetching each row's next strip slows a matrix that stays in the last cache.
    const bool beyond_cache = weights.values.size() > 6 << 20;
    for (auto left = spikes.indices; !left.empty();) {
        const auto rows = left.first(std::min(left.size(), rows_per_sum));
        left = left.subspan(rows.size());
        std::size_t at = 0;
        const auto take = [&]<std::size_t Vectors>() HWY_ATTR {
            for (; weights.columns - at >= Vectors * short_lanes; at += Vectors * short_lanes)
                sum_bytes<Vectors>(
                    rows, &weights.values[at], weights.columns, &weights.scales[at], currents + at,
                    beyond_cache && at + 2 * Vectors * short_lanes <= weights.columns);
        };
        if (HWY_TARGET <= HWY_AVX3) // which has the registers
            take.template operator()<16>();
        take.template operator()<8>();
        take.template operator()<4>();
        take.template operator()<2>();
    }
}

} // namespace gr::neurojscc::snn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::snn {

HWY_EXPORT(quantise_filter);
HWY_EXPORT(spread_bytes);

void byte_weights::assign(const projection& synapses, std::size_t stride)
{
    const std::size_t each = synapses.rows * synapses.columns;
    const std::size_t filters = synapses.weights.size() / each;
    rows = synapses.rows;
    columns = round_up(filters * stride, line);
    values.resize(rows * columns);
    scales.resize(columns);
    for (std::size_t k = 0; k < filters; ++k)
        HWY_DYNAMIC_DISPATCH(quantise_filter)(&synapses.weights[k * each], synapses.columns,
                                              k * stride, *this);
}

void spread_spikes(const byte_weights& weights, activity spikes, float* currents)
{
    HWY_DYNAMIC_DISPATCH(spread_bytes)(weights, spikes, currents);
}

} // namespace gr::neurojscc::snn
#endif

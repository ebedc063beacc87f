// SPDX-License-Identifier: GPL-3.0-or-later
#include "snn/neurons.h"

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "snn/neurons.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "core/random-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::snn::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> floats;
constexpr hn::RebindToUnsigned<decltype(floats)> words;
constexpr std::size_t lanes = hn::MaxLanes(floats);
using vector = hn::Vec<decltype(floats)>;

// Within 4e-6 of its value. Highway's Exp fuses multiply-adds where it can, which would let a
// spike depend on the processor.
HWY_INLINE vector sigmoid(vector potential)
{
    const auto power = hn::Clamp(hn::Mul(potential, hn::Set(floats, -std::numbers::log2e_v<float>)),
                                 hn::Set(floats, -40.0f), hn::Set(floats, 40.0f));
    const auto rounder = hn::Set(floats, 0x1.8p23f); // leaves the nearest integer in the low bits
    const auto whole = hn::Add(power, rounder);
    const auto fraction = hn::Sub(power, hn::Sub(whole, rounder));
    auto series = hn::Set(floats, 1.3333558e-3f); // 2^x = sum of (x ln 2)^n / n!
    for (const float coefficient : {9.6181291e-3f, 5.5504109e-2f, 0.24022651f, 0.69314718f, 1.0f})
        series = hn::Add(hn::Mul(series, fraction), hn::Set(floats, coefficient));
    const auto odds_against =
        hn::Add(hn::BitCast(words, series), hn::ShiftLeft<23>(hn::BitCast(words, whole)));
    const auto one = hn::Set(floats, 1.0f);
    return hn::Div(one, hn::Add(one, hn::BitCast(floats, odds_against)));
}

// Filters `Vectors` vectors of neurons, whose potentials stay in registers through a lag's taps.
template <std::size_t Vectors>
HWY_INLINE void filter_some(std::span<const filter_tap> taps,
                            const float* currents,
                            std::size_t stride,
                            potential_ring pending,
                            std::size_t first)
{
    auto tap = taps.begin();
    for (std::size_t at = pending.now; tap != taps.end(); at = pending.after(at)) {
        float* later = &pending.values[at + first];
        vector sums[Vectors];
        for (std::size_t v = 0; v < Vectors; ++v)
            sums[v] = hn::Load(floats, later + v * lanes);
        do {
            const float* current = currents + tap->filter * stride;
            for (std::size_t v = 0; v < Vectors; ++v)
                sums[v] = hn::Add(sums[v], hn::Mul(hn::Set(floats, tap->gain),
                                                   hn::Load(floats, current + v * lanes)));
        } while (!tap++->ends_lag);
#pragma GCC unroll 16
        for (std::size_t v = 0; v < Vectors; ++v)
            hn::Store(sums[v], floats, later + v * lanes);
    }
}

HWY_FLATTEN void filter_kernel(std::span<const filter_tap> taps,
                               std::span<const float> currents,
                               std::size_t first,
                               std::size_t count,
                               const potential_ring& pending)
{
    std::size_t i = 0;
    const auto take = [&]<std::size_t Vectors>() HWY_ATTR {
        for (; count - i >= Vectors * lanes; i += Vectors * lanes)
            filter_some<Vectors>(taps, &currents[i], count, pending, first + i);
    };
    take.template operator()<8>();
    take.template operator()<4>();
    take.template operator()<2>();
    take.template operator()<1>();
}

std::size_t fire_kernel(const population& group, float* pending, random_key key, firing out)
{
    const std::size_t size = group.size();
    const float* bias = group.bias.data();
    std::size_t fired = 0;
    // Two short loops keep more vectors in flight than one long one.
    for (std::size_t i = 0; i < size; i += lanes) {
        const auto potential = hn::Add(hn::Load(floats, pending + i), hn::Load(floats, bias + i));
        hn::Store(hn::Zero(floats), floats, pending + i);
        hn::Store(potential, floats, out.potentials + i);
        hn::Store(sigmoid(potential), floats, out.probabilities + i);
    }
    std::fill(out.probabilities + size, out.probabilities + padded(size), 0.0f);
    auto indices = hn::Iota(words, 0);
    for (std::size_t i = 0; i < size; i += lanes) {
        const auto draw =
            neurojscc::HWY_NAMESPACE::random_uniform(floats, key, static_cast<std::uint32_t>(i));
        const auto spiked =
            hn::RebindMask(words, hn::Lt(draw, hn::Load(floats, out.probabilities + i)));
        hn::StoreU(hn::Compress(indices, spiked), words, out.spikes + fired);
        fired += hn::CountTrue(words, spiked);
        indices = hn::Add(indices, hn::Set(words, lanes));
    }
    return fired;
}

} // namespace gr::neurojscc::snn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::snn {

HWY_EXPORT(filter_kernel);
HWY_EXPORT(fire_kernel);

std::vector<filter_tap> taps_by_lag(const std::vector<filter>& filters)
{
    std::vector<filter_tap> taps;
    for (std::size_t lag = 0; lag < filters[0].size(); ++lag) {
        const std::size_t before = taps.size();
        for (std::size_t k = 0; k < filters.size(); ++k)
            if (filters[k][lag] != 0)
                taps.push_back({filters[k][lag], static_cast<std::uint16_t>(k)});
        if (taps.size() == before)
            taps.emplace_back();
        taps.back().ends_lag = true;
    }
    return taps;
}

void filter_currents(std::span<const filter_tap> taps,
                     std::span<const float> currents,
                     std::size_t first,
                     std::size_t count,
                     const potential_ring& pending)
{
    HWY_DYNAMIC_DISPATCH(filter_kernel)(taps, currents, first, count, pending);
}

std::size_t fire(const population& group, float* pending, random_key key, const firing& out)
{
    return HWY_DYNAMIC_DISPATCH(fire_kernel)(group, pending, key, out);
}

} // namespace gr::neurojscc::snn
#endif

// SPDX-License-Identifier: GPL-3.0-or-later
#include "template_kernels.h"

#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/template_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {

// A tile is a few vectors of templates by a few queries, as many as the registers hold.
template <bool Squared>
struct real_tile {
    static constexpr hn::ScalableTag<double> d{};
    static constexpr std::size_t vectors = 4, lanes = hn::MaxLanes(d), width = vectors * lanes;
    static constexpr std::size_t queries = has_32_registers ? 4 : 2;

    template <std::size_t Queries>
    static void run(const real_job& job, std::size_t first, std::size_t query, double* sums)
    {
        const double* weights = job.panels + panel_place<real_panel>(first, 0, job.features);
        const double* x = job.queries + query * job.features;
        hn::Vec<decltype(d)> total[Queries * vectors];
#pragma GCC unroll 16
        for (auto& each : total)
            each = hn::Zero(d);
        for (std::size_t f = 0; f < job.features; ++f, weights += real_panel) {
#pragma GCC unroll 16
            for (std::size_t i = 0; i < Queries * vectors; ++i) {
                const auto w = hn::Load(d, weights + i % vectors * lanes);
                const auto value = hn::Set(d, x[i / vectors * job.features + f]);
                total[i] = hn::Add(total[i], Squared ? hn::Mul(hn::Sub(w, value), hn::Sub(w, value))
                                                     : hn::Mul(w, value));
            }
        }
#pragma GCC unroll 16
        for (std::size_t i = 0; i < Queries * vectors; ++i)
            hn::Store(total[i], d, sums + i / vectors * run_length + i % vectors * lanes);
    }
};

struct rough_tile {
    static constexpr hn::ScalableTag<float> d{};
    static constexpr std::size_t vectors = has_32_registers ? 4 : 2;
    static constexpr std::size_t lanes = hn::MaxLanes(d), width = vectors * lanes, queries = 6;

    template <std::size_t Queries>
    static void run(const rough_job& job, std::size_t first, std::size_t query, float* sums)
    {
        const float* weights = job.panels + panel_place<rough_panel>(first, 0, job.features);
        const std::size_t features = job.features;
        const float* x = job.queries + query * features;
        for (std::size_t f = 0; f < features;) {
            const float* earlier = f ? sums : job.offsets + first;
            const std::size_t pitch = f ? run_length : 0;
            hn::Vec<decltype(d)> dots[Queries * vectors];
#pragma GCC unroll 24
            for (auto& each : dots)
                each = hn::Zero(d);
            for (const std::size_t end = std::min(features, f + rough_block); f < end; ++f) {
#pragma GCC unroll 24
                for (std::size_t i = 0; i < Queries * vectors; ++i)
                    dots[i] =
                        hn::MulAdd(hn::Load(d, weights + f * rough_panel + i % vectors * lanes),
                                   hn::Set(d, x[i / vectors * features + f]), dots[i]);
            }
#pragma GCC unroll 24
            for (std::size_t i = 0; i < Queries * vectors; ++i) {
                const std::size_t row = i / vectors, column = i % vectors * lanes;
                hn::Store(hn::Add(dots[i], hn::Load(d, earlier + row * pitch + column)), d,
                          sums + row * run_length + column);
            }
        }
    }
};

using words = hn::ScalableTag<std::int32_t>;

// Adds to each lane the dot product of its four unsigned bytes with its four signed ones.
template <bool Vnni>
HWY_INLINE hn::Vec<words> add_dots(hn::Vec<words> sum, hn::Vec<words> plain, hn::Vec<words> centred)
{
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    // Highway 1.0 has no name for this instruction, which is four times as quick as the rest.
    if constexpr (Vnni) {
        asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(plain.raw), "v"(centred.raw));
        return sum;
    }
#endif
    const hn::Repartition<std::int16_t, words> halves;
    const hn::Repartition<std::uint16_t, words> unsigned_halves;
    const auto w = hn::BitCast(unsigned_halves, plain);
    const auto x = hn::BitCast(halves, centred);
    auto other = hn::Zero(words{});
    auto dots = hn::ReorderWidenMulAccumulate(
        words{}, hn::BitCast(halves, hn::And(w, hn::Set(unsigned_halves, 255))),
        hn::ShiftRight<8>(hn::ShiftLeft<8>(x)), hn::Zero(words{}), other);
    dots = hn::ReorderWidenMulAccumulate(words{}, hn::BitCast(halves, hn::ShiftRight<8>(w)),
                                         hn::ShiftRight<8>(x), dots, other);
    return hn::Add(sum, hn::RearrangeToOddPlusEven(dots, other));
}

template <bool Vnni>
struct byte_tile {
    static constexpr words d{};
    static constexpr std::size_t vectors = has_32_registers ? 4 : 2;
    static constexpr std::size_t lanes = hn::MaxLanes(d), width = vectors * lanes;
    static constexpr std::size_t queries = Vnni ? 6 : 4;

    template <std::size_t Queries>
    static void run(const byte_job& job, std::size_t first, std::size_t query, double* sums)
    {
        const std::size_t groups = job.groups;
        const auto* weights = reinterpret_cast<const std::int32_t*>(job.panels) +
                              first / byte_panel * byte_panel * groups + first % byte_panel;
        const std::int8_t* x = job.queries + query * groups * byte_group;
        hn::Vec<words> dots[Queries * vectors];
#pragma GCC unroll 24
        for (auto& each : dots)
            each = hn::Zero(d);
        for (std::size_t g = 0; g < groups; ++g, weights += byte_panel) {
#pragma GCC unroll 24
            for (std::size_t i = 0; i < Queries * vectors; ++i) {
                std::int32_t group = 0;
                std::memcpy(&group, x + (i / vectors * groups + g) * byte_group, byte_group);
                dots[i] = add_dots<Vnni>(dots[i], hn::Load(d, weights + i % vectors * lanes),
                                         hn::Set(d, group));
            }
        }
#pragma GCC unroll 24
        for (std::size_t i = 0; i < Queries * vectors; ++i) {
            const auto norms = hn::Add(hn::Load(d, job.norms + first + i % vectors * lanes),
                                       hn::Set(d, job.query_norms[query + i / vectors]));
            store(hn::Sub(norms, hn::Add(dots[i], dots[i])),
                  sums + i / vectors * run_length + i % vectors * lanes);
        }
    }

    static HWY_INLINE void store(hn::Vec<words> distances, double* sums)
    {
        const hn::Half<words> half;
        const hn::Rebind<double, decltype(half)> wide;
        hn::Store(hn::PromoteTo(wide, hn::LowerHalf(half, distances)), wide, sums);
        hn::Store(hn::PromoteTo(wide, hn::UpperHalf(half, distances)), wide, sums + lanes / 2);
    }
};

template <class Tile, class Job, class Sum>
void run_tiles(const Job& job, Sum* sums)
{
    for (std::size_t first = 0; first < job.templates; first += Tile::width) {
        std::size_t query = 0;
        for (; query + Tile::queries <= job.count; query += Tile::queries)
            Tile::template run<Tile::queries>(job, first, query, sums + query * run_length + first);
        for (; query < job.count; ++query)
            Tile::template run<1>(job, first, query, sums + query * run_length + first);
    }
}

void transpose_rows(const double* rows, std::size_t features, double* panel)
{
    const hn::ScalableTag<double> d;
    for (std::size_t f = 0; f < features; f += hn::Lanes(d))
        for (std::size_t i = 0; i < real_panel; i += hn::Lanes(d))
            transpose_square(d, rows + i * features + f, features, panel + f * real_panel + i,
                             real_panel);
}

void sum_reals(const real_job& job, double* sums)
{
    if (job.squared)
        run_tiles<real_tile<true>>(job, sums);
    else
        run_tiles<real_tile<false>>(job, sums);
}

void sum_rough(const rough_job& job, float* sums) { run_tiles<rough_tile>(job, sums); }

void sum_bytes(const byte_job& job, double* sums)
{
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    if (__builtin_cpu_supports("avx512vnni"))
        return run_tiles<byte_tile<true>>(job, sums);
#endif
    run_tiles<byte_tile<false>>(job, sums);
}

std::int32_t centre_bytes(std::span<const double> values, double origin, std::int8_t* bytes)
{
    const hn::ScalableTag<double> d;
    const hn::Rebind<std::int32_t, decltype(d)> narrow;
    const hn::Rebind<std::int8_t, decltype(d)> narrowest;
    const auto shift = hn::Set(d, origin), highest = hn::Set(d, origin + 255);
    auto norm = hn::Zero(d);
    for (std::size_t i = 0; i < values.size(); i += hn::Lanes(d)) {
        const auto value = hn::IfThenElse(hn::FirstN(d, std::min(values.size() - i, hn::Lanes(d))),
                                          hn::LoadU(d, values.data() + i), shift);
        const auto nearest = hn::Round(hn::Min(hn::Max(value, shift), highest));
        if (!hn::AllTrue(d, hn::Eq(value, nearest)))
            return -1;
        const auto level = hn::Sub(value, shift);
        norm = hn::Add(norm, hn::Mul(level, level));
        hn::StoreU(hn::DemoteTo(narrowest, hn::DemoteTo(narrow, hn::Sub(level, hn::Set(d, 128)))),
                   narrowest, bytes + i);
    }
    return static_cast<std::int32_t>(hn::GetLane(hn::SumOfLanes(d, norm)));
}

double round_off(std::span<const double> values, const double* origin, double scale, float* rough)
{
    const hn::ScalableTag<double> d;
    const auto step = [&](auto some, std::size_t i) HWY_ATTR {
        const hn::Rebind<float, decltype(some)> narrow;
        const auto apart = hn::Sub(hn::LoadU(some, &values[i]), hn::LoadU(some, origin + i));
        const auto most = hn::Set(some, most_rough);
        const auto value = hn::Clamp(hn::Mul(apart, hn::Set(some, scale)), hn::Neg(most), most);
        hn::StoreU(hn::DemoteTo(narrow, value), narrow, rough + i);
        return hn::Mul(value, value);
    };
    auto energies = hn::Zero(d);
    std::size_t i = 0;
    for (; i + hn::Lanes(d) <= values.size(); i += hn::Lanes(d))
        energies = hn::Add(energies, step(d, i));
    double energy = hn::GetLane(hn::SumOfLanes(d, energies));
    for (; i < values.size(); ++i)
        energy += hn::GetLane(step(hn::CappedTag<double, 1>(), i));
    return energy;
}

// Takes the least value of each lane, and of those the one with the wanted rank.
template <class T>
T find_bound(std::span<const T> values, std::size_t wanted)
{
    const hn::ScalableTag<T> d;
    const auto infinity = hn::Set(d, INFINITY), one = hn::Set(d, 1);
    auto least = infinity, rank = hn::Zero(d);
    for (std::size_t i = 0; i + hn::Lanes(d) <= values.size(); i += hn::Lanes(d))
        least = hn::Min(least, hn::LoadU(d, &values[i]));
    HWY_ALIGN T each[hn::MaxLanes(d)];
    hn::Store(least, d, each);
    for (const T other : each)
        rank = hn::Add(rank, hn::IfThenElseZero(hn::Lt(hn::Set(d, other), least), one));
    const auto has_enough_below = hn::Ge(rank, hn::Set(d, static_cast<T>(wanted)));
    return hn::GetLane(hn::MinOfLanes(d, hn::IfThenElse(has_enough_below, least, infinity)));
}

template <class T>
std::size_t find_below(std::span<const T> values, T bound)
{
    const hn::ScalableTag<T> d;
    const std::size_t lanes = hn::Lanes(d);
    const auto limit = hn::Set(d, bound);
    const T* x = values.data();
    std::size_t i = 0;
    for (; i + 4 * lanes <= values.size(); i += 4 * lanes) {
        const auto least =
            hn::Min(hn::Min(hn::LoadU(d, x + i), hn::LoadU(d, x + i + lanes)),
                    hn::Min(hn::LoadU(d, x + i + 2 * lanes), hn::LoadU(d, x + i + 3 * lanes)));
        if (!hn::AllFalse(d, hn::Lt(least, limit)))
            break;
    }
    for (; i < values.size(); i += lanes)
        if (const auto found = hn::FindFirstTrue(d, hn::Lt(hn::LoadU(d, x + i), limit)); found >= 0)
            return std::min(values.size(), i + found);
    return values.size();
}

constexpr auto& double_bound = find_bound<double>;
constexpr auto& float_bound = find_bound<float>;
constexpr auto& double_below = find_below<double>;
constexpr auto& float_below = find_below<float>;

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::algorithms {

HWY_EXPORT(transpose_rows);
HWY_EXPORT(sum_reals);
HWY_EXPORT(sum_bytes);
HWY_EXPORT(centre_bytes);
HWY_EXPORT(sum_rough);
HWY_EXPORT(round_off);
HWY_EXPORT(double_bound);
HWY_EXPORT(float_bound);
HWY_EXPORT(double_below);
HWY_EXPORT(float_below);

void fill_panel(const double* rows, std::size_t features, double* panel)
{
    HWY_DYNAMIC_DISPATCH(transpose_rows)(rows, features, panel);
}

void sum_panels(const real_job& job, double* sums) { HWY_DYNAMIC_DISPATCH(sum_reals)(job, sums); }

void sum_panels(const rough_job& job, float* sums) { HWY_DYNAMIC_DISPATCH(sum_rough)(job, sums); }

void sum_panels(const byte_job& job, double* sums) { HWY_DYNAMIC_DISPATCH(sum_bytes)(job, sums); }

std::int32_t to_centred_bytes(std::span<const double> values, double origin, std::int8_t* bytes)
{
    return HWY_DYNAMIC_DISPATCH(centre_bytes)(values, origin, bytes);
}

double to_rough(std::span<const double> values, const double* origin, double scale, float* rough)
{
    return HWY_DYNAMIC_DISPATCH(round_off)(values, origin, scale, rough);
}

double bound_above(std::span<const double> values, std::size_t wanted)
{
    return HWY_DYNAMIC_DISPATCH(double_bound)(values, wanted);
}

float bound_above(std::span<const float> values, std::size_t wanted)
{
    return HWY_DYNAMIC_DISPATCH(float_bound)(values, wanted);
}

std::size_t first_below(std::span<const double> values, double bound)
{
    return HWY_DYNAMIC_DISPATCH(double_below)(values, bound);
}

std::size_t first_below(std::span<const float> values, float bound)
{
    return HWY_DYNAMIC_DISPATCH(float_below)(values, bound);
}

} // namespace gr::neurojscc::algorithms
#endif

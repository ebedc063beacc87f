// SPDX-License-Identifier: GPL-3.0-or-later
#include "fuzzy_kernels.h"

#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/fuzzy_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using reals = hn::CappedTag<double, fuzzy_group>;

void complement(double* row, std::size_t features, double full_scale)
{
    for (std::size_t f = 0; f < features; ++f)
        row[f] /= full_scale;
    for (std::size_t f = 0; f < features; ++f)
        row[features + f] = 1 - row[f];
}

void ceiling_bytes(std::span<const double> row, std::uint8_t* bytes)
{
    const reals d;
    const hn::Rebind<std::int32_t, reals> narrow;
    const hn::Rebind<std::uint8_t, reals> narrowest;
    for (std::size_t i = 0; i < row.size(); i += hn::Lanes(d)) {
        const auto level = hn::Ceil(hn::Mul(hn::Load(d, &row[i]), hn::Set(d, fuzzy_byte_scale)));
        hn::StoreU(hn::DemoteTo(narrowest, hn::DemoteTo(narrow, level)), narrowest, bytes + i);
    }
}

double sum_lesser(std::span<const double> row, const double* other)
{
    const reals d;
    HWY_ALIGN double sums[fuzzy_group];
    for (std::size_t lane = 0; lane < fuzzy_group; lane += hn::Lanes(d)) {
        auto sum = hn::Zero(d);
        for (std::size_t i = lane; i < row.size(); i += fuzzy_group)
            sum = hn::Add(sum, hn::Min(hn::Load(d, &row[i]), hn::Load(d, other + i)));
        hn::Store(sum, d, sums + lane);
    }
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])) +
           ((sums[4] + sums[5]) + (sums[6] + sums[7]));
}

void move_weights(std::span<const double> input, double rate, double* weights)
{
    const reals d;
    for (std::size_t i = 0; i < input.size(); i += hn::Lanes(d)) {
        const auto old = hn::Load(d, weights + i);
        const auto moved = hn::Add(hn::Mul(hn::Set(d, rate), hn::Min(hn::Load(d, &input[i]), old)),
                                   hn::Mul(hn::Set(d, 1 - rate), old));
        hn::Store(moved, d, weights + i);
    }
}

std::size_t screen(const std::uint8_t* panels,
                   std::size_t categories,
                   std::span<const std::uint8_t> input,
                   std::int64_t least,
                   overlap_bound* passed)
{
    const hn::CappedTag<std::uint64_t, fuzzy_panel / 4> d;
    const hn::Repartition<std::uint8_t, decltype(d)> bytes;
    const hn::RebindToSigned<decltype(d)> signed_d;
    constexpr std::size_t vectors = 4, lanes = hn::MaxLanes(d);
    std::size_t count = 0;
    for (std::size_t first = 0; first < categories; first += vectors * lanes) {
        const std::uint8_t* weights = panels + first / fuzzy_panel * fuzzy_panel * input.size() +
                                      first % fuzzy_panel * fuzzy_group;
        hn::Vec<decltype(d)> sums[vectors] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
        for (std::size_t i = 0; i < input.size(); i += fuzzy_group) {
            std::uint64_t group = 0;
            std::memcpy(&group, &input[i], fuzzy_group);
            const auto x = hn::BitCast(bytes, hn::Set(d, group));
            for (std::size_t v = 0; v < vectors; ++v) {
                const auto w = hn::Load(bytes, weights + i * fuzzy_panel + v * lanes * fuzzy_group);
                sums[v] = hn::Add(sums[v], hn::SumsOf8(hn::Min(w, x)));
            }
        }
        // Each lane becomes an overlap_bound, and those that pass are packed together.
        for (std::size_t v = 0; v < vectors; ++v) {
            static_assert(std::endian::native == std::endian::little);
            const auto passes =
                hn::Gt(hn::BitCast(signed_d, sums[v]), hn::Set(signed_d, least - 1));
            const auto both = hn::Or(hn::ShiftLeft<32>(sums[v]),
                                     hn::Add(hn::Iota(d, 0), hn::Set(d, first + v * lanes)));
            HWY_ALIGN std::uint64_t packed[lanes];
            hn::Store(hn::Compress(both, hn::RebindMask(d, passes)), d, packed);
            std::memcpy(passed + count, packed, sizeof packed);
            count += hn::CountTrue(signed_d, passes);
        }
    }
    return count;
}

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::algorithms {

HWY_EXPORT(complement);
HWY_EXPORT(ceiling_bytes);
HWY_EXPORT(sum_lesser);
HWY_EXPORT(move_weights);
HWY_EXPORT(screen);

void complement_code(double* row, std::size_t features, double full_scale)
{
    HWY_DYNAMIC_DISPATCH(complement)(row, features, full_scale);
}

void round_up_to_bytes(std::span<const double> row, std::uint8_t* bytes)
{
    HWY_DYNAMIC_DISPATCH(ceiling_bytes)(row, bytes);
}

double overlap(std::span<const double> row, const double* other)
{
    return HWY_DYNAMIC_DISPATCH(sum_lesser)(row, other);
}

void fuzzy_learn(std::span<const double> input, double rate, double* weights)
{
    HWY_DYNAMIC_DISPATCH(move_weights)(input, rate, weights);
}

std::size_t screen_overlaps(const std::uint8_t* panels,
                            std::size_t categories,
                            std::span<const std::uint8_t> input,
                            std::int64_t least,
                            overlap_bound* passed)
{
    return HWY_DYNAMIC_DISPATCH(screen)(panels, categories, input, least, passed);
}

} // namespace gr::neurojscc::algorithms
#endif

// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/search_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "radio/search_kernels.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::radio::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using tag = hn::CappedTag<float, search_multiple>;
constexpr std::size_t width = hn::MaxLanes(tag{});

struct complex_vector {
    hn::Vec<tag> real, imag;
};

HWY_INLINE complex_vector load(split_samples from)
{
    return {hn::LoadU(tag{}, from.real), hn::LoadU(tag{}, from.imag)};
}

HWY_INLINE void store(complex_vector z, split_samples to)
{
    hn::Store(z.real, tag{}, to.real);
    hn::Store(z.imag, tag{}, to.imag);
}

// a + turn b
HWY_INLINE complex_vector turn_and_add(complex_vector a, complex_vector b, sample turn)
{
    const auto cosine = hn::Set(tag{}, turn.real()), sine = hn::Set(tag{}, turn.imag());
    return {hn::NegMulAdd(sine, b.imag, hn::MulAdd(cosine, b.real, a.real)),
            hn::MulAdd(sine, b.real, hn::MulAdd(cosine, b.imag, a.imag))};
}

HWY_INLINE hn::Vec<tag> power_of(complex_vector z)
{
    return hn::MulAdd(z.real, z.real, hn::Mul(z.imag, z.imag));
}

void split(const sample* in, std::size_t count, split_samples out)
{
    for (std::size_t n = 0; n < count; n += width) {
        complex_vector z;
        hn::LoadInterleaved2(tag{}, reinterpret_cast<const float*>(in + n), z.real, z.imag);
        store(z, out + n);
    }
}

void correlate_taps(split_samples in,
                    std::span<const float> taps,
                    std::size_t count,
                    split_samples out)
{
    for (std::size_t n = 0; n < count; n += width) {
        complex_vector sum{hn::Zero(tag{}), hn::Zero(tag{})};
        for (std::size_t k = 0; k < taps.size(); ++k) {
            const auto z = load(in + (n + k));
            const auto tap = hn::Set(tag{}, taps[k]);
            sum = {hn::MulAdd(z.real, tap, sum.real), hn::MulAdd(z.imag, tap, sum.imag)};
        }
        store(sum, out + n);
    }
}

void butterfly(split_samples a,
               split_samples b,
               sample turn,
               std::size_t count,
               split_samples sum,
               split_samples difference)
{
    const auto two = hn::Set(tag{}, 2);
    for (std::size_t n = 0; n < count; n += width) {
        const auto first = load(a + n), both = turn_and_add(first, load(b + n), turn);
        store(both, sum + n);
        store({hn::MulSub(two, first.real, both.real), hn::MulSub(two, first.imag, both.imag)},
              difference + n);
    }
}

void keep_strongest(split_samples a,
                    split_samples b,
                    std::size_t reach,
                    const closing_branches& turns,
                    std::span<float> power)
{
    const closing_branches branches = turns; // which the stores below cannot change
    for (std::size_t n = 0; n < power.size(); n += width) {
        auto strongest = hn::Load(tag{}, &power[n]);
        const auto a0 = load(a + n), b0 = load(b + (n + reach));
        const auto a1 = load(a + (n + 2 * reach)), b1 = load(b + (n + 3 * reach));
        const auto a2 = load(a + (n + 4 * reach)), b2 = load(b + (n + 5 * reach));
        const auto a3 = load(a + (n + 6 * reach)), b3 = load(b + (n + 7 * reach));
        for (const auto& [first, second, last] : branches) {
            const auto early =
                turn_and_add(turn_and_add(a0, b0, first), turn_and_add(a1, b1, -first), second);
            const auto late =
                turn_and_add(turn_and_add(a2, b2, first), turn_and_add(a3, b3, -first), -second);
            for (const sample turn : last)
                strongest = hn::Max(strongest, power_of(turn_and_add(early, late, turn)));
        }
        hn::Store(strongest, tag{}, &power[n]);
    }
}

// By doubling. A running sum would be cheaper, but would not forget a strong burst exactly.
void comb_energy(split_samples in, std::size_t stride, std::size_t terms, std::span<float> energy)
{
    const tag d;
    float* sums = energy.data();
    for (std::size_t n = 0; n < energy.size(); n += width)
        hn::Store(power_of(load(in + n)), d, sums + n);
    for (std::size_t reach = stride; reach < terms * stride; reach *= 2)
        for (std::size_t n = 0; n + 2 * reach - stride < energy.size(); n += width)
            hn::Store(hn::Add(hn::Load(d, sums + n), hn::LoadU(d, sums + n + reach)), d, sums + n);
}

std::optional<std::size_t>
strongest_above(std::span<const float> power, const float* energy, float ratio)
{
    const tag d;
    std::optional<std::size_t> best;
    for (std::size_t first = 0; first < power.size(); first += width) {
        const auto limit = hn::Mul(hn::Load(d, energy + first), hn::Set(d, ratio));
        if (hn::AllFalse(d, hn::Gt(hn::Load(d, &power[first]), limit)))
            continue;
        for (std::size_t n = first; n < first + width; ++n)
            if (power[n] > ratio * energy[n] && (!best || power[n] > power[*best]))
                best = n;
    }
    return best;
}

} // namespace gr::neurojscc::radio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::radio {

HWY_EXPORT(split);
HWY_EXPORT(correlate_taps);
HWY_EXPORT(butterfly);
HWY_EXPORT(keep_strongest);
HWY_EXPORT(comb_energy);
HWY_EXPORT(strongest_above);

void split(const sample* in, std::size_t count, split_samples out)
{
    HWY_DYNAMIC_DISPATCH(split)(in, count, out);
}

void correlate_taps(split_samples in,
                    std::span<const float> taps,
                    std::size_t count,
                    split_samples out)
{
    HWY_DYNAMIC_DISPATCH(correlate_taps)(in, taps, count, out);
}

void butterfly(split_samples a,
               split_samples b,
               sample turn,
               std::size_t count,
               split_samples sum,
               split_samples difference)
{
    HWY_DYNAMIC_DISPATCH(butterfly)(a, b, turn, count, sum, difference);
}

void keep_strongest(split_samples a,
                    split_samples b,
                    std::size_t reach,
                    const closing_branches& turns,
                    std::span<float> power)
{
    HWY_DYNAMIC_DISPATCH(keep_strongest)(a, b, reach, turns, power);
}

void comb_energy(split_samples in, std::size_t stride, std::size_t terms, std::span<float> energy)
{
    HWY_DYNAMIC_DISPATCH(comb_energy)(in, stride, terms, energy);
}

std::optional<std::size_t>
strongest_above(std::span<const float> power, const float* energy, float ratio)
{
    return HWY_DYNAMIC_DISPATCH(strongest_above)(power, energy, ratio);
}

} // namespace gr::neurojscc::radio
#endif

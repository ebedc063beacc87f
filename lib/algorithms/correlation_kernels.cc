// SPDX-License-Identifier: GPL-3.0-or-later
#include "correlation_kernels.h"

#include "coding.h"

#include <gnuradio/neurojscc/core/aligned.h>

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/correlation_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {

// Products of centred bytes that 32 bits can hold the sum of.
constexpr std::size_t safe_terms = 32768;

template <class Byte>
sample_totals centre_bytes(items values, bool subtract_mean, std::int16_t* HWY_RESTRICT samples)
{
    const auto* HWY_RESTRICT bytes = static_cast<const Byte*>(values.data);
    double total = 0;
    for (std::size_t first = 0; subtract_mean && first < values.size; first += safe_terms) {
        std::int32_t sum = 0;
        for (std::size_t i = first; i < std::min(values.size, first + safe_terms); ++i)
            sum += bytes[i];
        total += sum;
    }
    const auto mean =
        static_cast<std::int16_t>(std::rint(total / static_cast<double>(values.size)));
    sample_totals totals;
    for (std::size_t first = 0; first < values.size; first += safe_terms) {
        std::int32_t energy = 0;
        std::uint16_t nonzero = 0;
        for (std::size_t i = first; i < std::min(values.size, first + safe_terms); ++i) {
            const auto sample = static_cast<std::int16_t>(bytes[i] - mean);
            samples[i] = sample;
            energy += sample * sample;
            nonzero += sample != 0;
        }
        totals = {totals.energy + energy, totals.nonzero + nonzero};
    }
    return totals;
}

sample_totals byte_samples(items values, bool subtract_mean, std::int16_t* samples)
{
    return is_signed(values.type) ? centre_bytes<std::int8_t>(values, subtract_mean, samples)
                                  : centre_bytes<std::uint8_t>(values, subtract_mean, samples);
}

using reals = hn::ScalableTag<double>;

// The sum of term(place) over the vectors of some padded samples, in chains that run side by side.
template <class Term>
HWY_INLINE double sum_over(double* samples, std::size_t count, const Term& term)
{
    const reals d;
    hn::Vec<reals> sums[] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
    for (const double* end = samples + count; samples < end;)
#pragma GCC unroll 4
        for (auto& sum : sums) {
            sum = hn::Add(sum, term(samples));
            samples += hn::Lanes(d);
        }
    return hn::GetLane(
        hn::SumOfLanes(d, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3]))));
}

sample_totals real_samples(items values, bool subtract_mean, double* samples)
{
    const reals d;
    const auto valid = [d](const double* place) HWY_ATTR {
        const auto value = hn::Load(d, place);
        return hn::IfThenElseZero(hn::Le(hn::Abs(value), hn::Set(d, max_feature)), value);
    };
    to_doubles(values, samples);
    const std::size_t padded = round_up(values.size, sample_multiple);
    const double total = subtract_mean ? sum_over(samples, padded, valid) : 0;
    const double exact_mean = total / static_cast<double>(values.size);
    const double mean = is_float(values.type) ? exact_mean : std::rint(exact_mean);
    std::fill(samples + values.size, samples + padded, mean);
    std::size_t nonzero = 0;
    const double energy = sum_over(samples, padded, [&](double* place) HWY_ATTR {
        const auto centred = hn::Sub(valid(place), hn::Set(d, mean));
        hn::Store(centred, d, place);
        nonzero += hn::CountTrue(d, hn::Ne(centred, hn::Zero(d)));
        return hn::Mul(centred, centred);
    });
    return {energy, nonzero};
}

template <class Sample>
using sum_tag =
    hn::ScalableTag<std::conditional_t<std::is_integral_v<Sample>, std::int32_t, double>>;

template <class Sample, class Sum, class Vector>
HWY_INLINE Sum add_products(Sum sum, Vector f, Vector g)
{
    if constexpr (std::is_integral_v<Sample>) {
        auto other = hn::Zero(sum_tag<Sample>{});
        const auto most = hn::ReorderWidenMulAccumulate(sum_tag<Sample>{}, f, g, sum, other);
        return hn::RearrangeToOddPlusEven(most, other);
    } else {
        return hn::MulAdd(f, g, sum);
    }
}

// As many copies of f as the registers have room for.
constexpr std::ptrdiff_t copies = has_32_registers ? most_copies : 2;

// Dot products of the copies of f with g at each shift along one axis.
template <class Sample>
struct sweep {
    const Sample* f;
    const Sample* g;
    std::ptrdiff_t length;     // with the padding
    std::ptrdiff_t copy_pitch; // samples from one copy to the next
    std::ptrdiff_t lowest;     // the offset of g at the first shift
    std::ptrdiff_t stride;     // samples of g a shift
    std::span<double> out;     // [shift * out_stride + copy], as far as it goes
    std::size_t out_stride;
    std::size_t wanted_copies;
};

template <class Sample>
void add_dots(const sweep<Sample>& job,
              const Sample* g,
              std::ptrdiff_t begin,
              std::ptrdiff_t end,
              std::span<double> out)
{
    const hn::ScalableTag<Sample> d;
    const sum_tag<Sample> wide;
    constexpr std::ptrdiff_t count = shifts_together * copies;
    hn::Vec<decltype(wide)> sums[count];
#pragma GCC unroll 18
    for (auto& sum : sums)
        sum = hn::Zero(wide);
    for (std::ptrdiff_t m = begin; m < end; m += hn::Lanes(d)) {
#pragma GCC unroll 6
        for (std::ptrdiff_t i = 0; i < count; i += copies) {
            auto samples = hn::LoadU(d, g + i / copies * job.stride + m);
#if HWY_ARCH_X86
            asm("" : "+v"(samples.raw)); // or GCC loads them again for each copy, at half the speed
#endif
#pragma GCC unroll 3
            for (std::ptrdiff_t j = 0; j < copies; ++j)
                sums[i + j] = add_products<Sample>(
                    sums[i + j], hn::LoadU(d, job.f + j * job.copy_pitch + m), samples);
        }
    }
#pragma GCC unroll 18
    for (std::size_t i = 0; i < count; ++i)
        if (const std::size_t place = i / copies * job.out_stride + i % copies;
            place < out.size() && i % copies < job.wanted_copies)
            out[place] += hn::GetLane(hn::SumOfLanes(wide, sums[i]));
}

// Leaves out the samples of f that meet only zeros.
template <class Sample>
void run_sweep(const sweep<Sample>& job)
{
    constexpr std::ptrdiff_t together = shifts_together, multiple = sample_multiple,
                             most = safe_terms;
    std::ptrdiff_t offset = job.lowest;
    for (std::size_t place = 0; place < job.out.size(); place += together * job.out_stride) {
        const auto begin = std::max<std::ptrdiff_t>(0, (1 - together) * job.stride - offset);
        const auto end = std::min(job.length, job.length - offset);
        for (std::ptrdiff_t first = begin / multiple * multiple; first < end; first += most)
            add_dots(job, job.g + offset, first, std::min(end, first + most),
                     job.out.subspan(place));
        offset += together * job.stride;
    }
}

// Moves f to the right within its rows, letting in zeros.
template <class Sample>
void shift_rows(const correlation_job<Sample>& job, std::ptrdiff_t right, Sample* shifted)
{
    const hn::ScalableTag<Sample> d;
    const auto before = hn::Set(d, static_cast<Sample>(right - 1));
    const auto after =
        hn::Set(d, static_cast<Sample>(job.size.columns) + static_cast<Sample>(right));
    const Sample *columns = job.columns, *f = job.f - right;
    for (std::size_t m = 0, end = round_up(job.size.area(), sample_multiple); m < end;
         m += hn::Lanes(d)) {
        const auto column = hn::Load(d, columns + m);
        hn::Store(hn::IfThenElseZero(hn::And(hn::Gt(column, before), hn::Lt(column, after)),
                                     hn::LoadU(d, f + m)),
                  d, shifted + m);
    }
}

// Once f is shifted sideways, each vertical shift is one dot product over the whole image.
template <class Sample>
void correlate_pair(const correlation_job<Sample>& job, double* surface)
{
    const auto length = static_cast<std::ptrdiff_t>(round_up(job.size.area(), sample_multiple));
    const auto columns = static_cast<std::ptrdiff_t>(job.size.columns);
    const auto down = static_cast<std::ptrdiff_t>(job.max_shift.rows);
    const auto right = static_cast<std::ptrdiff_t>(job.max_shift.columns), width = 2 * right + 1;
    const std::span out(surface, (2 * down + 1) * width);
    std::ranges::fill(out, 0);
    if (job.size.rows == 1) // the copies are f itself, a sample later each
        return run_sweep<Sample>(
            {job.f, job.g, length + copies - 1, -1, -right, copies, out, copies, copies});
    for (std::ptrdiff_t x = 0; x < width; x += copies) {
        const std::ptrdiff_t count = std::min(copies, width - x);
        for (std::ptrdiff_t i = 0; i < count; ++i)
            shift_rows(job, x + i - right, job.shifted + i * length);
        run_sweep<Sample>({job.shifted, job.g, length, length, -down * columns, columns,
                           out.subspan(x), static_cast<std::size_t>(width),
                           static_cast<std::size_t>(count)});
    }
}

void correlate_bytes(const correlation_job<std::int16_t>& job, double* surface)
{
    correlate_pair(job, surface);
}

void correlate_reals(const correlation_job<double>& job, double* surface)
{
    correlate_pair(job, surface);
}

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::algorithms {

HWY_EXPORT(byte_samples);
HWY_EXPORT(real_samples);
HWY_EXPORT(correlate_bytes);
HWY_EXPORT(correlate_reals);

sample_totals to_samples(items values, bool subtract_mean, std::int16_t* samples)
{
    return HWY_DYNAMIC_DISPATCH(byte_samples)(values, subtract_mean, samples);
}

sample_totals to_samples(items values, bool subtract_mean, double* samples)
{
    return HWY_DYNAMIC_DISPATCH(real_samples)(values, subtract_mean, samples);
}

void correlate_samples(const correlation_job<std::int16_t>& job, double* surface)
{
    HWY_DYNAMIC_DISPATCH(correlate_bytes)(job, surface);
}

void correlate_samples(const correlation_job<double>& job, double* surface)
{
    HWY_DYNAMIC_DISPATCH(correlate_reals)(job, surface);
}

} // namespace gr::neurojscc::algorithms
#endif

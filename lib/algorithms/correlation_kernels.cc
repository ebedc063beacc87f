// SPDX-License-Identifier: GPL-3.0-or-later
#include "correlation_kernels.h"

#include "coding.h"

#include <gnuradio/neurojscc/core/aligned.h>

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/correlation_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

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

sample_totals real_samples(items values, bool subtract_mean, double* samples)
{
    const hn::ScalableTag<double> d;
    to_doubles(values, samples);
    auto sum = hn::Zero(d);
    for (std::size_t i = 0; i < values.size; i += hn::Lanes(d)) {
        const auto value = hn::Load(d, samples + i);
        const auto valid =
            hn::IfThenElseZero(hn::Le(hn::Abs(value), hn::Set(d, max_feature)), value);
        hn::Store(valid, d, samples + i);
        sum = hn::Add(sum, valid);
    }
    const double total = subtract_mean ? hn::GetLane(hn::SumOfLanes(d, sum)) : 0;
    const double exact_mean = total / static_cast<double>(values.size);
    const auto mean = hn::Set(d, is_float(values.type) ? exact_mean : std::rint(exact_mean));
    auto energy = hn::Zero(d);
    std::size_t nonzero = 0;
    for (std::size_t i = 0; i < values.size; i += hn::Lanes(d)) {
        const auto centred =
            hn::IfThenElseZero(hn::FirstN(d, std::min(values.size - i, hn::Lanes(d))),
                               hn::Sub(hn::Load(d, samples + i), mean));
        hn::Store(centred, d, samples + i);
        energy = hn::MulAdd(centred, centred, energy);
        nonzero += hn::CountTrue(d, hn::Ne(centred, hn::Zero(d)));
    }
    return {hn::GetLane(hn::SumOfLanes(d, energy)), nonzero};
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

// Dot products of a few copies of f, `length` apart, with g at each shift along one axis.
template <class Sample>
struct sweep {
    const Sample* f;
    const Sample* g;
    std::ptrdiff_t length; // with the padding
    std::ptrdiff_t stride; // samples of g a shift
    std::ptrdiff_t max_shift;
    double* out; // [shift * out_stride + copy], from the lowest shift
    std::ptrdiff_t out_stride;
    std::size_t copies;
};

template <std::size_t Copies, class Sample>
void add_dots(const sweep<Sample>& job,
              std::ptrdiff_t shift,
              std::ptrdiff_t begin,
              std::ptrdiff_t end)
{
    const hn::ScalableTag<Sample> d;
    const sum_tag<Sample> wide;
    const Sample* g = job.g + shift * job.stride;
    hn::Vec<decltype(wide)> sums[shifts_together * Copies];
#pragma GCC unroll 18
    for (auto& sum : sums)
        sum = hn::Zero(wide);
    for (std::ptrdiff_t m = begin; m < end; m += hn::Lanes(d))
#pragma GCC unroll 18
        for (std::size_t i = 0; i < shifts_together * Copies; ++i)
            sums[i] =
                add_products<Sample>(sums[i], hn::Load(d, job.f + i % Copies * job.length + m),
                                     hn::LoadU(d, g + i / Copies * job.stride + m));
    double* out = job.out + (shift + job.max_shift) * job.out_stride;
    const auto shifts = static_cast<std::size_t>(job.max_shift + 1 - shift);
#pragma GCC unroll 18
    for (std::size_t i = 0; i < shifts_together * Copies; ++i)
        if (i / Copies < shifts && i % Copies < job.copies)
            out[i / Copies * job.out_stride + i % Copies] +=
                hn::GetLane(hn::SumOfLanes(wide, sums[i]));
}

// Leaves out the samples of f that meet only zeros.
template <std::size_t Copies, class Sample>
void run_sweep(const sweep<Sample>& job)
{
    constexpr std::ptrdiff_t together = shifts_together, multiple = sample_multiple,
                             most = safe_terms;
    for (std::ptrdiff_t shift = -job.max_shift; shift <= job.max_shift; shift += together) {
        const auto begin = std::max<std::ptrdiff_t>(0, (1 - together - shift) * job.stride);
        const auto end = std::min(job.length, job.length - shift * job.stride);
        for (std::ptrdiff_t first = begin / multiple * multiple; first < end; first += most)
            add_dots<Copies>(job, shift, first, std::min(end, first + most));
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
    // As many as the registers hold.
    constexpr std::ptrdiff_t copies = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3 ? most_copies : 2;
    const auto length = static_cast<std::ptrdiff_t>(round_up(job.size.area(), sample_multiple));
    const auto columns = static_cast<std::ptrdiff_t>(job.size.columns);
    const auto down = static_cast<std::ptrdiff_t>(job.max_shift.rows);
    const auto right = static_cast<std::ptrdiff_t>(job.max_shift.columns), width = 2 * right + 1;
    std::fill_n(surface, (2 * down + 1) * width, 0);
    if (job.size.rows == 1)
        return run_sweep<1, Sample>({job.f, job.g, length, 1, right, surface, 1, 1});
    for (std::ptrdiff_t x = 0; x < width; x += copies) {
        const std::ptrdiff_t count = std::min(copies, width - x);
        for (std::ptrdiff_t i = 0; i < count; ++i)
            shift_rows(job, x + i - right, job.shifted + i * length);
        run_sweep<copies, Sample>({job.shifted, job.g, length, columns, down, surface + x, width,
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

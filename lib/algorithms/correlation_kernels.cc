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

// Adds the dot product of f with g + i * stride to out[i * out_stride], for i below `count`.
template <class Sample>
void add_dots(std::span<const Sample> f,
              const Sample* g,
              std::size_t stride,
              std::size_t count,
              double* out,
              std::size_t out_stride)
{
    const hn::ScalableTag<Sample> d;
    const sum_tag<Sample> wide;
    for (std::size_t first = 0; first < count; first += shifts_together) {
        hn::Vec<decltype(wide)> sums[shifts_together];
        for (auto& sum : sums)
            sum = hn::Zero(wide);
        for (std::size_t m = 0; m < f.size(); m += hn::Lanes(d))
#pragma GCC unroll 6
            for (std::size_t i = 0; i < shifts_together; ++i)
                sums[i] = add_products<Sample>(sums[i], hn::Load(d, &f[m]),
                                               hn::LoadU(d, g + (first + i) * stride + m));
#pragma GCC unroll 6
        for (std::size_t i = 0; i < shifts_together; ++i)
            if (first + i < count)
                out[(first + i) * out_stride] += hn::GetLane(hn::SumOfLanes(wide, sums[i]));
    }
}

template <class Sample>
void correlate_along(const correlation_job<Sample>& job,
                     const Sample* f,
                     std::size_t stride,
                     std::size_t max_shift,
                     double* out,
                     std::size_t out_stride)
{
    const std::size_t length = round_up(job.size.area(), sample_multiple);
    for (std::size_t first = 0; first < length; first += safe_terms)
        add_dots<Sample>({f + first, std::min(safe_terms, length - first)},
                         job.g + first - max_shift * stride, stride, 2 * max_shift + 1, out,
                         out_stride);
}

// Moves f to the right within its rows, letting in zeros.
template <class Sample>
void shift_rows(const correlation_job<Sample>& job, std::ptrdiff_t right)
{
    const hn::ScalableTag<Sample> d;
    const auto before = hn::Set(d, static_cast<Sample>(right - 1));
    const auto after =
        hn::Set(d, static_cast<Sample>(job.size.columns) + static_cast<Sample>(right));
    const Sample *columns = job.columns, *f = job.f - right;
    Sample* shifted = job.shifted;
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
    const std::size_t width = 2 * job.max_shift.columns + 1;
    std::fill_n(surface, (2 * job.max_shift.rows + 1) * width, 0);
    if (job.size.rows == 1)
        return correlate_along(job, job.f, 1, job.max_shift.columns, surface, 1);
    for (std::size_t x = 0; x < width; ++x) {
        shift_rows(job, static_cast<std::ptrdiff_t>(x - job.max_shift.columns));
        correlate_along<Sample>(job, job.shifted, job.size.columns, job.max_shift.rows, surface + x,
                                width);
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

// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/sample_kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "radio/sample_kernels.cc"
#include <hwy/foreach_target.h>

#include "core/random-inl.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::radio::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using tag = hn::CappedTag<float, 2 * filter_multiple>;
using vector = hn::Vec<tag>;
constexpr std::size_t width = hn::MaxLanes(tag{}); // floats

HWY_INLINE const float* parts(const sample* samples)
{
    return reinterpret_cast<const float*>(samples);
}

// Calls update(floats, index of the first) for each group of `Vectors` vectors. A last, partial
// group goes through the same code in a copy.
template <std::size_t Vectors, class Update>
HWY_INLINE void for_each_group(std::span<sample> samples, const Update& update)
{
    constexpr std::size_t group = Vectors * width;
    auto* floats = reinterpret_cast<float*>(samples.data());
    const std::size_t count = 2 * samples.size();
    std::size_t i = 0;
    for (; i + group <= count; i += group)
        update(floats + i, i);
    if (i < count) {
        std::array<float, group> copy{};
        std::copy(floats + i, floats + count, copy.begin());
        update(copy.data(), i);
        std::copy_n(copy.begin(), count - i, floats + i);
    }
}

// a + j b, for complex numbers held as pairs of lanes.
HWY_INLINE vector plus_j_times(vector a, vector b)
{
    const tag d;
    return hn::MulAdd(hn::Reverse2(d, b), hn::OddEven(hn::Set(d, 1), hn::Set(d, -1)), a);
}

void copy_finite(std::span<const sample> in, sample* out)
{
    constexpr float largest = 1e9f;
    const tag d;
    const float* from = parts(in.data());
    auto* to = reinterpret_cast<float*>(out);
    std::size_t i = 0;
    for (; i + width <= 2 * in.size(); i += width) {
        const auto x = hn::LoadU(d, from + i);
        hn::StoreU(hn::IfThenElseZero(hn::Lt(hn::Abs(x), hn::Set(d, largest)), x), d, to + i);
    }
    for (; i < 2 * in.size(); ++i)
        to[i] = std::abs(from[i]) < largest ? from[i] : 0;
}

void add_echoes(const sample* in, std::span<const echo> echoes, std::span<sample> out)
{
    constexpr std::size_t vectors = 4;
    for_each_group<vectors>(out, [&](float* group, std::size_t first) HWY_ATTR {
        const tag d;
        vector by_real[vectors], by_imag[vectors];
        for (std::size_t v = 0; v < vectors; ++v)
            by_real[v] = by_imag[v] = hn::Zero(d);
        for (const auto& path : echoes)
            for (std::size_t v = 0; v < vectors; ++v) {
                const auto x = hn::LoadU(d, parts(in - path.delay) + first + v * width);
                by_real[v] = hn::MulAdd(x, hn::Set(d, path.gain.real()), by_real[v]);
                by_imag[v] = hn::MulAdd(x, hn::Set(d, path.gain.imag()), by_imag[v]);
            }
        for (std::size_t v = 0; v < vectors; ++v)
            hn::StoreU(plus_j_times(by_real[v], by_imag[v]), d, group + v * width);
    });
}

void rotate(std::span<sample> samples, const sample* phasors)
{
    for_each_group<1>(samples, [&](float* group, std::size_t first) HWY_ATTR {
        const tag d;
        const auto x = hn::LoadU(d, group), turn = hn::LoadU(d, parts(phasors) + first);
        hn::StoreU(plus_j_times(hn::Mul(x, hn::DupEven(turn)), hn::Mul(x, hn::DupOdd(turn))), d,
                   group);
    });
}

template <class... Floats>
HWY_INLINE vector polynomial(vector x, float constant, Floats... higher)
{
    if constexpr (sizeof...(higher) == 0)
        return hn::Set(tag{}, constant);
    else
        return hn::MulAdd(polynomial(x, higher...), x, hn::Set(tag{}, constant));
}

// -2 ln(u) for u in (0, 1], from its exponent and the series of atanh.
HWY_INLINE vector rayleigh_square(vector u)
{
    const tag d;
    const hn::RebindToSigned<tag> integers;
    const auto bits = hn::BitCast(integers, u);
    const auto root_half = hn::BitCast(integers, hn::Set(d, std::numbers::sqrt2_v<float> / 2));
    const auto exponent = hn::ShiftRight<23>(hn::Sub(bits, root_half));
    const auto near_one = hn::BitCast(d, hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
    const auto s = hn::Div(hn::Sub(near_one, hn::Set(d, 1)), hn::Add(near_one, hn::Set(d, 1)));
    const auto series = hn::Mul(s, polynomial(hn::Mul(s, s), -4, -4.0f / 3, -4.0f / 5));
    return hn::MulAdd(hn::ConvertTo(d, exponent), hn::Set(d, -2 * std::numbers::ln2_v<float>),
                      series);
}

// Box and Muller's method. The angle covers half a turn and the radius takes a random sign.
void add_noise(random_key key, std::uint32_t first, float sigma, std::span<sample> samples)
{
    const auto radius_key = key.at(0), angle_key = key.at(1);
    for_each_group<2>(samples, [&](float* group, std::size_t offset) HWY_ATTR {
        using neurojscc::HWY_NAMESPACE::random_bits;
        const tag d;
        const hn::RebindToUnsigned<tag> words;
        const hn::RebindToSigned<tag> integers;
        const auto index = static_cast<std::uint32_t>(first + offset / 2);
        const auto bits = random_bits(words, radius_key, index);
        const auto u = hn::MulAdd(hn::ConvertTo(d, hn::BitCast(integers, hn::ShiftRight<1>(bits))),
                                  hn::Set(d, 0x1p-31f), hn::Set(d, 0x1p-32f));
        const auto scale = hn::Xor(hn::Set(d, sigma), hn::BitCast(d, hn::ShiftLeft<31>(bits)));
        const auto radius = hn::Mul(hn::Sqrt(rayleigh_square(u)), scale);

        const auto turn = hn::BitCast(integers, random_bits(words, angle_key, index));
        const auto angle =
            hn::Mul(hn::ConvertTo(d, turn), hn::Set(d, std::numbers::pi_v<float> * 0x1p-32f));
        const auto square = hn::Mul(angle, angle);
        const auto cosine = polynomial(square, 1, -1.0f / 2, 1.0f / 24, -1.0f / 720, 1.0f / 40320);
        const auto sinc = polynomial(square, 1, -1.0f / 6, 1.0f / 120, -1.0f / 5040, 1.0f / 362880);

        vector real, imag;
        hn::LoadInterleaved2(d, group, real, imag);
        hn::StoreInterleaved2(hn::MulAdd(radius, cosine, real),
                              hn::MulAdd(hn::Mul(radius, angle), sinc, imag), d, group);
    });
}

void quantise(float step, float levels, std::span<sample> samples)
{
    for_each_group<1>(samples, [=](float* group, std::size_t /*first*/) HWY_ATTR {
        const tag d;
        const auto level = hn::Round(hn::Mul(hn::LoadU(d, group), hn::Set(d, 1 / step)));
        const auto clipped = hn::Min(hn::Max(level, hn::Set(d, -levels)), hn::Set(d, levels - 1));
        hn::StoreU(hn::Mul(clipped, hn::Set(d, step)), d, group);
    });
}

void shape_slots(std::span<const sample> values, std::span<const float> pulse, sample* out)
{
    const tag d;
    const hn::Repartition<double, tag> pairs;
    const std::size_t sps = pulse.size();
    std::size_t n = 0;
    for (; n + width / 2 <= sps; n += width / 2) {
        std::array<float, width> doubled;
        for (std::size_t i = 0; i < width; ++i)
            doubled[i] = pulse[n + i / 2];
        const auto taps = hn::LoadU(d, doubled.data());
        for (std::size_t slot = 0; slot < values.size(); ++slot) {
            const auto value = hn::BitCast(d, hn::Set(pairs, std::bit_cast<double>(values[slot])));
            hn::StoreU(hn::Mul(value, taps), d, reinterpret_cast<float*>(out + slot * sps + n));
        }
    }
    for (; n < sps; ++n)
        for (std::size_t slot = 0; slot < values.size(); ++slot)
            out[slot * sps + n] = values[slot] * pulse[n];
}

// Lane i of the result is the sum of the lanes of rows[i], once Count is the width.
template <std::size_t Count>
HWY_INLINE vector sum_rows(const vector* rows)
{
    if constexpr (Count == 1) {
        return rows[0];
    } else {
        const auto low = sum_rows<Count / 2>(rows), high = sum_rows<Count / 2>(rows + Count / 2);
        return hn::Add(hn::ConcatEven(tag{}, high, low), hn::ConcatOdd(tag{}, high, low));
    }
}

// `width` outputs at once, of which those after `last` repeat it.
HWY_INLINE vector project_group(const sample* in,
                                std::size_t stride,
                                std::span<const sample> filter,
                                std::size_t last)
{
    const tag d;
    vector rows[width];
    for (auto& row : rows)
        row = hn::Zero(d);
    for (std::size_t n = 0; n < 2 * filter.size(); n += width) {
        const auto taps = hn::LoadU(d, parts(filter.data()) + n);
        for (std::size_t i = 0; i < width; ++i)
            rows[i] =
                hn::MulAdd(hn::LoadU(d, parts(in + std::min(i, last) * stride) + n), taps, rows[i]);
    }
    return sum_rows<width>(rows);
}

void project(const sample* in,
             std::size_t stride,
             std::span<const sample> filter,
             std::span<float> out)
{
    std::size_t i = 0;
    for (; i + width <= out.size(); i += width)
        hn::StoreU(project_group(in + i * stride, stride, filter, width), tag{}, &out[i]);
    if (const std::size_t left = out.size() - i) {
        std::array<float, width> sums;
        hn::StoreU(project_group(in + i * stride, stride, filter, left - 1), tag{}, sums.data());
        std::copy_n(sums.begin(), left, &out[i]);
    }
}

} // namespace gr::neurojscc::radio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::radio {

HWY_EXPORT(copy_finite);
HWY_EXPORT(add_echoes);
HWY_EXPORT(rotate);
HWY_EXPORT(add_noise);
HWY_EXPORT(quantise);
HWY_EXPORT(shape_slots);
HWY_EXPORT(project);

void copy_finite(std::span<const sample> in, sample* out)
{
    HWY_DYNAMIC_DISPATCH(copy_finite)(in, out);
}

void add_echoes(const sample* in, std::span<const echo> echoes, std::span<sample> out)
{
    HWY_DYNAMIC_DISPATCH(add_echoes)(in, echoes, out);
}

void rotate(std::span<sample> samples, const sample* phasors)
{
    HWY_DYNAMIC_DISPATCH(rotate)(samples, phasors);
}

void add_noise(random_key key, std::uint32_t first, float sigma, std::span<sample> samples)
{
    HWY_DYNAMIC_DISPATCH(add_noise)(key, first, sigma, samples);
}

void quantise(float step, float levels, std::span<sample> samples)
{
    HWY_DYNAMIC_DISPATCH(quantise)(step, levels, samples);
}

void shape_slots(std::span<const sample> values, std::span<const float> pulse, sample* out)
{
    HWY_DYNAMIC_DISPATCH(shape_slots)(values, pulse, out);
}

void project(const sample* in,
             std::size_t stride,
             std::span<const sample> filter,
             std::span<float> out)
{
    HWY_DYNAMIC_DISPATCH(project)(in, stride, filter, out);
}

} // namespace gr::neurojscc::radio
#endif

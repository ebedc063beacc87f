// SPDX-License-Identifier: GPL-3.0-or-later
#include "learn/elementwise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learn/elementwise.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::learn::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> floats;
constexpr std::size_t lanes = hn::MaxLanes(floats);

HWY_INLINE auto load(const float* at) { return hn::LoadU(floats, at); }
HWY_INLINE auto all(float value) { return hn::Set(floats, value); }

void slopes_kernel(std::span<const float> p, float* out)
{
    for (std::size_t i = 0; i < p.size(); i += lanes)
        hn::StoreU(hn::Mul(load(&p[i]), hn::Sub(all(1), load(&p[i]))), floats, out + i);
}

void multiply_kernel(std::span<float> values, const float* factors)
{
    for (std::size_t i = 0; i < values.size(); i += lanes)
        hn::StoreU(hn::Mul(load(&values[i]), load(factors + i)), floats, &values[i]);
}

float round_kernel(std::span<const float> row, std::int8_t* out)
{
    const hn::Rebind<std::int8_t, decltype(floats)> bytes;
    auto largest = all(1e-30f);
    for (std::size_t i = 0; i < row.size(); i += lanes)
        largest = hn::Max(largest, hn::Abs(load(&row[i])));
    const float unit = hn::GetLane(hn::MaxOfLanes(floats, largest)) / 127;
    for (std::size_t i = 0; i < row.size(); i += lanes)
        hn::StoreU(hn::DemoteTo(bytes, hn::NearestInt(hn::Mul(load(&row[i]), all(1 / unit)))),
                   bytes, out + i);
    return unit;
}

void multiply_add_kernel(std::span<float> sums, const float* a, const float* b, float gain)
{
    for (std::size_t i = 0; i < sums.size(); i += lanes) {
        const auto product = hn::IfThenElseZero(hn::FirstN(floats, sums.size() - i),
                                                hn::Mul(load(a + i), load(b + i)));
        hn::StoreU(hn::MulAdd(product, all(gain), load(&sums[i])), floats, &sums[i]);
    }
}

double squares_kernel(std::span<const float> values)
{
    auto sum = hn::Zero(floats);
    for (std::size_t i = 0; i < values.size(); i += lanes) {
        const auto value =
            hn::IfThenElseZero(hn::FirstN(floats, values.size() - i), load(&values[i]));
        sum = hn::MulAdd(value, value, sum);
    }
    return hn::GetLane(hn::SumOfLanes(floats, sum));
}

void adam_kernel(
    adam_step step, std::span<float> values, const float* gradients, float* means, float* squares)
{
    // These keep the moments of a silent input from decaying into slow denormal numbers.
    const auto least_gradient = all(1e-18f);
    const auto epsilon = all(1e-9f);
    for (std::size_t i = 0; i < values.size(); i += lanes) {
        const auto gradient =
            hn::MulAdd(load(gradients + i), all(step.gradient_scale), least_gradient);
        const auto squared = hn::Mul(gradient, gradient);
        const auto mean =
            hn::MulAdd(all(step.mean_decay), hn::Sub(load(means + i), gradient), gradient);
        const auto square =
            hn::MulAdd(all(step.square_decay), hn::Sub(load(squares + i), squared), squared);
        const auto change =
            hn::Div(hn::Mul(all(step.rate), mean), hn::Add(hn::Sqrt(square), epsilon));
        hn::StoreU(mean, floats, means + i);
        hn::StoreU(square, floats, squares + i);
        hn::StoreU(hn::MulSub(load(&values[i]), all(step.shrink), change), floats, &values[i]);
    }
}

} // namespace gr::neurojscc::learn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::learn {

HWY_EXPORT(slopes_kernel);
HWY_EXPORT(multiply_kernel);
HWY_EXPORT(round_kernel);
HWY_EXPORT(multiply_add_kernel);
HWY_EXPORT(squares_kernel);
HWY_EXPORT(adam_kernel);

void sigmoid_slopes(std::span<const float> p, float* out)
{
    HWY_DYNAMIC_DISPATCH(slopes_kernel)(p, out);
}

void multiply(std::span<float> values, const float* factors)
{
    HWY_DYNAMIC_DISPATCH(multiply_kernel)(values, factors);
}

float round_to_bytes(std::span<const float> row, std::int8_t* out)
{
    return HWY_DYNAMIC_DISPATCH(round_kernel)(row, out);
}

void multiply_add(std::span<float> sums, const float* a, const float* b, float gain)
{
    HWY_DYNAMIC_DISPATCH(multiply_add_kernel)(sums, a, b, gain);
}

double sum_of_squares(std::span<const float> values)
{
    return HWY_DYNAMIC_DISPATCH(squares_kernel)(values);
}

void apply_adam(const adam_step& step,
                std::span<float> values,
                const float* gradients,
                float* means,
                float* squares)
{
    HWY_DYNAMIC_DISPATCH(adam_kernel)(step, values, gradients, means, squares);
}

} // namespace gr::neurojscc::learn
#endif

// SPDX-License-Identifier: GPL-3.0-or-later
#include "learn/online_kernels.h"

#include <gnuradio/neurojscc/snn/network.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learn/online_kernels.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::learn::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

constexpr hn::ScalableTag<float> floats;
constexpr std::size_t lanes = hn::MaxLanes(floats);
using vector = hn::Vec<decltype(floats)>;

HWY_INLINE vector all(float value) { return hn::Set(floats, value); }
HWY_INLINE vector load(const float* at) { return hn::LoadU(floats, at); }
HWY_INLINE void store(vector value, float* at) { hn::StoreU(value, floats, at); }

// memory * old + (1 - memory) * fresh
HWY_INLINE vector blend(vector memory, vector old, vector fresh)
{
    return hn::Add(fresh, hn::Mul(memory, hn::Sub(old, fresh)));
}

// A vector's memories lie side by side, so that a row is one stream, and stay in registers while
// the steps pass by.
template <std::size_t Memories>
HWY_INLINE void update_with(rule_constants rule, lesson steps, parameter_row row)
{
    constexpr std::size_t group = snn::padded(1);
    const std::size_t count = row.values.size(), stride = snn::padded(count);
    const auto kappa = all(rule.kappa), kappa2 = all(rule.kappa2), alpha = all(rule.alpha);
    const auto kept = all(steps.starts_example ? 0 : 1), used = all(rule.has_baseline ? 1 : 0);
    // Keeps the averages of a silent input from decaying into slow denormal numbers.
    const auto least = all(1e-14f);
    for (std::size_t i = 0; i < count; i += lanes) {
        float* memory = row.memory + i / group * group * Memories + i % group;
        auto eligibility = hn::Mul(kept, load(memory));
        auto power = load(memory + group), weighted = load(memory + 2 * group);
        auto update = Memories > 3 ? hn::Mul(kept, load(memory + 3 * group)) : all(0);
        auto sum = all(0);
        for (std::size_t t = 0; t < steps.signals.size(); ++t) {
            const auto signal = all(steps.signals[t]);
            const auto score =
                hn::Mul(load(steps.errors + t * stride + i), all(row.trace[t] - row.mean));
            eligibility = blend(kappa, eligibility, hn::Add(score, least));
            const auto level = hn::Div(weighted, hn::Add(power, all(1e-36f)));
            const auto fresh = hn::Mul(hn::Sub(signal, hn::Mul(used, level)), eligibility);
            update = Memories > 3 ? blend(kappa2, update, fresh) : fresh;
            sum = hn::Add(sum, update);
            const auto square = hn::Mul(eligibility, eligibility);
            power = blend(alpha, power, square);
            weighted = blend(alpha, weighted, hn::Mul(signal, square));
        }
        store(eligibility, memory);
        store(power, memory + group);
        store(weighted, memory + 2 * group);
        if (Memories > 3)
            store(update, memory + 3 * group);
        const auto change =
            hn::IfThenElseZero(hn::FirstN(floats, count - i), hn::Mul(all(-rule.rate), sum));
        store(hn::Add(load(&row.values[i]), change), &row.values[i]);
        store(hn::Add(load(row.moved + i), hn::Mul(all(row.mean), change)), row.moved + i);
    }
}

} // namespace

void row_kernel(const rule_constants& rule, const lesson& steps, const parameter_row& row)
{
    if (parameter_row::memories(rule.kappa2) == 4)
        update_with<4>(rule, steps, row);
    else
        update_with<3>(rule, steps, row);
}

void shares_kernel(rule_constants rule,
                   float decay,
                   std::span<const float> advantages,
                   step_shares shares)
{
    for (std::size_t i = 0; i < advantages.size(); i += lanes) {
        const auto eligibility = hn::Mul(all(decay), load(shares.eligibility + i));
        const auto update = blend(all(rule.kappa2), load(shares.update + i),
                                  hn::Mul(load(&advantages[i]), eligibility));
        store(eligibility, shares.eligibility + i);
        store(update, shares.update + i);
        store(hn::Sub(load(shares.change + i), hn::Mul(all(rule.rate), update)), shares.change + i);
    }
}

} // namespace gr::neurojscc::learn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::learn {

HWY_EXPORT(row_kernel);
HWY_EXPORT(shares_kernel);

void update_row(const rule_constants& rule, const lesson& steps, const parameter_row& row)
{
    HWY_DYNAMIC_DISPATCH(row_kernel)(rule, steps, row);
}

void advance_shares(const rule_constants& rule,
                    float decay,
                    std::span<const float> advantages,
                    const step_shares& shares)
{
    HWY_DYNAMIC_DISPATCH(shares_kernel)(rule, decay, advantages, shares);
}

} // namespace gr::neurojscc::learn
#endif

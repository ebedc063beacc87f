// SPDX-License-Identifier: GPL-3.0-or-later
#include "lif_kernels.h"

#include "template_kernels.h"

#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/lif_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using reals = hn::ScalableTag<double>;

// The rounding of most_ticks steps acts like a relative change in the current of a thirtieth of
// this.
constexpr double doubt = 1e-9;
// Relatively this near the current that only just balances the leak, the time is not linear in it.
constexpr double near_balance = 1e-6;

// With retention r, a current I reaches the threshold at time log(1 + q) / -log(r), where
// q = balance / (I - balance) and balance = threshold (1 - r). With no leak, at threshold / I.
struct closed_form {
    double threshold;
    double balance;
    double per_log; // 1 / -log(r)
    double max_ticks;

    HWY_INLINE hn::Vec<reals> latency(hn::Vec<reals> current) const
    {
        const reals d;
        const auto excess = hn::Sub(current, hn::Set(d, balance));
        const auto margin = hn::Set(d, near_balance * balance);
        const auto rises = hn::Gt(excess, margin);
        const auto q = hn::IfThenElseZero(
            rises, hn::Div(hn::Set(d, balance > 0 ? balance : threshold), excess));
        const auto time = balance > 0 ? hn::Mul(hn::Log1p(d, q), hn::Set(d, per_log)) : q;
        const auto slack = hn::Mul(q, hn::Set(d, balance > 0 ? doubt * per_log : doubt));

        const auto clear = hn::And(rises, hn::Gt(hn::Abs(hn::Sub(time, hn::Round(time))), slack));
        const auto too_late = hn::Gt(time, hn::Add(hn::Set(d, max_ticks), slack));
        const auto never = hn::Or(too_late, hn::Le(excess, hn::Neg(margin)));
        return hn::IfThenElse(never, hn::Set(d, no_answer),
                              hn::IfThenElseZero(clear, hn::Ceil(time)));
    }
};

bool solve(const lif_circuit::config& settings,
           std::span<const double> sums,
           const double* bias,
           std::int32_t* latencies)
{
    const reals d;
    const hn::Rebind<std::int32_t, reals> narrow;
    const double retention = 1 - settings.leak;
    const closed_form form{settings.threshold, settings.threshold * (1 - retention),
                           -1 / std::log(retention), static_cast<double>(settings.max_ticks)};
    bool doubts = false;
    for (std::size_t i = 0; i < sums.size(); i += hn::Lanes(d)) {
        const auto inside = hn::FirstN(d, std::min(sums.size() - i, hn::Lanes(d)));
        const auto ticks = form.latency(hn::Add(hn::LoadU(d, &sums[i]), hn::LoadU(d, bias + i)));
        doubts |= !hn::AllFalse(d, hn::And(inside, hn::Eq(ticks, hn::Set(d, in_doubt))));
        HWY_ALIGN std::int32_t last[hn::MaxLanes(d)];
        const bool whole = i + hn::Lanes(d) <= sums.size();
        hn::StoreU(hn::DemoteTo(narrow, ticks), narrow, whole ? latencies + i : last);
        if (!whole)
            std::copy_n(last, sums.size() - i, latencies + i);
    }
    return doubts;
}

using floats = hn::ScalableTag<float>;

// log(high / low) to a relative 2^-20, where high - low = gap. The nearest power of two comes from
// the exponents, and the rest from the series of 2 atanh(z).
HWY_INLINE hn::Vec<floats> log_ratio(hn::Vec<floats> high, hn::Vec<floats> low, hn::Vec<floats> gap)
{
    const floats d;
    const hn::RebindToSigned<floats> bits;
    const auto apart = hn::Sub(hn::BitCast(bits, high), hn::BitCast(bits, low));
    const auto power = hn::And(hn::Add(apart, hn::Set(bits, 1 << 22)), hn::Set(bits, -(1 << 23)));
    const auto near = hn::BitCast(d, hn::Add(hn::BitCast(bits, low), power));
    const auto z =
        hn::Div(hn::IfThenElse(hn::Eq(near, low), gap, hn::Sub(high, near)), hn::Add(high, near));
    auto series = hn::Set(d, 2.0F / 9);
    for (const float term : {2.0F / 7, 2.0F / 5, 2.0F / 3, 2.0F})
        series = hn::MulAdd(series, hn::Mul(z, z), hn::Set(d, term));
    return hn::MulAdd(hn::ConvertTo(d, power), hn::Set(d, std::numbers::ln2_v<float> / (1 << 23)),
                      hn::Mul(series, z));
}

HWY_INLINE hn::Vec<floats> rough_time(const rough_form& form, hn::Vec<floats> current)
{
    const floats d;
    const auto balance = hn::Set(d, form.balance);
    return form.balance > 0 ? hn::Mul(log_ratio(current, hn::Sub(current, balance), balance),
                                      hn::Set(d, form.per_log))
                            : hn::Div(hn::Set(d, 1), current);
}

// The time falls with the current I at the rate slope / (I excess). While the excess is 16 errors
// or more, that rate changes by less than a fifth within one error.
HWY_INLINE hn::Vec<floats>
rough_latency(const rough_form& form, hn::Vec<floats> current, hn::Vec<floats> time, float error)
{
    const floats d;
    const auto excess = hn::Sub(current, hn::Set(d, form.balance));
    const auto slack =
        hn::MulAdd(hn::ApproximateReciprocal(hn::Mul(current, excess)),
                   hn::Set(d, 1.2F * form.slope * error), hn::Mul(time, hn::Set(d, 0x1p-19F)));
    const auto tick = hn::Ceil(hn::Sub(time, slack));
    const auto clear =
        hn::And(hn::Gt(excess, hn::Set(d, 16 * error)),
                hn::Lt(hn::Add(time, slack), hn::Min(tick, hn::Set(d, form.max_ticks))));
    return hn::IfThenElse(hn::Lt(current, hn::Set(d, form.too_weak - error)), hn::Set(d, no_answer),
                          hn::IfThenElseZero(clear, tick));
}

// In several short loops, of which the processor overlaps far more turns than of one long one.
void guess(rough_form form, std::span<const float> currents, float error, std::int32_t* latencies)
{
    const floats d;
    HWY_ALIGN float times[run_length];
    for (std::size_t i = 0; i < currents.size(); i += hn::Lanes(d))
        hn::Store(rough_time(form, hn::LoadU(d, &currents[i])), d, times + i);
    for (std::size_t i = 0; i < currents.size(); i += hn::Lanes(d))
        hn::Store(rough_latency(form, hn::LoadU(d, &currents[i]), hn::Load(d, times + i), error), d,
                  times + i);
    for (std::size_t i = 0; i < currents.size(); ++i)
        latencies[i] = static_cast<std::int32_t>(times[i]);
}

void find_doubts(std::span<const std::int32_t> latencies, std::vector<std::size_t>& places)
{
    const hn::ScalableTag<std::int32_t> d;
    std::size_t i = 0;
    for (; i + hn::Lanes(d) <= latencies.size(); i += hn::Lanes(d))
        for (auto open = hn::Eq(hn::LoadU(d, &latencies[i]), hn::Set(d, in_doubt));
             !hn::AllFalse(d, open);) {
            const std::size_t lane = hn::FindKnownFirstTrue(d, open);
            places.push_back(i + lane);
            open = hn::AndNot(hn::FirstN(d, lane + 1), open);
        }
    for (; i < latencies.size(); ++i)
        if (latencies[i] == in_doubt)
            places.push_back(i);
}

report cost(std::span<const std::int32_t> latencies, std::size_t max_ticks)
{
    std::uint32_t spikes = 0;
    std::int32_t last = 0;
    for (const std::int32_t tick : latencies) {
        spikes += tick != no_answer;
        last = std::max(last, tick);
    }
    return {latencies.size(), spikes < latencies.size() ? max_ticks : last, spikes};
}

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::algorithms {

HWY_EXPORT(solve);
HWY_EXPORT(guess);
HWY_EXPORT(find_doubts);
HWY_EXPORT(cost);

rough_form::rough_form(const lif_circuit::config& settings)
    : max_ticks(static_cast<float>(settings.max_ticks))
{
    const double retention = 1 - settings.leak, leak = 1 - retention, rate = -std::log(retention);
    const double just_in_time = leak > 0 ? leak / -std::expm1(-rate * max_ticks) : 1.0 / max_ticks;
    balance = static_cast<float>(leak);
    per_log = static_cast<float>(1 / rate);
    slope = leak > 0 ? balance * per_log : 1;
    too_weak = static_cast<float>(just_in_time * (1 - 0x1p-20));
}

void guess_latencies(const rough_form& form,
                     std::span<const float> currents,
                     double error,
                     std::int32_t* latencies)
{
    const auto with_balance = static_cast<float>(error + 0x1p-22 * form.balance);
    HWY_DYNAMIC_DISPATCH(guess)(form, currents, with_balance, latencies);
}

std::vector<std::size_t> list_doubts(std::span<const std::int32_t> latencies)
{
    std::vector<std::size_t> places;
    HWY_DYNAMIC_DISPATCH(find_doubts)(latencies, places);
    return places;
}

bool solve_latencies(const lif_circuit::config& settings,
                     std::span<const double> sums,
                     const double* bias,
                     std::int32_t* latencies)
{
    return HWY_DYNAMIC_DISPATCH(solve)(settings, sums, bias, latencies);
}

report lif_cost(std::span<const std::int32_t> latencies, std::size_t max_ticks)
{
    return HWY_DYNAMIC_DISPATCH(cost)(latencies, max_ticks);
}

} // namespace gr::neurojscc::algorithms
#endif

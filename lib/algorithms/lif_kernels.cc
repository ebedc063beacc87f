// SPDX-License-Identifier: GPL-3.0-or-later
#include "lif_kernels.h"

#include <cmath>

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
HWY_EXPORT(cost);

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

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/instruction_sets.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/instruction_sets.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

std::size_t spin()
{
    const hn::ScalableTag<float> d;
    constexpr std::size_t chains = 12, turns = 1 << 19;
    volatile float kept = 0.5F; // so that the compiler knows no input and needs every result
    const auto factor = hn::Set(d, kept);
    hn::Vec<decltype(d)> sums[chains];
    for (auto& sum : sums)
        sum = hn::Set(d, kept);
    for (std::size_t turn = 0; turn < turns; ++turn)
#pragma GCC unroll 12
        for (auto& sum : sums)
            sum = hn::MulAdd(sum, factor, factor);
    for (const auto& sum : sums)
        kept = hn::GetLane(sum);
    return turns * chains * hn::Lanes(d);
}

} // namespace gr::neurojscc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc {

HWY_EXPORT(spin);

// Better targets have lower bits.
void limit_to_avx2() { hwy::DisableTargets(HWY_AVX2 - 1); }

std::size_t spin_multiply_adds() { return HWY_DYNAMIC_DISPATCH(spin)(); }

} // namespace gr::neurojscc
#endif

// SPDX-License-Identifier: GPL-3.0-or-later
#include "baselines/belief_propagation.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "baselines/belief_propagation.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::baselines::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, words_at_once> floats;
constexpr std::size_t lanes = hn::MaxLanes(floats), degree = ldpc_code::check_degree;
using vector = hn::Vec<decltype(floats)>;

// With odds q, P(0) - P(1) is (q - 1) / (q + 1), and that of a parity is the product of its bits'.
// So the exact rule needs no logarithm. Returns whether the check's bits have odd parity.
HWY_INLINE auto update_check(const ldpc_code::check& bits, float* beliefs, float* advice)
{
    const auto one = hn::Set(floats, 1.0f);
    vector odds[degree], leaning[degree], before[degree];
    auto product = hn::Set(floats, 1 - 1e-6f); // never certain, so that no odds overflow
    for (std::size_t i = 0; i < degree; ++i) {
        odds[i] = hn::Div(hn::Load(floats, beliefs + bits[i] * words_at_once),
                          hn::Load(floats, advice + i * words_at_once));
        leaning[i] = hn::Div(hn::Sub(odds[i], one), hn::Add(odds[i], one));
        before[i] = product;
        product = hn::Mul(product, leaning[i]);
    }
    auto after = one;
    auto odd = hn::Lt(one, one);
    for (std::size_t i = degree; i-- > 0; after = hn::Mul(after, leaning[i])) {
        const auto others = hn::Mul(before[i], after);
        const auto told = hn::Div(hn::Add(one, others), hn::Sub(one, others));
        const auto belief = hn::Mul(odds[i], told);
        hn::Store(told, floats, advice + i * words_at_once);
        hn::Store(belief, floats, beliefs + bits[i] * words_at_once);
        odd = hn::Xor(odd, hn::Lt(odds[i], one));
    }
    return odd;
}

unsigned beliefs_kernel(std::span<const ldpc_code::check> checks, float* beliefs, float* advice)
{
    unsigned unsettled = 0;
    for (std::size_t word = 0; word < words_at_once; word += lanes) {
        auto failed = hn::FirstN(floats, 0);
        for (std::size_t i = 0; i < checks.size(); ++i)
            failed = hn::Or(failed, update_check(checks[i], beliefs + word,
                                                 advice + i * degree * words_at_once + word));
        std::uint8_t flags[8]{};
        hn::StoreMaskBits(floats, failed, flags);
        unsettled |= (flags[0] | flags[1] << 8U) << word;
    }
    return unsettled;
}

} // namespace gr::neurojscc::baselines::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::baselines {

HWY_EXPORT(beliefs_kernel);

unsigned propagate_beliefs(std::span<const ldpc_code::check> checks, float* beliefs, float* advice)
{
    return HWY_DYNAMIC_DISPATCH(beliefs_kernel)(checks, beliefs, advice);
}

} // namespace gr::neurojscc::baselines
#endif

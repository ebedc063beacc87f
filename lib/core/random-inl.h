// SPDX-License-Identifier: GPL-3.0-or-later
// random_key's draws for a vector of indices. Compiled once for each instruction set.
#if defined(NEUROJSCC_RANDOM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUROJSCC_RANDOM_INL
#undef NEUROJSCC_RANDOM_INL
#else
#define NEUROJSCC_RANDOM_INL
#endif

#include <gnuradio/neurojscc/core/random.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// key.bits(first), key.bits(first + 1), ...
template <class D>
HWY_INLINE hn::Vec<D> random_bits(D d, random_key key, std::uint32_t first)
{
    auto x = hn::Add(hn::Mul(hn::Iota(d, 0), hn::Set(d, random_key::spread)),
                     hn::Set(d, first * random_key::spread + key.low()));
    x = hn::Mul(hn::Xor(x, hn::ShiftRight<16>(x)), hn::Set(d, random_key::first_multiplier));
    x = hn::Mul(hn::Xor(hn::Xor(x, hn::ShiftRight<15>(x)), hn::Set(d, key.high())),
                hn::Set(d, random_key::second_multiplier));
    return hn::Xor(x, hn::ShiftRight<15>(x));
}

// key.uniform(first), key.uniform(first + 1), ...
template <class D>
HWY_INLINE hn::Vec<D> random_uniform(D d, random_key key, std::uint32_t first)
{
    const hn::RebindToUnsigned<D> words;
    const auto one_to_two =
        hn::Or(hn::ShiftRight<9>(random_bits(words, key, first)), hn::Set(words, 0x3f800000));
    return hn::Sub(hn::BitCast(d, one_to_two), hn::Set(d, 1.0f - 0x1p-24f));
}

} // namespace gr::neurojscc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// SPDX-License-Identifier: GPL-3.0-or-later
// Steps on whole vectors that several kernels share. Compiled once for each instruction set.
#if defined(NEUROJSCC_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NEUROJSCC_LANES_INL
#undef NEUROJSCC_LANES_INL
#else
#define NEUROJSCC_LANES_INL
#endif

#include "comparators.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr bool has_32_registers = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;

template <class Vector>
HWY_INLINE void exchange(Vector& low, Vector& high)
{
    const Vector least = hn::Min(low, high);
    high = hn::Max(low, high);
    low = least;
}

template <std::size_t Count, class Vector, std::size_t... Step>
HWY_INLINE void run_network([[maybe_unused]] Vector* values, std::index_sequence<Step...> /*steps*/)
{
    (exchange(values[sorting_network<Count>.first[Step].low],
              values[sorting_network<Count>.first[Step].high]),
     ...);
}

// Sorts each lane through the vectors. The compiler drops the steps whose results go unused.
template <std::size_t Count, class Vector>
HWY_INLINE void sort_lanes(Vector (&values)[Count])
{
    run_network<Count>(values, std::make_index_sequence<sorting_network<Count>.second>());
}

// Transposes a square of as many vectors as they have lanes, with a pitch in items on each side.
// Parting even items from odd ones moves one bit of each index from the column to the row.
template <class D, class T>
HWY_INLINE void
transpose_square(D d, const T* from, std::size_t from_pitch, T* to, std::size_t to_pitch)
{
    constexpr std::size_t lanes = hn::MaxLanes(d), half = lanes / 2;
    constexpr std::size_t rounds = std::countr_zero(lanes);
    hn::Vec<D> rows[rounds + 1][lanes];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < lanes; ++i)
        rows[0][i] = hn::LoadU(d, from + i * from_pitch);
#pragma GCC unroll 32
    for (std::size_t step = 0; step < rounds * half; ++step) {
        const std::size_t round = step / half, i = step % half;
        const auto low = rows[round][2 * i], high = rows[round][2 * i + 1];
        rows[round + 1][i] = hn::ConcatEven(d, high, low);
        rows[round + 1][half + i] = hn::ConcatOdd(d, high, low);
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < lanes; ++i)
        hn::StoreU(rows[rounds][i], d, to + i * to_pitch);
}

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

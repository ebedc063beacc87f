// SPDX-License-Identifier: GPL-3.0-or-later
#include "learn/byte_product.h"

#include <gnuradio/neurojscc/core/aligned.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learn/byte_product.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::learn::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::int16_t, 16> shorts;
constexpr hn::Rebind<std::int8_t, decltype(shorts)> bytes;
constexpr hn::Repartition<std::int32_t, decltype(shorts)> ints;
constexpr std::size_t tile_inputs = 4, tile_weights = 2;

HWY_INLINE void multiply_tile(const std::int16_t* in,
                              const std::int8_t* weights,
                              std::size_t depth,
                              const auto& store)
{
    constexpr std::size_t cells = tile_inputs * tile_weights;
    hn::Vec<decltype(ints)> sums[cells], spare[cells];
#pragma GCC unroll 16
    for (std::size_t cell = 0; cell < cells; ++cell)
        sums[cell] = spare[cell] = hn::Zero(ints);
    for (std::size_t i = 0; i < depth; i += hn::Lanes(shorts)) {
#pragma GCC unroll 16
        for (std::size_t cell = 0; cell < cells; ++cell)
            sums[cell] = hn::ReorderWidenMulAccumulate(
                ints, hn::Load(shorts, in + cell / tile_weights * depth + i),
                hn::PromoteTo(shorts, hn::Load(bytes, weights + cell % tile_weights * depth + i)),
                sums[cell], spare[cell]);
    }
#pragma GCC unroll 16
    for (std::size_t cell = 0; cell < cells; ++cell)
        store(cell / tile_weights, cell % tile_weights,
              hn::GetLane(hn::SumOfLanes(ints, hn::Add(sums[cell], spare[cell]))));
}

HWY_FLATTEN void product_kernel(std::span<const std::int8_t> in,
                                std::span<const std::int8_t> weights,
                                std::size_t depth,
                                float* out)
{
    constexpr std::size_t block = 4 * tile_inputs; // rows that share each fetch of the weights
    const std::size_t batch = in.size() / depth, width = weights.size() / depth;
    aligned_vector<std::int16_t> widened(block * depth);
    for (std::size_t first = 0; first < batch; first += block) {
        const std::size_t rows = std::min(block, batch - first);
        std::ranges::copy(in.subspan(first * depth, rows * depth), widened.begin());
        for (std::size_t n = 0; n < width; n += tile_weights)
            for (std::size_t m = 0; m < rows; m += tile_inputs)
                multiply_tile(&widened[m * depth], &weights[n * depth], depth,
                              [&](std::size_t i, std::size_t j, std::int32_t sum) {
                                  if (m + i < rows)
                                      out[(first + m + i) * width + n + j] =
                                          static_cast<float>(sum);
                              });
    }
}

} // namespace gr::neurojscc::learn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::learn {

HWY_EXPORT(product_kernel);

void multiply_bytes(std::span<const std::int8_t> in,
                    std::span<const std::int8_t> weights,
                    std::size_t depth,
                    float* out)
{
    HWY_DYNAMIC_DISPATCH(product_kernel)(in, weights, depth, out);
}

} // namespace gr::neurojscc::learn
#endif

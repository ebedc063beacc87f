// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/snn/byte_weights.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "snn/byte_weights.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::snn::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> floats;
constexpr hn::RebindToSigned<decltype(floats)> ints;
constexpr hn::Repartition<std::uint8_t, decltype(floats)> bytes;
constexpr std::size_t lanes = hn::MaxLanes(floats);

HWY_INLINE void pack_row(const std::int32_t* levels, std::size_t columns, std::uint8_t* row)
{
    for (std::size_t line = 0; line < columns; line += byte_weights::line)
        for (std::size_t word = 0; word < 16; word += lanes) {
            auto packed = hn::Zero(ints);
            for (std::size_t byte = 4; byte-- > 0;)
                packed = hn::Add(
                    hn::ShiftLeft<8>(packed),
                    hn::Add(hn::Load(ints, levels + line + 16 * byte + word), hn::Set(ints, 128)));
            hn::Store(hn::BitCast(bytes, packed), bytes, row + line + 4 * word);
        }
}

// One band at a time, so that the second pass finds the weights in cache.
void quantise_band(std::span<const float> all,
                   std::size_t width,
                   std::size_t first,
                   byte_weights& out)
{
    constexpr std::size_t rows_ahead = 4; // that are prefetched
    const std::size_t rows = out.rows, filters = all.size() / (rows * width);
    const std::size_t count = std::min(byte_weights::band, width - first);
    const std::size_t columns = round_up(filters * padded(count), byte_weights::line);
    const auto for_each_vector = [=](std::size_t row, const auto& visit) HWY_ATTR {
        for (std::size_t k = 0; k < filters; ++k) {
            const float* weights = &all[(k * rows + row) * width + first];
            for (std::size_t i = 0; i < count; i += lanes) {
                __builtin_prefetch(weights + rows_ahead * width + i);
                visit(hn::IfThenElseZero(hn::FirstN(floats, count - i),
                                         hn::LoadU(floats, weights + i)),
                      k * padded(count) + i);
            }
        }
    };
    aligned_vector<float> gains(columns, 1e-30f);
    for (std::size_t row = 0; row < rows; ++row)
        for_each_vector(row, [largest = gains.data()](auto weights, std::size_t at) HWY_ATTR {
            hn::Store(hn::Max(hn::Load(floats, largest + at), hn::Abs(weights)), floats,
                      largest + at);
        });
    for (std::size_t column = 0; column < columns; ++column) {
        out.scales[first * filters + column] = gains[column] / 127;
        gains[column] = 127 / gains[column];
    }

    std::uint8_t* values = &out.values[first * filters];
    aligned_vector<std::int32_t> levels(columns);
    pack_row(levels.data(), columns, values + rows * out.stride);
    for (std::size_t row = 0; row < rows; ++row) {
        for_each_vector(row, [gain = gains.data(), level = levels.data()](auto weights,
                                                                          std::size_t at) HWY_ATTR {
            hn::Store(hn::NearestInt(hn::Mul(weights, hn::Load(floats, gain + at))), ints,
                      level + at);
        });
        pack_row(levels.data(), columns, values + row * out.stride);
    }
}

} // namespace gr::neurojscc::snn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::snn {

HWY_EXPORT(quantise_band);

void byte_weights::assign(std::span<const float> weights, std::size_t height, std::size_t width)
{
    rows = height;
    columns = round_up(weights.size() / (height * width) * padded(width), line);
    stride = columns | line;
    values.resize((rows + 1) * stride);
    scales.resize(columns);
    for (std::size_t first = 0; first < width; first += band)
        HWY_DYNAMIC_DISPATCH(quantise_band)(weights, width, first, *this);
}

} // namespace gr::neurojscc::snn
#endif

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/snn/byte_weights.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "snn/row_sums.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::snn::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using piece = row_sums::piece;

constexpr hn::ScalableTag<float> floats;
constexpr hn::RebindToSigned<decltype(floats)> ints;
constexpr hn::Repartition<std::uint16_t, decltype(floats)> shorts;
constexpr hn::Repartition<std::uint8_t, decltype(floats)> bytes;
constexpr std::size_t lanes = hn::MaxLanes(floats), vector_bytes = hn::MaxLanes(bytes);
constexpr std::size_t line = byte_weights::line;
constexpr std::size_t tallies = HWY_TARGET <= HWY_AVX3 ? 8 : 4; // that fit the registers

// Without this GCC loads a vector anew for each use, and moves sums from register to register.
HWY_INLINE auto in_register(hn::Vec<decltype(shorts)> value)
{
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
    asm("" : "+v"(value.raw));
#endif
    return value;
}

// Sums `Count` vectors of bytes from each of `rows` rows, without widening them. Read as 16-bit
// numbers they add up to the low bytes' sum plus 256 times the high bytes', so the second sum is
// all that is needed to part the two. Each vector gives a vector of the low bytes' signed sums,
// then one of the high bytes'. Unless the loops are unrolled early, the sums stay in memory.
template <std::size_t Count>
HWY_INLINE void sum_bytes(std::size_t rows, const auto& source, const auto& destination)
{
    hn::Vec<decltype(shorts)> both[Count], high[Count];
#pragma GCC unroll 16
    for (std::size_t v = 0; v < Count; ++v)
        both[v] = high[v] = hn::Zero(shorts);
    for (std::size_t row = 0; row < rows; ++row) {
        const auto address = source(row);
#pragma GCC unroll 16
        for (std::size_t v = 0; v < Count; ++v) {
            const auto pairs = in_register(hn::BitCast(shorts, hn::Load(bytes, address(v))));
            both[v] = in_register(hn::Add(both[v], pairs));
            high[v] = in_register(hn::Add(high[v], hn::ShiftRight<8>(pairs)));
        }
    }
    const auto offset = hn::Set(shorts, static_cast<std::uint16_t>(128 * rows));
#pragma GCC unroll 16
    for (std::size_t v = 0; v < Count; ++v) {
        const auto low = hn::Sub(both[v], hn::ShiftLeft<8>(high[v]));
        hn::Store(hn::Sub(low, offset), shorts, destination(v));
        hn::Store(hn::Sub(high[v], offset), shorts, destination(v) + vector_bytes / 2);
    }
}

HWY_FLATTEN void
sum_along_rows(const byte_weights& weights, std::span<const piece> pieces, std::uint16_t* sums)
{
    const std::uint8_t* matrix = weights.values.data();
    const std::size_t stride = weights.stride;
    // Prefetching each row's next strip slows a matrix that stays in the last cache, unless the
    // strips are too narrow to keep that cache busy.
    const bool fetch_ahead = weights.values.size() > (tallies * vector_bytes < 256 ? 1U : 6U) << 20;
    for (const auto rows : pieces) {
        std::size_t at = 0;
        const auto take = [&]<std::size_t Vectors>() HWY_ATTR {
            for (; weights.columns - at >= Vectors * vector_bytes; at += Vectors * vector_bytes)
                sum_bytes<Vectors>(
                    rows.size(),
                    [&](std::size_t i) {
                        const std::uint8_t* row = matrix + at + rows[i] * stride;
                        constexpr std::size_t strip = Vectors * vector_bytes;
                        for (std::size_t next = strip; fetch_ahead && next < 2 * strip;
                             next += line)
                            __builtin_prefetch(row + next);
                        return [row](std::size_t v) { return row + v * vector_bytes; };
                    },
                    [&](std::size_t v) { return sums + at + v * vector_bytes; });
        };
        take.template operator()<tallies>();
        take.template operator()<4>();
        take.template operator()<2>();
        take.template operator()<1>();
        sums += stride;
    }
}

// Takes one line's width of the matrix at a time, which stays in the first cache while all pieces
// pick from it. Pieces go in bunches of like length, the shorter made up with the row of zeros.
HWY_FLATTEN void
sum_down_columns(const byte_weights& weights, std::span<const piece> pieces, std::uint16_t* sums)
{
    constexpr std::size_t vectors = line / vector_bytes, bunch = tallies / vectors;
    const std::size_t stride = weights.stride;
    std::vector<std::size_t> order(pieces.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), [&](std::size_t i) { return pieces[i].size(); });
    order.resize(round_up(order.size(), bunch), order.back());
    std::vector<std::uint32_t> offsets;
    for (std::size_t first = 0; first < order.size(); first += bunch) {
        const std::size_t begin = offsets.size();
        offsets.resize(begin + bunch * pieces[order[first]].size(), weights.rows * stride);
        for (std::size_t member = 0; member < bunch; ++member)
            for (std::size_t at = begin + member; const auto row : pieces[order[first + member]]) {
                offsets[at] = static_cast<std::uint32_t>(row * stride);
                at += bunch;
            }
    }

    for (std::size_t at = 0; at < weights.columns; at += line) {
        const std::uint8_t* column = &weights.values[at];
        const std::uint32_t* next = offsets.data();
        std::size_t ahead = line;
        const std::size_t end = weights.rows * stride;
        for (std::size_t first = 0; first < order.size(); first += bunch) {
            const std::size_t length = pieces[order[first]].size();
            const auto source = [&](std::size_t i) {
                if (ahead < end) {
                    __builtin_prefetch(column + ahead, 0, 2);
                    __builtin_prefetch(column + ahead + stride, 0, 2);
                    ahead += 2 * stride;
                }
                return [column, own = next + i * bunch](std::size_t v) {
                    return column + own[v / vectors] + v % vectors * vector_bytes;
                };
            };
            sum_bytes<tallies>(length, source, [&](std::size_t v) {
                return sums + order[first + v / vectors] * stride + at + v % vectors * vector_bytes;
            });
            next += bunch * length;
        }
    }
}

// The four columns of floats that one vector of bytes was summed for.
struct unpacked {
    hn::Vec<decltype(ints)> by_byte[4];

    HWY_INLINE explicit unpacked(const std::uint16_t* sums)
    {
        for (std::size_t high = 0; high < 2; ++high) {
            const auto pairs =
                hn::BitCast(ints, in_register(hn::Load(shorts, sums + high * 2 * lanes)));
            by_byte[high] = hn::ShiftRight<16>(hn::ShiftLeft<16>(pairs));
            by_byte[high + 2] = hn::ShiftRight<16>(pairs);
        }
    }
};

HWY_FLATTEN void
scale_sums(std::span<const step_sums> parts, std::size_t first, std::span<float> currents)
{
    for (std::size_t at = 0; at < round_up(currents.size(), line); at += vector_bytes) {
        const std::size_t column = at / line * line + at % line / 4;
        hn::Vec<decltype(floats)> totals[4];
#pragma GCC unroll 4
        for (auto& total : totals)
            total = hn::Zero(floats);
        for (const auto& part : parts) {
            const std::uint16_t* sums = part.sums + first + at;
            unpacked whole(sums);
            for (std::size_t p = 1; p < part.pieces; ++p) {
                const unpacked more(sums + p * part.stride);
#pragma GCC unroll 4
                for (std::size_t byte = 0; byte < 4; ++byte)
                    whole.by_byte[byte] = hn::Add(whole.by_byte[byte], more.by_byte[byte]);
            }
#pragma GCC unroll 4
            for (std::size_t byte = 0; byte < 4; ++byte)
                totals[byte] =
                    hn::Add(totals[byte],
                            hn::Mul(hn::ConvertTo(floats, whole.by_byte[byte]),
                                    hn::Load(floats, part.scales + first + column + 16 * byte)));
        }
#pragma GCC unroll 4
        for (std::size_t byte = 0; byte < 4; ++byte)
            hn::Store(totals[byte], floats, currents.data() + column + 16 * byte);
    }
}

} // namespace gr::neurojscc::snn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::snn {

HWY_EXPORT(sum_along_rows);
HWY_EXPORT(sum_down_columns);
HWY_EXPORT(scale_sums);

void row_sums::clear()
{
    d_pieces.clear();
    d_first_piece.assign(1, 0);
}

void row_sums::append(activity step)
{
    for (piece left = step.indices; !left.empty(); left = left.subspan(d_pieces.back().size()))
        d_pieces.push_back(left.first(std::min(left.size(), most_rows)));
    d_first_piece.push_back(d_pieces.size());
}

void row_sums::sum_pieces(const byte_weights& weights)
{

    d_sums.resize(std::max(d_sums.size(), d_pieces.size() * weights.stride));
    std::size_t picked = 0;
    for (const auto rows : d_pieces)
        picked += rows.size();
    // Fetching every row must pay, and a row's offset must fit 32 bits.
    if (picked > weights.rows && weights.values.size() <= UINT32_MAX)
        HWY_DYNAMIC_DISPATCH(sum_down_columns)(weights, d_pieces, d_sums.data());
    else
        HWY_DYNAMIC_DISPATCH(sum_along_rows)(weights, d_pieces, d_sums.data());
}

void row_sums::add_up(const byte_weights& weights, activity spikes)
{
    clear();
    append(spikes);
    sum_pieces(weights);
}

void row_sums::add_up(const byte_weights& weights, const sparse_rows& steps)
{
    clear();
    for (std::size_t step = 0; step < steps.size(); ++step)
        append(steps[step]);
    sum_pieces(weights);
}

step_sums row_sums::of_step(const byte_weights& weights, std::size_t step) const
{
    return {d_sums.data() + d_first_piece[step] * weights.stride,
            d_first_piece[step + 1] - d_first_piece[step], weights.stride, weights.scales.data()};
}

void to_currents(std::span<const step_sums> parts, std::size_t first, std::span<float> currents)
{
    HWY_DYNAMIC_DISPATCH(scale_sums)(parts, first, currents);
}

} // namespace gr::neurojscc::snn
#endif

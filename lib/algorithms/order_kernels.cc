// SPDX-License-Identifier: GPL-3.0-or-later
#include "order_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/order_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A row of keys as whole vectors and a last one, which has zeros after the row's end.
template <class Key>
class key_row
{
public:
    HWY_INLINE key_row(const Key* keys, std::size_t count)
        : d_keys(keys), d_body((count - 1) / hn::Lanes(d) * hn::Lanes(d)), d_count(count),
          d_last(hn::IfThenElseZero(hn::FirstN(d, count - d_body), hn::LoadU(d, keys + d_body)))
    {
    }

    // The key must be there.
    HWY_INLINE std::size_t find(Key key) const
    {
        const auto wanted = hn::Set(d, key);
        for (std::size_t i = 0; i < d_body; i += hn::Lanes(d))
            if (const auto found = hn::Eq(at(i), wanted); !hn::AllFalse(d, found))
                return i + hn::FindKnownFirstTrue(d, found);
        return d_body + hn::FindKnownFirstTrue(d, hn::Eq(d_last, wanted));
    }

    HWY_INLINE std::size_t count_from(Key least) const
    {
        if (least == 0)
            return d_count;
        const auto below = hn::Set(d, least - 1);
        std::size_t count = hn::CountTrue(d, hn::Gt(d_last, below));
        for (std::size_t i = 0; i < d_body; i += hn::Lanes(d))
            count += hn::CountTrue(d, hn::Gt(at(i), below));
        return count;
    }

private:
    HWY_INLINE auto at(std::size_t i) const { return hn::LoadU(d, d_keys + i); }

    static constexpr hn::ScalableTag<Key> d{};
    const Key* d_keys;
    std::size_t d_body;
    std::size_t d_count;
    hn::Vec<hn::ScalableTag<Key>> d_last;
};

// ranks[i] is the place of key i in the stable descending order.
template <class Key>
HWY_INLINE void rank_by_pairs(const Key* keys, std::size_t count, Key* ranks)
{
    const hn::ScalableTag<Key> d;
    for (std::size_t first = 0; first < count; first += hn::Lanes(d)) {
        const auto mine = hn::LoadU(d, keys + first);
        const std::size_t end = std::min(count, first + hn::Lanes(d));
        // A true mask is -1. Earlier keys are ahead unless they are less.
        auto ahead = hn::Set(d, static_cast<Key>(first));
        for (std::size_t j = 0; j < first; ++j)
            ahead = hn::Add(ahead, hn::VecFromMask(d, hn::Lt(hn::Set(d, keys[j]), mine)));
        auto lanes_after = hn::Iota(d, 0); // minus those done, so positive where j is earlier
        const hn::RebindToSigned<decltype(d)> signed_d;
        for (std::size_t j = first; j < end; ++j) {
            const auto other = hn::Set(d, keys[j]);
            const auto earlier =
                hn::RebindMask(d, hn::Gt(hn::BitCast(signed_d, lanes_after), hn::Zero(signed_d)));
            const auto wins = hn::Or(hn::Gt(other, mine), hn::And(hn::Eq(other, mine), earlier));
            ahead = hn::Sub(ahead, hn::VecFromMask(d, wins));
            lanes_after = hn::Sub(lanes_after, hn::Set(d, 1));
        }
        for (std::size_t j = end; j < count; ++j)
            ahead = hn::Sub(ahead, hn::VecFromMask(d, hn::Gt(hn::Set(d, keys[j]), mine)));
        hn::Store(ahead, d, ranks + first);
    }
}

template <class Key>
void sort_short_keys(const void* keys, std::size_t length, std::span<std::int32_t> order)
{
    HWY_ALIGN Key ranks[most_ranked_by_pairs];
    for (std::size_t first = 0; first < order.size(); first += length) {
        rank_by_pairs(static_cast<const Key*>(keys) + first, length, ranks);
        for (std::size_t i = 0; i < length; ++i)
            order[first + ranks[i]] = static_cast<std::int32_t>(i);
    }
}

void sort_short(bool wide, const void* keys, std::size_t length, std::span<std::int32_t> order)
{
    (wide ? sort_short_keys<std::uint64_t> : sort_short_keys<std::uint32_t>)(keys, length, order);
}

template <class Key>
void lower_key_digits(const key_code& code,
                      const void* row,
                      std::size_t count,
                      std::uint64_t* least)
{
    const hn::ScalableTag<Key> d;
    const auto* keys = static_cast<const Key*>(row);
    for (const key_code::digit& place : code.digits()) {
        std::uint64_t& lowest = *least++;
        if (place.shift < 0) {
            for (std::size_t i = 0; i < count && lowest; ++i)
                lowest = std::min(lowest, code.value_of(place, keys[i]));
        } else if (lowest) {
            const auto mask = hn::Set(d, static_cast<Key>((code.radix() - 1) << place.shift));
            const std::size_t body = (count - 1) / hn::Lanes(d) * hn::Lanes(d);
            auto low = hn::IfThenElse(hn::FirstN(d, count - body),
                                      hn::And(hn::LoadU(d, keys + body), mask), mask);
            for (std::size_t i = 0; i < body; i += hn::Lanes(d))
                low = hn::Min(low, hn::And(hn::LoadU(d, keys + i), mask));
            lowest =
                std::min<std::uint64_t>(lowest, hn::GetLane(hn::MinOfLanes(d, low)) >> place.shift);
        }
    }
}

void lower(const key_code& code, const void* keys, std::size_t count, std::uint64_t* least)
{
    const auto kernel =
        code.is_wide() ? lower_key_digits<std::uint64_t> : lower_key_digits<std::uint32_t>;
    kernel(code, keys, count, least);
}

// Finds the median's key a bit at a time, then the one of its equals that has the middle rank.
template <class Key>
std::size_t middle_by_bits(const Key* keys, std::size_t count, Key top)
{
    const key_row<Key> row(keys, count);
    Key median = 0;
    std::size_t reaching = count; // keys from `median` up
    std::size_t above = 0;        // keys known to be greater than the median
    for (Key bit = std::bit_floor(top); bit; bit >>= 1) {
        const std::size_t found = row.count_from(median | bit);
        const bool keep = found > count / 2;
        median |= keep ? bit : 0;
        reaching = keep ? found : reaching;
        above = keep ? above : found;
    }
    if (reaching - above == 1)
        return row.find(median);
    std::size_t index = 0;
    for (std::size_t rank = above; rank <= count / 2; ++index)
        rank += keys[index] == median;
    return index - 1;
}

template <class Key>
void median_keys(std::uint64_t top,
                 const void* keys,
                 std::size_t length,
                 std::span<std::int32_t> middles)
{
    HWY_ALIGN Key ranks[most_ranked_by_pairs];
    const auto* row = static_cast<const Key*>(keys);
    for (std::int32_t& middle : middles) {
        if (length <= most_ranked_by_pairs / 2) {
            rank_by_pairs(row, length, ranks);
            middle = static_cast<std::int32_t>(key_row<Key>(ranks, length).find(length / 2));
        } else {
            middle = static_cast<std::int32_t>(middle_by_bits<Key>(row, length, top));
        }
        row += length;
    }
}

void medians(const key_code& code,
             const void* keys,
             std::size_t length,
             std::span<std::int32_t> middles)
{
    const auto kernel = code.is_wide() ? median_keys<std::uint64_t> : median_keys<std::uint32_t>;
    kernel(code.top(), keys, length, middles);
}

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::algorithms {

HWY_EXPORT(sort_short);
HWY_EXPORT(lower);
HWY_EXPORT(medians);

void sort_short_rows(const key_code& code,
                     const void* keys,
                     std::size_t length,
                     std::span<std::int32_t> order)
{
    HWY_DYNAMIC_DISPATCH(sort_short)(code.is_wide(), keys, length, order);
}

void lower_digits(const key_code& code, const void* keys, std::size_t count, std::uint64_t* least)
{
    HWY_DYNAMIC_DISPATCH(lower)(code, keys, count, least);
}

void median_rows(const key_code& code,
                 const void* keys,
                 std::size_t length,
                 std::span<std::int32_t> middles)
{
    HWY_DYNAMIC_DISPATCH(medians)(code, keys, length, middles);
}

} // namespace gr::neurojscc::algorithms
#endif

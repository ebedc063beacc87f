// SPDX-License-Identifier: GPL-3.0-or-later
// Sorts rows of middling length with Batcher's bitonic network. A word holds a key and its index,
// which makes the sort stable.
#include "order_kernels.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/network_sort.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {

// Place p is lane p / vectors of vector p % vectors, so most steps compare whole vectors. Runs that
// the network wants descending are held complemented, so every step sorts upward.
template <class D>
class bitonic_network
{
public:
    using Word = hn::TFromD<D>;

    bitonic_network(Word* words, std::size_t count)
        : d_words(words), d_vectors(count / lanes), d_bits(std::countr_zero(d_vectors))
    {
    }

    HWY_INLINE void sort_into(Word* sorted) const
    {
        for_each_group<group>(1, [this](auto& values, std::size_t first) HWY_ATTR {
            const auto turned = where_set(hn::Add(places(), hn::Set(d, first)), group);
#pragma GCC unroll 8
            for (std::size_t j = 0; j < group; ++j)
                values[j] = hn::Xor(values[j], turned);
            sort_lanes(values);
        });
        for (std::size_t run = group; run < d_vectors * lanes; run *= 2)
            merge(run);
        for (std::size_t first = 0; first < d_vectors; first += lanes)
            transpose_square(d, d_words + first * lanes, lanes, sorted + first, d_vectors);
    }

private:
    static constexpr D d{};
    static constexpr std::size_t lanes = hn::MaxLanes(d), group = 8;

    HWY_INLINE hn::Vec<D> places() const { return hn::ShiftLeftSame(hn::Iota(d, 0), d_bits); }

    static HWY_INLINE hn::Vec<D> where_set(hn::Vec<D> places, std::size_t bit)
    {
        return hn::VecFromMask(d, hn::TestBit(places, hn::Set(d, bit)));
    }

    // Lets `change(values, first)` work in registers on each set of Count vectors, `stride` apart.
    template <std::size_t Count, class Change>
    HWY_INLINE void for_each_group(std::size_t stride, const Change& change) const
    {
        Word* const words = d_words;
        const std::size_t pitch = stride * lanes;
        for (std::size_t i = 0, groups = d_vectors / Count; i < groups; ++i) {
            const std::size_t first = (i & (0 - stride)) * Count + (i & (stride - 1));
            hn::Vec<D> values[Count];
#pragma GCC unroll 8
            for (std::size_t j = 0; j < Count; ++j)
                values[j] = hn::Load(d, words + first * lanes + j * pitch);
            change(values, first);
#pragma GCC unroll 8
            for (std::size_t j = 0; j < Count; ++j)
                hn::Store(values[j], d, words + first * lanes + j * pitch);
        }
    }

    template <std::size_t Count, std::size_t Gap = Count / 2>
    static HWY_INLINE void merge_vectors(hn::Vec<D> (&values)[Count])
    {
        if constexpr (Gap > 0) {
#pragma GCC unroll 8
            for (std::size_t j = 0; j < Count; ++j)
                if (!(j & Gap))
                    exchange(values[j], values[j + Gap]);
            merge_vectors<Count, Gap / 2>(values);
        }
    }

    static HWY_INLINE void merge_lanes(hn::Vec<D> (&values)[group], std::size_t gap)
    {
        const auto partners = hn::IndicesFromVec(d, hn::Xor(hn::Iota(d, 0), hn::Set(d, gap)));
        const auto is_upper = hn::TestBit(hn::Iota(d, 0), hn::Set(d, gap));
#pragma GCC unroll 8
        for (std::size_t j = 0; j < group; ++j) {
            const auto mine = values[j], other = hn::TableLookupLanes(mine, partners);
            values[j] = hn::IfThenElse(is_upper, hn::Max(mine, other), hn::Min(mine, other));
        }
    }

    // Merges each two runs of this length.
    HWY_INLINE void merge(std::size_t run) const
    {
        std::size_t stride = std::min(2 * run, d_vectors) / group;
        for_each_group<group>(stride, [=, this](auto& values, std::size_t first) HWY_ATTR {
            const auto place = hn::Add(places(), hn::Set(d, first));
            const auto turned = hn::Xor(where_set(place, run), where_set(place, 2 * run));
            // Within a lane, the group's second half lies in the second run.
            const auto second = run < d_vectors ? hn::Not(turned) : turned;
#pragma GCC unroll 8
            for (std::size_t j = 0; j < group; ++j)
                values[j] = hn::Xor(values[j], j < group / 2 ? turned : second);
            for (std::size_t gap = run >> d_bits; gap; gap /= 2)
                merge_lanes(values, gap);
            merge_vectors(values);
        });
        const auto go_on = [](auto& values, std::size_t) HWY_ATTR { merge_vectors(values); };
        for (; stride >= group; stride /= group)
            for_each_group<group>(stride / group, go_on);
        if (stride == 4)
            for_each_group<4>(1, go_on);
        else if (stride == 2)
            for_each_group<2>(1, go_on);
    }

    Word* d_words;
    std::size_t d_vectors;
    int d_bits;
};

template <class Item, class Word>
void unpack_values(const Word* HWY_RESTRICT words, int shift, items like, void* values)
{
    const auto flip = static_cast<Item>(std::numeric_limits<Item>::max() >> is_signed(like.type));
    auto* HWY_RESTRICT out = static_cast<Item*>(values);
    for (std::size_t i = 0; i < like.size; ++i)
        out[i] = static_cast<Item>(words[i] >> shift) ^ flip;
}

template <class D>
void sort_words(const network_job& job)
{
    using Word = hn::TFromD<D>;
    const std::size_t length = job.values.size, count = network_size(length);
    const int shift = std::countr_zero(count);
    Word *words = reinterpret_cast<Word*>(job.room), *sorted = words + count;
    const auto top = static_cast<std::uint32_t>(job.code.top());
    const std::uint32_t* keys = job.keys;
    for (Word i = 0; i < static_cast<Word>(length); ++i)
        words[i] = Word{top - keys[i]} << shift | i;
    std::fill(words + length, words + count, ~Word{0});
    bitonic_network<D>(words, count).sort_into(sorted);
    std::int32_t* order = job.order;
    for (std::size_t i = 0; i < length; ++i)
        order[i] = static_cast<std::int32_t>(sorted[i]) & ((1 << shift) - 1);

    const std::size_t bytes = size_of(job.values.type);
    if (job.picked && job.code.is_exact() && bytes <= 2)
        (bytes == 1 ? unpack_values<std::uint8_t, Word>
                    : unpack_values<std::uint16_t, Word>)(sorted, shift, job.values, job.picked);
    else
        gather(job.values, 0, {order, length}, job.picked);
}

void sort_row(const network_job& job)
{
    const std::size_t count = network_size(job.values.size);
    if (job.code.top() * count >> 32)
        sort_words<hn::CappedTag<std::uint64_t, 8>>(job);
    else if (count < 256)
        sort_words<hn::CappedTag<std::uint32_t, 8>>(job);
    else
        sort_words<hn::CappedTag<std::uint32_t, 16>>(job);
}

std::size_t vector_bytes() { return hn::Lanes(hn::ScalableTag<std::uint8_t>()); }

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::algorithms {

HWY_EXPORT(sort_row);
HWY_EXPORT(vector_bytes);

void sort_by_network(const network_job& job) { HWY_DYNAMIC_DISPATCH(sort_row)(job); }

double network_cycles(const key_code& code, std::size_t length)
{
    const std::size_t count = network_size(length);
    if (code.is_wide() || count > most_in_a_network)
        return INFINITY;
    const std::size_t vector = HWY_DYNAMIC_DISPATCH(vector_bytes)();
    // Before AVX-512, no one instruction takes the least of two long words.
    const std::size_t weight = code.top() * count >> 32 ? (vector < 64 ? 16 : 8) : 4;
    const double levels = std::countr_zero(count);
    const std::size_t vectors = count * weight / vector;
    return 200 + 0.55 * levels * levels * static_cast<double>(vectors);
}

} // namespace gr::neurojscc::algorithms
#endif

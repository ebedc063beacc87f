// SPDX-License-Identifier: GPL-3.0-or-later
#include "order_kernels.h"

#include <array>
#include <memory>
#include <optional>
#include <utility>

namespace gr::neurojscc::algorithms {
namespace {

constexpr std::size_t buckets = 256;
using histogram = std::array<std::uint32_t, buckets>;

template <class Key>
struct entry {
    Key key;
    std::int32_t index;
};

template <class Key>
class counting_sorter
{
public:
    counting_sorter(const key_code& code, items values)
        : d_code(code), d_values(values), d_bytes((std::bit_width(code.top() | 1) + 7) / 8)
    {
    }

    report run(std::span<std::int32_t> order, void* picked)
    {
        const report spent = count();
        std::array<std::size_t, sizeof(Key)> passes{};
        std::size_t needed = 0;
        for (std::size_t byte = 0; byte < d_bytes; ++byte)
            if (turn_into_starts(d_next[byte]))
                passes[needed++] = byte;
        scatter(std::span(passes).first(std::max<std::size_t>(needed, 1)), order.data());
        if (picked && needed <= 1 && !spent.invalid && d_values.size > 64 * buckets &&
            d_code.is_one_to_one())
            repeat_values(d_next[passes[0]], order, picked);
        else
            gather(d_values, 0, order, picked);
        return spent;
    }

private:
    // Keys are made again for each pass over the values: that is quicker than keeping them.
    template <class Use>
    std::size_t for_each_chunk(const Use& use)
    {
        std::size_t invalid = 0;
        for (std::size_t first = 0; first < d_values.size; first += chunk_length) {
            const std::size_t size = std::min(chunk_length, d_values.size - first);
            invalid += d_code.encode(d_values.slice(first, size), d_chunk.data());
            use(first, std::span<const Key>(d_chunk.data(), size));
        }
        return invalid;
    }

    report count()
    {
        std::array<std::uint64_t, 64> least; // NOLINT(*-member-init)
        std::fill_n(least.begin(), d_code.digits().size(), d_code.radix());
        const std::size_t invalid = for_each_chunk([&](std::size_t, std::span<const Key> keys) {
            lower_digits(d_code, keys.data(), keys.size(), least.data());
            if (d_bytes == 1)
                tally<1>(keys);
            else if (d_bytes == 2)
                tally<2>(keys);
            else
                tally<sizeof(Key)>(keys);
        });
        report spent = sort_cost(d_code, d_values.size, least.data());
        spent.invalid = invalid;
        return spent;
    }

    template <std::size_t Bytes>
    void tally(std::span<const Key> keys)
    {
        for (const Key key : keys)
            for (std::size_t byte = 0; byte < Bytes; ++byte)
                ++d_next[byte][(key >> (8 * byte)) % buckets];
    }

    // Returns whether the byte tells any keys apart.
    bool turn_into_starts(histogram& counts) const
    {
        std::uint32_t start = 0, fullest = 0;
        for (std::size_t bucket = buckets; bucket--;) {
            fullest = std::max(fullest, counts[bucket]);
            start += std::exchange(counts[bucket], start);
        }
        return fullest < d_values.size;
    }

    // One stable pass. `from` is null for the first; `put(place, entry)` stores.
    template <class Put>
    void pass(std::size_t byte, const entry<Key>* from, Put put)
    {
        histogram next = d_next[byte]; // a local copy cannot alias the output
        const auto move = [&next, put, shift = 8 * byte](entry<Key> moved) {
            put(next[(moved.key >> shift) % buckets]++, moved);
        };
        if (from) {
            for (const entry<Key> moved : std::span(from, d_values.size))
                move(moved);
        } else {
            for_each_chunk([move](std::size_t first, std::span<const Key> keys) {
                for (std::size_t i = 0; i < keys.size(); ++i)
                    move({keys[i], static_cast<std::int32_t>(first + i)});
            });
        }
        d_next[byte] = next;
    }

    void scatter(std::span<const std::size_t> passes, std::int32_t* order)
    {
        const std::size_t copies = std::min<std::size_t>(passes.size() - 1, 2);
        const auto scratch = std::make_unique_for_overwrite<entry<Key>[]>(copies * d_values.size);
        const entry<Key>* from = nullptr;
        for (std::size_t i = 0; i + 1 < passes.size(); ++i) {
            entry<Key>* to = scratch.get() + i % 2 * d_values.size;
            pass(passes[i], from, [to](std::size_t place, entry<Key> moved) { to[place] = moved; });
            from = to;
        }
        pass(passes.back(), from,
             [order](std::size_t place, entry<Key> moved) { order[place] = moved.index; });
    }

    // After a lone pass, each bucket is a run of one value. Long runs are quicker filled than
    // gathered.
    void
    repeat_values(const histogram& ends, std::span<const std::int32_t> order, void* picked) const
    {
        with_width(size_of(d_values.type), [&]<class Word>(Word) {
            std::size_t start = 0;
            for (std::size_t bucket = buckets; bucket--; start = ends[bucket])
                if (start < ends[bucket])
                    std::fill(static_cast<Word*>(picked) + start,
                              static_cast<Word*>(picked) + ends[bucket],
                              static_cast<const Word*>(d_values.data)[order[start]]);
        });
    }

    const key_code& d_code;
    items d_values;
    std::size_t d_bytes;
    std::array<histogram, sizeof(Key)> d_next{};
    alignas(64) std::array<Key, chunk_length + 16> d_chunk;
};

// Bytes can be counted as they are, with no keys. Gives nothing if a value is out of range.
std::optional<report>
sort_bytes(const key_code& code, items values, std::int32_t* order, std::uint8_t* picked)
{
    const std::span bytes(static_cast<const std::uint8_t*>(values.data), values.size);
    histogram next{};
    for (const std::uint8_t byte : bytes)
        ++next[byte];

    // The least and the greatest value show whether all are in range, and the least gives the
    // ticks.
    std::array<std::uint8_t, 2> ends{};
    ends.fill(is_signed(values.type) ? 128 : 0);
    while (!next[ends[0]])
        ++ends[0];
    while (!next[--ends[1]]) {
    }
    std::array<std::uint32_t, 32> keys{};
    if (code.encode({ends.data(), ends.size(), values.type}, keys.data()))
        return {};

    constexpr std::size_t word = 16; // a short run is written as this many, and then overwritten
    std::uint32_t start = 0;
    for (std::uint8_t byte = ends[1]; start < bytes.size(); --byte) {
        const std::uint32_t count = std::exchange(next[byte], start);
        if (picked && count <= word && start + word <= bytes.size())
            std::memset(picked + start, byte, word);
        else if (picked)
            std::memset(picked + start, byte, count);
        start += count;
    }
    for (std::size_t i = 0; i < bytes.size(); ++i)
        order[next[bytes[i]]++] = static_cast<std::int32_t>(i);
    const std::uint64_t least = keys.front();
    return sort_cost(code, bytes.size(), &least);
}

} // namespace

report
counting_sort(const key_code& code, items values, std::span<std::int32_t> order, void* picked)
{
    if (size_of(values.type) == 1 && code.is_one_to_one() && code.digits().size() == 1)
        if (const auto spent =
                sort_bytes(code, values, order.data(), static_cast<std::uint8_t*>(picked)))
            return *spent;
    return with_key(code, [&]<class Key>(Key) {
        return counting_sorter<Key>(code, values).run(order, picked);
    });
}

} // namespace gr::neurojscc::algorithms

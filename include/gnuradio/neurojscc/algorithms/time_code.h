// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/algorithms/items.h>

#include <vector>

namespace gr::neurojscc::algorithms {

// How values become spike times. A value has a level, from 0 to levels - 1. A neuron that starts at
// that level and gains 1 each tick reaches the threshold `levels` at tick levels - level. Many
// levels would take many ticks, so a level may be sent as several digits, one race each.
struct time_code {
    static constexpr std::uint64_t max_levels = std::uint64_t{1} << 31;

    // 0 gives each value of the item type a level of its own, floats too, so answers are exact.
    std::uint64_t levels = 0;
    // Otherwise level = (value - low) / resolution, rounded to the nearest whole number.
    double low = 0;
    double resolution = 1;
    // 0 means one digit up to 65,536 levels, and beyond that one for each byte.
    int digits = 0;
};

// A time code applied to one item type. Keys are levels, or for a search for the least value,
// levels counted from the top; the greatest key fires first.
class key_code
{
public:
    struct digit {
        std::uint64_t weight; // what 1 in this digit adds to a key
        std::uint64_t levels;
        int shift; // log2(weight) if the radix is a power of two, else -1
    };

    key_code(const time_code& code, item_type type, bool least_first, on_invalid policy);

    // Keys have 64 bits if this holds, else 32.
    bool is_wide() const { return d_top > std::numeric_limits<std::uint32_t>::max(); }
    // Whether valid values have equal keys only if they have equal bits.
    bool is_one_to_one() const;
    bool is_exact() const { return d_code.levels == 0; }
    bool is_least_first() const { return d_least_first; }
    item_type type() const { return d_type; }
    std::uint64_t top() const { return d_top; }
    std::uint64_t radix() const { return d_radix; }
    // The most significant first.
    const std::vector<digit>& digits() const { return d_digits; }

    std::uint64_t value_of(const digit& place, std::uint64_t key) const
    {
        return place.shift >= 0 ? (key >> place.shift) & (d_radix - 1)
                                : key / place.weight % d_radix;
    }

    // Returns how many values were invalid. One outside the range takes the nearest level, and a
    // NaN takes key 0, so that it fires last.
    template <class Key>
    std::size_t encode(items values, Key* keys) const
    {
        return encode(values, keys, sizeof(Key));
    }

private:
    std::size_t encode(items values, void* keys, std::size_t key_bytes) const;
    void split_into_digits();

    time_code d_code;
    item_type d_type;
    bool d_least_first;
    on_invalid d_policy;
    std::uint64_t d_top; // the greatest key
    std::uint64_t d_radix = 0;
    std::vector<digit> d_digits;
};

} // namespace gr::neurojscc::algorithms

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// What every circuit takes and reports.

#include <gnuradio/neurojscc/algorithms/item_type.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <ranges>
#include <span>
#include <type_traits>

namespace gr::neurojscc::algorithms {

constexpr bool is_float(item_type type) { return type >= item_type::float32; }
constexpr bool is_signed(item_type type) { return is_float(type) || static_cast<int>(type) % 2; }

constexpr std::size_t size_of(item_type type)
{
    if (is_float(type))
        return type == item_type::float32 ? 4 : 8;
    return std::size_t{1} << (static_cast<int>(type) / 2);
}

template <class T>
constexpr item_type type_of()
{
    if constexpr (std::is_floating_point_v<T>)
        return sizeof(T) == 4 ? item_type::float32 : item_type::float64;
    else
        return static_cast<item_type>(2 * std::countr_zero(sizeof(T)) + std::is_signed_v<T>);
}

// A view of numbers whose type is known at run time. Any vector, array or span converts to one.
struct items {
    const void* data = nullptr;
    std::size_t size = 0;
    item_type type = item_type::uint8;

    items(const void* first, std::size_t count, item_type kind)
        : data(first), size(count), type(kind)
    {
    }
    template <std::ranges::contiguous_range Range>
    items(const Range& values)
        : items(std::data(values), std::size(values), type_of<std::ranges::range_value_t<Range>>())
    {
    }

    items slice(std::size_t first, std::size_t count) const
    {
        return {static_cast<const std::byte*>(data) + first * size_of(type), count, type};
    }
    items row(std::size_t index, std::size_t length) const { return slice(index * length, length); }
    // How many rows of `length` there are. Refuses a part of one.
    std::size_t rows(std::size_t length) const;
};

// The smallest type that holds all these integers: an unsigned one unless some are negative.
item_type narrowest_type(items integers);

// For sizes that come in signed types. Refuses a negative one by its name.
std::size_t as_count(const char* name, std::int64_t value);

// The longest vector, and the largest image, that a circuit takes.
inline constexpr std::size_t max_length = std::size_t{1} << 30;

// The answer where there is none: a neuron that never fires, or an input that cannot be coded.
inline constexpr std::int32_t no_answer = -1;

// The height and width of an image or a window. A plain vector has one row.
struct extent {
    std::size_t rows = 1;
    std::size_t columns = 1;

    std::size_t area() const { return rows * columns; }
    bool operator==(const extent&) const = default;
};

// What to do about a NaN or a value outside the circuit's range.
enum class on_invalid {
    refuse, // throw
    count,  // give the result that the circuit states, and add to report::invalid
};

// What some runs of a circuit cost, one after another.
struct report {
    std::uint64_t neurons = 0;
    std::uint64_t ticks = 0; // stops at 2^64 - 1
    std::uint64_t spikes = 0;
    std::uint64_t invalid = 0; // values that could not be coded

    report& operator+=(const report& later)
    {
        neurons = std::max(neurons, later.neurons);
        ticks += std::min(later.ticks, std::numeric_limits<std::uint64_t>::max() - ticks);
        spikes += later.spikes;
        invalid += later.invalid;
        return *this;
    }
    bool operator==(const report&) const = default;
};

} // namespace gr::neurojscc::algorithms

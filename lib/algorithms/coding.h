// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Conversions of items, and the checks that the circuits share.

#include <gnuradio/neurojscc/algorithms/time_code.h>

#include <cstring>

namespace gr::neurojscc::algorithms {

// Values that one pass converts at a time, to stay in the first-level cache.
inline constexpr std::size_t chunk_length = 2048;

// The largest magnitude that weights and features may have. Their sums of squares stay finite.
inline constexpr double max_feature = std::numeric_limits<float>::max();

// Calls `action` with a zero of the unsigned type that has this many bytes.
template <class Action>
decltype(auto) with_width(std::size_t bytes, const Action& action)
{
    switch (bytes) {
    case 1:
        return action(std::uint8_t{});
    case 2:
        return action(std::uint16_t{});
    case 4:
        return action(std::uint32_t{});
    default:
        return action(std::uint64_t{});
    }
}

// Calls `action` with a zero of the item type.
template <class Action>
void with_type(item_type type, const Action& action)
{
    const auto offer = [&](auto... zeros) {
        ((type == type_of<decltype(zeros)>() ? action(zeros) : void()), ...);
    };
    offer(std::uint8_t{}, std::int8_t{}, std::uint16_t{}, std::int16_t{}, std::uint32_t{},
          std::int32_t{}, std::uint64_t{}, std::int64_t{}, float{}, double{});
}

// Calls `action` with a zero of the code's type of key.
template <class Action>
decltype(auto) with_key(const key_code& code, const Action& action)
{
    return code.is_wide() ? action(std::uint64_t{}) : action(std::uint32_t{});
}

template <class Bits>
constexpr Bits sign_bit = Bits{1} << (8 * sizeof(Bits) - 1);

// A float's key is half the range of keys, plus or minus its magnitude read as an integer.
template <class Bits>
constexpr Bits float_key(Bits bits)
{
    return bits & sign_bit<Bits> ? Bits{0} - bits : bits | sign_bit<Bits>;
}

template <class Bits>
constexpr Bits float_bits(Bits key)
{
    return key & sign_bit<Bits> ? key ^ sign_bit<Bits> : Bits{0} - key;
}

// Unsigned keys in the order of the values, or in the reverse order. They are as wide as the items,
// or 32 bits for narrower ones. Both zeros get one key, and NaN gets 0. Returns the number of NaNs.
std::size_t to_exact_keys(items values, bool reversed, void* keys, std::size_t key_bytes);
// Undoes to_exact_keys() for keys as wide as the items and not reversed.
void from_exact_keys(const void* keys, std::size_t count, item_type type, void* values);
// Returns how many values were NaN or out of range. `keys` needs room for a vector more.
std::size_t to_levels(items values, const time_code& code, bool reversed, std::uint32_t* keys);
void to_doubles(items values, double* converted);
// How many values are NaN or larger in magnitude than `limit`, which no integer may exceed.
std::size_t count_beyond(items values, double limit);
// How many values are NaN or outside the range.
std::size_t count_outside(items values, double low, double high);
// The least and the greatest of some numbers.
std::pair<double, double> range_of(std::span<const double> values);

// The number of features that are not finite floats, if the policy lets them pass.
std::size_t check_features(items values, on_invalid policy, const char* what);
void require_length(std::size_t length, const char* what);
void require_resolution(double resolution);
void require_type(items values, item_type expected);
void require_room(std::size_t given, std::size_t needed);

// picked[i] = values[stride * i + indices[i]], unless `picked` is null.
void gather(items values, std::size_t stride, std::span<const std::int32_t> indices, void* picked);

} // namespace gr::neurojscc::algorithms

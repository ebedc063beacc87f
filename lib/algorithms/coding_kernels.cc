// SPDX-License-Identifier: GPL-3.0-or-later
#include "coding.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/coding_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// The plain loops here are vectorised by the compiler, once for each instruction set.
HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::algorithms::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class Bits, class Key>
void flip_bits(const void* from, std::size_t count, bool sign, bool all, void* to)
{
    const auto mask = static_cast<Bits>((sign ? sign_bit<Bits> : 0) ^ (all ? ~Bits{0} : 0));
    const auto* HWY_RESTRICT in = static_cast<const Bits*>(from);
    auto* HWY_RESTRICT out = static_cast<Key*>(to);
    for (std::size_t i = 0; i < count; ++i)
        out[i] = static_cast<Bits>(in[i] ^ mask);
}

void integer_keys(items values, bool reversed, void* keys, std::size_t key_bytes)
{
    using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;
    const std::size_t bytes = size_of(values.type);
    const bool widens = key_bytes > bytes;
    const auto flip =
        bytes == 1   ? (widens ? flip_bits<uint8_t, uint32_t> : flip_bits<uint8_t, uint8_t>)
        : bytes == 2 ? (widens ? flip_bits<uint16_t, uint32_t> : flip_bits<uint16_t, uint16_t>)
        : bytes == 4 ? flip_bits<uint32_t, uint32_t>
                     : flip_bits<uint64_t, uint64_t>;
    flip(values.data, values.size, is_signed(values.type), reversed, keys);
}

template <class Float, class Key>
std::size_t float_keys(items values, bool reversed, void* keys)
{
    constexpr auto infinity = std::bit_cast<Key>(std::numeric_limits<Float>::infinity());
    const auto* HWY_RESTRICT in = static_cast<const std::byte*>(values.data);
    auto* HWY_RESTRICT out = static_cast<Key*>(keys);
    const Key flip = reversed ? ~Key{0} : 0;
    Key nans = 0;
    for (std::size_t i = 0; i < values.size; ++i) {
        Key bits = 0;
        std::memcpy(&bits, in + i * sizeof bits, sizeof bits);
        const Key magnitude = bits & ~sign_bit<Key>;
        out[i] = magnitude > infinity ? 0 : float_key(bits) ^ flip;
        nans += magnitude > infinity;
    }
    return nans;
}

// Key 0, which stands for NaN, comes back as NaN.
template <class Key>
void float_values(const void* keys, std::size_t count, void* values)
{
    const auto* HWY_RESTRICT in = static_cast<const Key*>(keys);
    auto* HWY_RESTRICT out = static_cast<std::byte*>(values);
    for (std::size_t i = 0; i < count; ++i) {
        const Key bits = float_bits<Key>(in[i] ? in[i] : 1);
        std::memcpy(out + i * sizeof bits, &bits, sizeof bits);
    }
}

std::size_t exact_keys(items values, bool reversed, void* keys, std::size_t key_bytes)
{
    if (values.type == item_type::float32)
        return float_keys<float, std::uint32_t>(values, reversed, keys);
    if (values.type == item_type::float64)
        return float_keys<double, std::uint64_t>(values, reversed, keys);
    integer_keys(values, reversed, keys, key_bytes);
    return 0;
}

void exact_values(const void* keys, std::size_t count, item_type type, void* values)
{
    if (type == item_type::float32)
        float_values<std::uint32_t>(keys, count, values);
    else if (type == item_type::float64)
        float_values<std::uint64_t>(keys, count, values);
    else
        integer_keys({keys, count, type}, false, values, size_of(type));
}

template <class T>
void convert(items values, double* HWY_RESTRICT converted)
{
    const auto* HWY_RESTRICT in = static_cast<const T*>(values.data);
    for (std::size_t i = 0; i < values.size; ++i)
        converted[i] = static_cast<double>(in[i]);
}

void doubles(items values, double* converted)
{
    with_type(values.type, [&]<class T>(T) { convert<T>(values, converted); });
}

std::size_t levels(items values, const time_code& code, bool reversed, std::uint32_t* keys)
{
    const hn::ScalableTag<double> d;
    const hn::Rebind<std::int32_t, decltype(d)> narrow;
    const auto low = hn::Set(d, code.low), step = hn::Set(d, code.resolution);
    const auto top = hn::Set(d, static_cast<double>(code.levels - 1));
    HWY_ALIGN double chunk[chunk_length];
    std::size_t valid = 0;
    for (std::size_t first = 0; first < values.size; first += chunk_length) {
        const std::size_t count = std::min(chunk_length, values.size - first);
        doubles(values.slice(first, count), chunk);
        for (std::size_t i = count; i % hn::Lanes(d); ++i)
            chunk[i] = NAN;
        for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
            const auto above = hn::Sub(hn::Load(d, chunk + i), low);
            const auto level = hn::Round(code.resolution == 1 ? above : hn::Div(above, step));
            const auto key = reversed ? hn::Sub(top, level) : level;
            const auto reaches_zero = hn::Ge(key, hn::Zero(d)); // false for NaN
            valid += hn::CountTrue(d, hn::And(reaches_zero, hn::Le(key, top)));
            hn::StoreU(hn::DemoteTo(narrow, hn::IfThenElseZero(reaches_zero, hn::Min(key, top))),
                       narrow, reinterpret_cast<std::int32_t*>(keys + first + i));
        }
    }
    return values.size - valid;
}

template <class Float, class Count>
std::size_t floats_beyond(items values, double limit)
{
    const auto* in = static_cast<const Float*>(values.data);
    const auto most = static_cast<Float>(limit);
    std::size_t within = 0;
    for (std::size_t first = 0; first < values.size; first += max_length) {
        Count here = 0;
        for (std::size_t i = first; i < std::min(values.size, first + max_length); ++i)
            here += std::abs(in[i]) <= most;
        within += here;
    }
    return values.size - within;
}

std::size_t beyond(items values, double limit)
{
    if (values.type == item_type::float32)
        return floats_beyond<float, std::uint32_t>(values, limit);
    return is_float(values.type) ? floats_beyond<double, std::uint64_t>(values, limit) : 0;
}

std::size_t outside(items values, double low, double high)
{
    double chunk[chunk_length];
    std::size_t within = 0;
    for (std::size_t first = 0; first < values.size; first += chunk_length) {
        const std::size_t count = std::min(chunk_length, values.size - first);
        doubles(values.slice(first, count), chunk);
        for (std::size_t i = 0; i < count; ++i)
            within += static_cast<std::size_t>(chunk[i] >= low) &
                      static_cast<std::size_t>(chunk[i] <= high);
    }
    return values.size - within;
}

// The bits that the integers use are those of their magnitudes, and a sign if any has one.
template <class T>
item_type type_holding(items values)
{
    T magnitudes = 0, signs = 0;
    for (const T value : std::span(static_cast<const T*>(values.data), values.size)) {
        const T sign = std::is_signed_v<T> ? value >> (8 * sizeof(T) - 1) : 0;
        magnitudes |= value ^ sign;
        signs |= sign;
    }
    const std::size_t has_sign = signs != 0;
    const std::size_t bits = std::bit_width(static_cast<std::uint64_t>(magnitudes)) + has_sign;
    const std::size_t bytes = std::bit_ceil(std::max<std::size_t>(bits, 8)) / 8;
    return static_cast<item_type>(2 * static_cast<std::size_t>(std::countr_zero(bytes)) + has_sign);
}

item_type narrowest(items values)
{
    item_type type = values.type;
    with_type(values.type, [&]<class T>(T) {
        if constexpr (std::is_integral_v<T>)
            type = type_holding<T>(values);
    });
    return type;
}

void extremes(std::span<const double> values, std::pair<double, double>& range)
{
    const hn::ScalableTag<double> d;
    auto least = hn::Set(d, values.front()), greatest = least;
    std::size_t i = 0;
    for (; i + hn::Lanes(d) <= values.size(); i += hn::Lanes(d)) {
        least = hn::Min(least, hn::LoadU(d, &values[i]));
        greatest = hn::Max(greatest, hn::LoadU(d, &values[i]));
    }
    range = {hn::GetLane(hn::MinOfLanes(d, least)), hn::GetLane(hn::MaxOfLanes(d, greatest))};
    for (const double value : values.subspan(i))
        range = {std::min(range.first, value), std::max(range.second, value)};
}

} // namespace gr::neurojscc::algorithms::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::algorithms {

HWY_EXPORT(exact_keys);
HWY_EXPORT(exact_values);
HWY_EXPORT(levels);
HWY_EXPORT(doubles);
HWY_EXPORT(beyond);
HWY_EXPORT(outside);
HWY_EXPORT(narrowest);
HWY_EXPORT(extremes);

item_type narrowest_type(items integers) { return HWY_DYNAMIC_DISPATCH(narrowest)(integers); }

std::size_t to_exact_keys(items values, bool reversed, void* keys, std::size_t key_bytes)
{
    return HWY_DYNAMIC_DISPATCH(exact_keys)(values, reversed, keys, key_bytes);
}

void from_exact_keys(const void* keys, std::size_t count, item_type type, void* values)
{
    HWY_DYNAMIC_DISPATCH(exact_values)(keys, count, type, values);
}

std::size_t to_levels(items values, const time_code& code, bool reversed, std::uint32_t* keys)
{
    return HWY_DYNAMIC_DISPATCH(levels)(values, code, reversed, keys);
}

void to_doubles(items values, double* converted)
{
    HWY_DYNAMIC_DISPATCH(doubles)(values, converted);
}

std::size_t count_beyond(items values, double limit)
{
    return HWY_DYNAMIC_DISPATCH(beyond)(values, limit);
}

std::size_t count_outside(items values, double low, double high)
{
    return HWY_DYNAMIC_DISPATCH(outside)(values, low, high);
}

std::pair<double, double> range_of(std::span<const double> values)
{
    std::pair<double, double> range;
    HWY_DYNAMIC_DISPATCH(extremes)(values, range);
    return range;
}

} // namespace gr::neurojscc::algorithms
#endif

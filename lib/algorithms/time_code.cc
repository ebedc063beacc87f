// SPDX-License-Identifier: GPL-3.0-or-later
#include "coding.h"

#include <gnuradio/neurojscc/core/error.h>

#include <cmath>

namespace gr::neurojscc::algorithms {
namespace {

constexpr std::uint64_t most_levels_in_one_digit = 65536;

// Whether radix^count > top.
bool covers(std::uint64_t radix, int count, std::uint64_t top)
{
    for (int i = 0; i < count; ++i)
        top /= radix;
    return top == 0;
}

std::uint64_t least_radix(std::uint64_t top, int count)
{
    const double root = std::pow(static_cast<double>(top), 1.0 / count);
    require(root <= 0x1p32, "a digit has at most 2^32 levels: use more digits");
    auto radix = std::max<std::uint64_t>(3, static_cast<std::uint64_t>(root)) - 1;
    while (!covers(radix, count, top))
        ++radix;
    return radix;
}

} // namespace

key_code::key_code(const time_code& code, item_type type, bool least_first, on_invalid policy)
    : d_code(code), d_type(type), d_least_first(least_first), d_policy(policy),
      d_top(code.levels ? code.levels - 1 : ~std::uint64_t{0} >> (64 - 8 * size_of(type)))
{
    require(code.levels <= time_code::max_levels, "levels must be at most {}, not {}",
            time_code::max_levels, code.levels);
    require_between("low", code.low, -0x1p52, 0x1p52);
    require_resolution(code.resolution);
    require_between("digits", code.digits, 0, 64);
    require(code.levels || (code.low == 0 && code.resolution == 1),
            "low and resolution need levels: without them the code is exact");
    split_into_digits();
}

bool key_code::is_one_to_one() const
{
    return !is_float(d_type) && d_code.resolution == 1 && d_code.low == std::floor(d_code.low);
}

void key_code::split_into_digits()
{
    int count = d_code.digits;
    if (count == 0 && d_top >= most_levels_in_one_digit) {
        d_radix = 256;
        count = (static_cast<int>(std::bit_width(d_top)) + 7) / 8;
    } else {
        count = std::max(count, 1);
        d_radix = least_radix(d_top, count);
        // A lone digit needs no division, whatever its levels.
        d_radix = count == 1 ? std::bit_ceil(d_radix) : d_radix;
    }
    d_digits.reserve(count);
    for (std::uint64_t weight = 1;; weight *= d_radix) {
        const std::uint64_t highest = d_top / weight;
        const int shift = std::has_single_bit(d_radix) ? std::countr_zero(weight) : -1;
        d_digits.insert(d_digits.begin(), {weight, std::min(highest, d_radix - 1) + 1, shift});
        if (highest < d_radix)
            break;
    }
}

std::size_t key_code::encode(items values, void* keys, std::size_t key_bytes) const
{
    require_type(values, d_type);
    const std::size_t invalid =
        d_code.levels ? to_levels(values, d_code, d_least_first, static_cast<std::uint32_t*>(keys))
                      : to_exact_keys(values, d_least_first, keys, key_bytes);
    if (invalid == 0 || d_policy == on_invalid::count)
        return invalid;
    require(count_beyond(values, INFINITY) == 0, "there is a NaN among the values");
    fail("a value is outside the time code's range, {} to {}", d_code.low,
         d_code.low + static_cast<double>(d_top) * d_code.resolution);
}

} // namespace gr::neurojscc::algorithms

// SPDX-License-Identifier: GPL-3.0-or-later
#include "coding.h"

#include <gnuradio/neurojscc/core/error.h>

namespace gr::neurojscc::algorithms {

std::size_t items::rows(std::size_t length) const
{
    require(length > 0 && size % length == 0, "{} values are not whole rows of length {}", size,
            length);
    return size / length;
}

std::size_t as_count(const char* name, std::int64_t value)
{
    require(value >= 0, "{} must not be negative, and is {}", name, value);
    return static_cast<std::size_t>(value);
}

std::size_t check_features(items values, on_invalid policy, const char* what)
{
    const std::size_t invalid = count_beyond(values, max_feature);
    require(invalid == 0 || policy == on_invalid::count,
            "there is a NaN, an infinity or a magnitude above {:.2g} in {}", max_feature, what);
    return invalid;
}

void require_length(std::size_t length, const char* what)
{
    require(length > 0, "{} is empty", what);
    require(length <= max_length, "{} has {} values, and the limit is {}", what, length,
            max_length);
}

void require_resolution(double resolution)
{
    require_between("resolution", resolution, 1e-100, 1e100);
}

void require_type(items values, item_type expected)
{
    require(values.type == expected, "the values have another type than the circuit was made for");
}

void require_room(std::size_t given, std::size_t needed)
{
    require(given == needed, "there is room for {} results, but there are {}", given, needed);
}

void gather(items values, std::size_t stride, std::span<const std::int32_t> indices, void* picked)
{
    if (!picked)
        return;
    with_width(size_of(values.type), [=](auto word) {
        const auto* from = static_cast<const std::byte*>(values.data);
        auto* to = static_cast<std::byte*>(picked);
        for (std::size_t i = 0; i < indices.size(); ++i)
            std::memcpy(to + i * sizeof word, from + (stride * i + indices[i]) * sizeof word,
                        sizeof word);
    });
}

} // namespace gr::neurojscc::algorithms

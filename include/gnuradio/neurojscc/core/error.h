// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace gr::neurojscc {

// Anything that the user can put right: a setting, a file, a size. ValueError in Python.
class error : public std::invalid_argument
{
public:
    using std::invalid_argument::invalid_argument;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args)
{
    throw error(fmt::format(message, std::forward<Args>(args)...));
}

template <class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args)
{
    if (!condition) [[unlikely]]
        fail(message, std::forward<Args>(args)...);
}

// Refuses NaN too.
inline void require_between(const char* name, double value, double lowest, double highest)
{
    require(value >= lowest && value <= highest, "{} must be between {} and {}, not {}", name,
            lowest, highest, value);
}

} // namespace gr::neurojscc

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// What a table's columns mean, from the user's options, a header or the values. Text files and
// NumPy arrays share this.

#include <gnuradio/neurojscc/events/recording.h>

namespace gr::neurojscc::events {

enum class role { t, x, y, p, other };

// The value is the length of the unit in nanoseconds.
enum class time_unit : std::int64_t { ns = 1, us = 1'000, ms = 1'000'000, s = 1'000'000'000 };

std::optional<time_unit> time_unit_named(std::string_view word);

struct column_names {
    std::vector<role> roles;
    std::optional<time_unit> unit; // as in "time [ms]"

    // A role that is named twice stays with the first.
    explicit column_names(const std::vector<std::string_view>& names = {});
    // From a list such as "x,y,p,t".
    static column_names parse(std::string_view list);

    bool has(role wanted) const;
    std::size_t known() const;
};

// A table's first rows, by column. A cell that is not a number is NaN.
using table_sample = std::vector<std::vector<double>>;

// Whether a table with no header is likely to hold events rather than a signal.
bool looks_like_events(const table_sample& sample);

bool has_constant_column(const table_sample& sample);

struct table_layout {
    std::vector<role> roles;
    time_unit unit = time_unit::us;
    bool needs_whole_times = false; // because that is all that the unit was judged by
};

// Takes the options first, then the header, then the values. If doubt remains, the error names the
// option that settles it.
table_layout choose_layout(const std::string& name,
                           column_names header,
                           const table_sample& sample,
                           const read_options& options);

constexpr const char* fraction_in_whole_times =
    "a time has a fraction, though the first ones were whole microseconds; "
    "give the unit with --time-unit";

// A table's cell. Whole numbers are exact, even where a double would round them.
struct number {
    std::int64_t whole = 0;
    double fraction = 0; // has the sign of the whole

    // Nothing for NaN and for values beyond 64 bits.
    static std::optional<number> from(double value)
    {
        if (!(value > -0x1p63 && value < 0x1p63))
            return {};
        const auto whole = static_cast<std::int64_t>(value);
        return number{whole, value - static_cast<double>(whole)};
    }
};

// In microseconds; nothing if it is out of range.
std::optional<std::int64_t> to_microseconds(const number& time, time_unit unit);

} // namespace gr::neurojscc::events

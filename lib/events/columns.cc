// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/columns.h"

#include "events/formats.h"

#include <algorithm>
#include <cmath>

namespace gr::neurojscc::events {
namespace {

using column = std::vector<double>;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words)
{
    return std::ranges::find(words, word) != words.end();
}

// "Time [µs]" gives "time" and "µs".
std::vector<std::string> words_of(std::string_view name)
{
    std::vector<std::string> words(1);
    for (const char c : lower_case(name)) {
        if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (c & 0x80))
            words.back() += c;
        else if (!words.back().empty())
            words.emplace_back();
    }
    return words;
}

role role_of(const std::vector<std::string>& words)
{
    for (const auto& word : words) {
        if (is_among(word, {"t", "ts", "time", "times", "timestamp", "timestamps"}))
            return role::t;
        if (is_among(word, {"x", "xs", "xpos", "xaddr"}))
            return role::x;
        if (is_among(word, {"y", "ys", "ypos", "yaddr"}))
            return role::y;
        if (is_among(word, {"p", "ps", "pol", "polarity", "polarities", "on"}))
            return role::p;
    }
    return role::other;
}

bool is_whole(double value) { return value == std::floor(value); }

bool is_constant(const column& values)
{
    return std::ranges::adjacent_find(values, std::ranges::not_equal_to()) == values.end();
}

bool could_be_polarity(const column& values)
{
    return std::ranges::all_of(values, [](double v) { return v == 0 || std::abs(v) == 1; });
}

bool could_be_coordinate(const column& values)
{
    return std::ranges::all_of(
        values, [](double v) { return v >= 0 && v < sensor_size::longest_side && is_whole(v); });
}

bool is_rising(const column& values)
{
    return !could_be_polarity(values) && !is_constant(values) && std::ranges::is_sorted(values);
}

// Gives `wanted` to the only free column that passes `test`, if there is exactly one.
template <class Test>
void assign(column_names& names, const table_sample& sample, role wanted, const Test& test)
{
    std::vector<std::size_t> passed;
    for (std::size_t i = 0; i < sample.size(); ++i)
        if (names.roles[i] == role::other && test(sample[i]))
            passed.push_back(i);
    if (passed.size() == 1 && !names.has(wanted))
        names.roles[passed[0]] = wanted;
}

// Only a table of four columns says enough about itself. Of its coordinates, x comes first.
void infer_roles(column_names& names, const table_sample& sample)
{
    assign(names, sample, role::t, [](const column& values) {
        return !could_be_coordinate(values) && !could_be_polarity(values);
    });
    assign(names, sample, role::t, is_rising);
    assign(names, sample, role::p, could_be_polarity);
    assign(names, sample, role::p,
           [](const column& values) { return could_be_polarity(values) && !is_constant(values); });
    if (names.known() == 3)
        assign(names, sample, role::t, [](const column& /*values*/) { return true; });
    if (!names.has(role::t) || !names.has(role::p))
        return;
    for (const role coordinate : {role::x, role::y})
        if (!names.has(coordinate))
            *std::ranges::find(names.roles, role::other) = coordinate;
}

std::vector<role>
choose_roles(const std::string& name, column_names names, const table_sample& sample)
{
    names.roles.resize(sample.size(), role::other);
    if (sample.size() == 4 && names.known() < 4)
        infer_roles(names, sample);
    const bool is_complete = names.known() == std::min<std::size_t>(4, sample.size());
    require(is_complete && names.has(role::t) && names.has(role::x),
            "'{}': its {} columns are ambiguous; give their order, as in --columns t,x,y,p", name,
            sample.size());
    return names.roles;
}

// Whole numbers are microseconds and fractions are seconds, unless the values speak against it.
time_unit infer_unit(const std::string& name, const column& times, const read_options& options)
{
    const auto doubt = [&](bool is_doubtful, const char* units) {
        require(!is_doubtful,
                "'{}': its times are ambiguous, and may be {}; say which with "
                "--time-unit s, ms, us or ns",
                name, units);
    };
    const auto [earliest, latest] = std::ranges::minmax(times);
    if (std::ranges::all_of(times, is_whole)) {
        doubt(earliest > 1e17, "microseconds or nanoseconds"); // 3,000 years of microseconds
        return time_unit::us;
    }
    const double span = latest - earliest;
    doubt(span > 10 + static_cast<double>(times.size()), "seconds or a smaller unit");
    if (std::ranges::all_of(
            times, [](double t) { return std::abs(t * 1e3 - std::round(t * 1e3)) < 1e-4; })) {
        doubt(span > 10, "seconds or milliseconds");
        options.warn(fmt::format("'{}': times with three decimals are ambiguous; taking them as "
                                 "seconds (see --time-unit)",
                                 name));
    }
    return time_unit::s;
}

} // namespace

std::optional<time_unit> time_unit_named(std::string_view word)
{
    if (is_among(word, {"s", "sec", "secs", "second", "seconds"}))
        return time_unit::s;
    if (is_among(word, {"ms", "msec", "millis", "milliseconds"}))
        return time_unit::ms;
    if (is_among(word, {"us", "µs", "μs", "usec", "micros", "microseconds"}))
        return time_unit::us;
    if (is_among(word, {"ns", "nsec", "nanos", "nanoseconds"}))
        return time_unit::ns;
    return {};
}

column_names::column_names(const std::vector<std::string_view>& names)
{
    for (const auto name : names) {
        const auto words = words_of(name);
        const role named = role_of(words);
        roles.push_back(named == role::other || has(named) ? role::other : named);
        for (const auto& word : words)
            if (roles.back() == role::t && !unit)
                unit = time_unit_named(word);
    }
}

column_names column_names::parse(std::string_view list)
{
    std::vector<std::string_view> names;
    for (std::size_t first = 0, end = 0; first <= list.size(); first = end + 1) {
        end = std::min(list.find(',', first), list.size());
        names.push_back(list.substr(first, end - first));
    }
    return column_names(names);
}

bool column_names::has(role wanted) const { return std::ranges::count(roles, wanted) > 0; }

std::size_t column_names::known() const
{
    return roles.size() - std::ranges::count(roles, role::other);
}

bool looks_like_events(const table_sample& sample)
{
    const auto could_be_address = [](const column& values) {
        return could_be_coordinate(values) || could_be_polarity(values);
    };
    const auto is_mostly_rising = [](const column& values) {
        std::size_t falls = 0;
        for (std::size_t i = 1; i < values.size(); ++i)
            falls += values[i] < values[i - 1];
        return !could_be_polarity(values) && falls <= values.size() / 20;
    };
    return sample.size() == 4 &&
           (sample[0].empty() || (std::ranges::count_if(sample, could_be_address) >= 3 &&
                                  std::ranges::any_of(sample, could_be_polarity) &&
                                  std::ranges::any_of(sample, is_mostly_rising)));
}

bool has_constant_column(const table_sample& sample)
{
    return std::ranges::any_of(sample, is_constant);
}

table_layout choose_layout(const std::string& name,
                           column_names header,
                           const table_sample& sample,
                           const read_options& options)
{
    table_layout layout;
    if (options.columns.empty()) {
        layout.roles = choose_roles(name, header, sample);
        if (std::ranges::count(layout.roles, role::p) == 0)
            options.warn(fmt::format("'{}' has no column of polarities; taking all as ON", name));
    } else {
        header = column_names::parse(options.columns);
        require(header.roles.size() == sample.size(), "'{}' has {} columns, and --columns names {}",
                name, sample.size(), header.roles.size());
        layout.roles = header.roles;
    }
    auto times = sample[std::ranges::find(layout.roles, role::t) - layout.roles.begin()];
    std::erase_if(times, [](double t) { return !std::isfinite(t); });
    const auto stated =
        options.time_unit.empty() ? header.unit : time_unit_named(options.time_unit);
    if (stated || !times.empty())
        layout.unit = stated ? *stated : infer_unit(name, times, options);
    layout.needs_whole_times = !stated && layout.unit == time_unit::us;
    return layout;
}

std::optional<std::int64_t> to_microseconds(const number& time, time_unit unit)
{
    if (unit == time_unit::ns)
        return time.whole / 1000 + time.whole % 1000 / 500;
    const auto scale = static_cast<std::int64_t>(unit) / 1000;
    std::int64_t whole = 0;
    if (__builtin_mul_overflow(time.whole, scale, &whole) || whole >= latest_time ||
        whole <= -latest_time)
        return {};
    const double part = time.fraction * static_cast<double>(scale);
    return whole + static_cast<std::int64_t>(part + std::copysign(0.5, part));
}

} // namespace gr::neurojscc::events

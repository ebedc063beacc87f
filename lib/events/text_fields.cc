// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/text_fields.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

namespace gr::neurojscc::events {
namespace {

using fields = std::vector<std::string_view>;
constexpr std::string_view separators = ";\t,| ";
constexpr std::size_t most_columns = 64;

std::string_view trimmed(std::string_view text, std::string_view unwanted)
{
    text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
    return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

// Keeps quoted text whole, and a unit in brackets with its name. Drops empty fields at the end.
fields split(std::string_view line, char separator)
{
    const bool merges_runs = separator == ' ' || separator == '\t';
    fields found;
    bool is_quoted = false;
    for (std::size_t first = 0, i = 0; i <= line.size() && found.size() <= most_columns; ++i) {
        if (i < line.size()) {
            is_quoted ^= line[i] == '"';
            const bool precedes_unit = separator == ' ' && line.find_first_of("([", i) == i + 1;
            if (is_quoted || precedes_unit ||
                !(line[i] == separator || (separator == ' ' && line[i] == '\t')))
                continue;
        }
        const auto field = trimmed(line.substr(first, i - first), " \t\"");
        if (!field.empty() || !merges_runs)
            found.push_back(field);
        first = i + 1;
    }
    while (!found.empty() && found.back().empty())
        found.pop_back();
    return found;
}

// A field lies within its line, so a line end follows it somewhere.
double value_of(std::string_view field, char separator)
{
    number value;
    const char* end =
        field.empty() ? nullptr : scan_number(&field.front(), separator == ',' ? '.' : ',', value);
    return end && end == field.data() + field.size()
               ? static_cast<double>(value.whole) + value.fraction
               : NAN;
}

// A spreadsheet's error cells start as comments do, and must not pass for them.
bool starts_comment(std::string_view text)
{
    const auto cell = text.substr(0, text.find_first_of(";\t,| \""));
    return text.starts_with('#') && cell != "#N/A" && cell != "#NAME?" && cell != "#DIV/0!" &&
           cell != "#REF!" && cell != "#VALUE!" && cell != "#NUM!" && cell != "#NULL!";
}

std::string_view without_comment(std::string_view line)
{
    const auto mark = std::min(line.find('#'), line.size());
    return starts_comment(line.substr(mark)) ? line.substr(0, mark) : line;
}

struct row_shape {
    std::size_t numbers = 0;
    std::size_t columns = 0;
    char separator = ',';

    row_shape() = default;
    row_shape(std::string_view line, char between) : separator(between)
    {
        for (const auto field : split(without_comment(line), separator)) {
            ++columns;
            numbers += !std::isnan(value_of(field, separator));
        }
    }
    bool is_mostly_numbers() const
    {
        return numbers >= 2 && (numbers >= 4 || 2 * numbers > columns);
    }
    auto operator<=>(const row_shape&) const = default;
};

// With the separator that gives the most numbers.
row_shape best_shape(std::string_view line)
{
    row_shape best;
    for (const char separator : separators)
        if (const row_shape shape(line, separator); shape.numbers > best.numbers)
            best = shape;
    return best;
}

// Titles may hold numbers too, so the rows are what most of the first lines look like.
std::optional<row_shape> usual_shape(const fields& lines)
{
    constexpr std::size_t enough_votes = 24;
    std::map<row_shape, std::size_t> votes;
    for (const auto line : lines)
        if (const auto shape = is_comment(line) ? row_shape() : best_shape(line);
            shape.is_mostly_numbers() && ++votes[shape] == enough_votes)
            break;
    const auto winner = std::max_element(votes.rbegin(), votes.rend(),
                                         [](auto& a, auto& b) { return a.second < b.second; });
    return votes.empty() ? std::nullopt : std::optional(winner->first);
}

// A damaged first row must be reported, not passed over as a title.
bool starts_the_rows(std::string_view line, const row_shape& usual)
{
    if (is_comment(line) || split(line, usual.separator) == fields{"0", "1", "2", "3"})
        return false; // pandas numbers the columns that have no names
    const row_shape shape(line, usual.separator);
    return shape.columns == usual.columns ? shape.numbers >= 2 && shape.numbers + 1 >= usual.numbers
                                          : shape.numbers >= 3 && shape.numbers == shape.columns;
}

// The names on a line, if it could head `columns` columns. Zero stands for any number.
column_names names_on(std::string_view line, std::size_t columns)
{
    line = trimmed(line, "#%/ ");
    if (const auto colon = line.find(": "); colon != std::string_view::npos)
        line.remove_prefix(colon + 2); // as in "columns: t x y p"
    column_names best;
    for (const char separator : separators) {
        column_names names(split(line, separator));
        if (names.known() == 4 && names.roles.size() + 1 == columns)
            names.roles.insert(names.roles.begin(), role::other); // rows start with their number
        while (columns && names.known() == 4 && names.roles.size() > columns &&
               names.roles.back() == role::other)
            names.roles.pop_back(); // over a column that is mostly empty
        if (names.known() >= 2 && names.known() > best.known() &&
            (columns == 0 || names.roles.size() == columns))
            best = names;
    }
    return best;
}

fields lines_of(std::string_view text)
{
    fields lines;
    for (auto first = text.begin(); first < text.end();) {
        const auto end = std::find_if(first, text.end(), is_line_end);
        if (!is_blank({first, end}))
            lines.emplace_back(first, end);
        first = std::min(end, text.end() - 1) + 1;
    }
    return lines;
}

table_sample sample_of(std::span<const std::string_view> lines, const row_shape& shape)
{
    table_sample sample(shape.columns);
    for (const auto line : lines) {
        const auto row =
            is_comment(line) ? fields() : split(without_comment(line), shape.separator);
        std::vector<double> values;
        for (const auto field : row)
            values.push_back(value_of(field, shape.separator));
        const std::size_t numbers =
            std::ranges::count_if(values, [](double v) { return !std::isnan(v); });
        // The reader reports damaged rows when it comes to them, with their line numbers.
        for (std::size_t i = 0;
             row.size() == shape.columns && numbers >= shape.numbers && i < row.size(); ++i)
            sample[i].push_back(values[i]);
    }
    return sample;
}

} // namespace

const char* scan_rare_number(const char* text, char other_point, number& value)
{
    const auto spells = [&](std::string_view word) {
        return std::equal(word.begin(), word.end(), text,
                          [](char wanted, char found) { return (found | ' ') == wanted; });
    };
    if (spells("true") || spells("false")) {
        value = {spells("true"), 0};
        return text + (value.whole ? 4 : 5);
    }
    text += *text == '+';
    std::array<char, 40> plain{};
    std::size_t length = 0;
    for (; length < plain.size() && !is_line_end(text[length]); ++length)
        plain[length] = text[length] == other_point ? '.' : text[length];
    double parsed = 0;
    const auto [end, problem] = std::from_chars(plain.data(), plain.data() + length, parsed);
    const auto exact = number::from(parsed);
    if (problem != std::errc() || !exact)
        return nullptr;
    value = *exact;
    return text + (end - plain.data());
}

bool is_comment(std::string_view line)
{
    line = trimmed(line, " \t\"");
    return starts_comment(line) || line.starts_with('%') || line.starts_with("//");
}

bool is_blank(std::string_view line) { return trimmed(line, ";\t,| \"\x1a").empty(); }

text_preamble study_text(std::string_view text)
{
    const auto lines = lines_of(text);
    const auto shape = usual_shape(lines);
    const auto first_row = std::ranges::find_if(
        lines, [&](std::string_view line) { return shape && starts_the_rows(line, *shape); });

    text_preamble found;
    found.has_rows = shape && first_row != lines.end();
    found.length = found.has_rows ? first_row->data() - text.data() : text.size();
    for (const auto line : std::span(lines.begin(), first_row)) {
        const auto names = names_on(line, shape ? shape->columns : 0);
        found.has_prose |= names.known() == 0 && !is_comment(line);
        if (names.known() > 0 && names.known() >= found.header.known())
            found.header = names;
    }
    if (shape && found.has_rows) {
        found.separator = shape->separator;
        found.sample = sample_of({first_row, lines.end()}, *shape);
    }
    return found;
}

} // namespace gr::neurojscc::events

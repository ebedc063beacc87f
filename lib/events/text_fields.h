// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// The lines and numbers of a text table.

#include "events/byte_stream.h"
#include "events/columns.h"

#include <array>

namespace gr::neurojscc::events {

inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// For exponents, "true" and "false", which scan_number passes on.
const char* scan_rare_number(const char* text, char other_point, number& value);

// Reads a number from text that ends in a line end, and returns where it stops, or null. The
// decimal point is '.' or `other_point`.
inline const char* scan_number(const char* text, char other_point, number& value)
{
    constexpr std::ptrdiff_t most_digits = 19;
    static constexpr std::array<double, 13> powers{1,   1e1, 1e2, 1e3,  1e4,  1e5, 1e6,
                                                   1e7, 1e8, 1e9, 1e10, 1e11, 1e12};
    const bool is_negative = *text == '-';
    const char* const first = text + (is_negative | (*text == '+'));
    const char* at = first;
    std::uint64_t whole = 0;
    for (; is_digit(*at); ++at)
        whole = whole * 10 + (*at - '0');
    if (at == first || at - first > most_digits || whole >> 63) [[unlikely]]
        return scan_rare_number(text, other_point, value);
    const int sign = 1 - 2 * is_negative;
    value = {sign * static_cast<std::int64_t>(whole), 0};
    if (*at == '.' || (*at == other_point && is_digit(at[1]))) {
        std::int64_t digits = 0;
        std::size_t places = 0;
        for (++at; is_digit(*at) && places + 1 < powers.size(); ++at, ++places)
            digits = digits * 10 + (*at - '0');
        while (is_digit(*at))
            ++at;
        value.fraction = static_cast<double>(sign * digits) / powers[places];
    }
    return (*at | ' ') == 'e' ? scan_rare_number(text, other_point, value) : at;
}

bool is_comment(std::string_view line);
// Spreadsheets save an empty row as its separators.
bool is_blank(std::string_view line);

// What the start of a text file shows about its table.
struct text_preamble {
    std::size_t length = 0; // up to the first row of numbers
    bool has_rows = false;
    bool has_prose = false; // other than comments and a header
    char separator = ',';   // a space stands for any run of spaces and tabs
    column_names header;
    table_sample sample;
};

// `text` is whole lines.
text_preamble study_text(std::string_view text);

} // namespace gr::neurojscc::events

// SPDX-License-Identifier: GPL-3.0-or-later
// CSV and other tables of text, one event to a line.
#include "events/text_fields.h"
#include "events/word_reader.h"

#include <algorithm>

namespace gr::neurojscc::events {
namespace {

constexpr std::size_t longest_line = 1 << 16;

std::string_view whole_lines(std::string_view text)
{
    return text.substr(0, text.find_last_of("\r\n") + 1);
}

// Up to `length` bytes, as whole lines.
std::string first_lines(byte_stream& in, std::size_t length)
{
    const auto text = as_text(in.peek(length)).substr(0, length);
    return text.size() == in.left() ? std::string(text) + '\n' : std::string(whole_lines(text));
}

class row_parser
{
public:
    row_parser() = default;
    row_parser(table_layout layout, char separator, sensor_size bounds)
        : d_layout(std::move(layout)), d_separator(separator),
          d_other_point(separator == ',' ? '.' : ','), d_bounds(bounds)
    {
        for (; d_layout.roles.back() == role::other; d_layout.roles.pop_back())
            d_ignores_rest = true;
    }

    // Moves `at` to the line's end, or returns what is wrong with the line.
    const char* parse(const char*& at, event& parsed) const
    {
        std::array<number, 4> cells{{{}, {}, {}, {1, 0}}};
        const char* next = at;
        for (const role& column : d_layout.roles) {
            next = column == role::other ? skip_cell(next)
                                         : scan_cell(next, cells[static_cast<int>(column)]);
            if (next && &column != &d_layout.roles.back())
                next = skip_separator(next);
            if (!next) [[unlikely]]
                return "a value is missing or is not a number";
        }
        if (!is_line_end(*next)) [[unlikely]]
            next = skip_rest(next);
        if (!next) [[unlikely]]
            return "there is more than the other rows have";
        const char* problem = to_event(cells, parsed);
        at = problem ? at : next;
        return problem;
    }

private:
    static const char* skip_spaces(const char* at)
    {
        while (*at == ' ' || *at == '\t')
            ++at;
        return at;
    }

    const char* scan_cell(const char* at, number& value) const
    {
        at = skip_spaces(at);
        if (*at != '"') [[likely]]
            return scan_number(at, d_other_point, value);
        at = scan_number(skip_spaces(at + 1), d_other_point, value);
        return at && *(at = skip_spaces(at)) == '"' ? at + 1 : nullptr;
    }

    const char* skip_cell(const char* at) const
    {
        bool is_quoted = false;
        for (at = skip_spaces(at); !is_line_end(*at) && (is_quoted || !separates(*at)); ++at)
            is_quoted ^= *at == '"';
        return at;
    }

    bool separates(char c) const { return c == d_separator || (d_separator == ' ' && c == '\t'); }

    const char* skip_separator(const char* at) const
    {
        for (; !separates(*at); ++at)
            if (*at != ' ' && *at != '\t')
                return nullptr;
        return at + 1;
    }

    const char* skip_rest(const char* at) const
    {
        const bool is_separated = skip_separator(at);
        while (*at == d_separator || *at == ' ' || *at == '\t' || *at == '"')
            ++at;
        if (!is_line_end(*at) && *at != '#' && !(d_ignores_rest && is_separated))
            return nullptr;
        while (!is_line_end(*at))
            ++at;
        return at;
    }

    const char* to_event(const std::array<number, 4>& cells, event& parsed) const
    {
        const auto& [t, x, y, p] = cells;
        if (x.fraction != 0 || y.fraction != 0 || x.whole < 0 || y.whole < 0)
            return "a coordinate is negative or has a fraction";
        if (x.whole >= d_bounds.width || y.whole >= d_bounds.height)
            return outside_sensor;
        if (p.fraction != 0 || p.whole < -1 || p.whole > 1)
            return "the polarity is not 0, 1, -1, true or false";
        if (d_layout.needs_whole_times && t.fraction != 0)
            return fraction_in_whole_times;
        const auto time = to_microseconds(t, d_layout.unit);
        if (!time)
            return "the time is out of range";
        parsed = make_event(*time, x.whole, y.whole, p.whole > 0);
        return nullptr;
    }

    table_layout d_layout;
    char d_separator = ',';
    char d_other_point = '.';
    sensor_size d_bounds;
    bool d_ignores_rest = false;
};

class text_reader : public event_reader
{
public:
    text_reader(byte_stream in, const read_options& options)
        : d_in(std::move(in)), d_warn(options.warn)
    {
        format = "text";
        sensor = options.sensor;
        const auto start = as_text(d_in.peek(3));
        if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))
            d_in.refuse("the text is UTF-16; save it as UTF-8");
        if (start.starts_with("\xef\xbb\xbf"))
            d_in.skip(3);
        // A scene may start with one time or one polarity, and then more rows are needed.
        constexpr std::size_t largest_sample = 2 << 20;
        std::size_t length = 8 << 10;
        while (
            !begin(length, length >= std::min<std::uint64_t>(d_in.left(), largest_sample), options))
            length *= 16;
    }

    std::size_t read(std::span<event> room) override
    {
        std::size_t count = 0;
        while (count < room.size() && d_in.left() > 0) {
            auto lines = whole_lines(as_text(d_in.peek(1)));
            if (lines.empty())
                lines = whole_lines(as_text(d_in.peek(longest_line)));
            count += lines.empty() ? read_unended_line(room[count])
                                   : read_lines(lines, room.subspan(count));
            if (count)
                d_last_time = room[count - 1].t;
        }
        return count;
    }

private:
    // Works out the layout from the first `length` bytes. False if more would tell more.
    bool begin(std::size_t length, bool is_last_try, const read_options& options)
    {
        const auto text = first_lines(d_in, length);
        const auto preamble = study_text(text);
        if (!is_last_try && (!preamble.has_rows || has_constant_column(preamble.sample)))
            return false;
        if (preamble.has_rows) {
            d_parser = {choose_layout(d_in.name(), preamble.header, preamble.sample, options),
                        preamble.separator, bounds_of(sensor)};
        } else if (length < d_in.left() || (preamble.has_prose && preamble.header.known() < 3)) {
            d_in.refuse("found no rows of events, such as 't,x,y,p'");
        }
        d_line += std::count(text.begin(),
                             text.begin() + std::ssize(text.substr(0, preamble.length)), '\n');
        d_in.skip(preamble.length);
        return true;
    }

    std::size_t read_lines(std::string_view lines, std::span<event> room)
    {
        const char* at = lines.data();
        const char* const end = at + lines.size();
        std::size_t count = 0;
        while (at < end && count < room.size()) {
            if (const char* problem = d_parser.parse(at, room[count])) [[unlikely]] {
                const std::string_view line(at, std::find_if(at, end, is_line_end));
                if (!is_blank(line) && !is_comment(line))
                    d_in.refuse(fmt::format("line {}, \"{}\": {}", d_line, excerpt(line), problem),
                                at - lines.data());
                at += line.size();
            } else {
                ++count;
            }
            for (; at < end && is_line_end(*at); ++at)
                d_line += *at == '\n';
        }
        d_in.skip(at - lines.data());
        return count;
    }

    // A time that lost its last digits is still a number, but an earlier one.
    std::size_t read_unended_line(event& parsed)
    {
        if (d_in.left() >= longest_line)
            d_in.refuse(fmt::format("line {} is longer than the limit of 64 KiB", d_line));
        const std::string line(as_text(d_in.peek(longest_line)));
        const auto ended = line + '\n';
        const char* at = ended.data();
        const bool is_event =
            !d_parser.parse(at, parsed) && !(parsed.t >= 0 && parsed.t < d_last_time / 5);
        if (is_event || is_blank(line) || is_comment(line))
            d_in.skip(line.size());
        else
            d_warn(fmt::format("{}, \"{}\"", d_in.drop_rest("line"), excerpt(line)));
        return is_event;
    }

    byte_stream d_in;
    warning_sink d_warn;
    row_parser d_parser;
    std::size_t d_line = 1;
    std::int64_t d_last_time = 0;
};

} // namespace

reader_pointer open_text(byte_stream in, const read_options& options)
{
    return std::make_unique<text_reader>(std::move(in), options);
}

bool looks_like_a_table(byte_stream in)
{
    const auto text = first_lines(in, 8 << 10);
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
        return true; // reading it will say what is wrong
    const auto preamble = study_text(text);
    if (!preamble.has_rows)
        return preamble.header.known() >= 3 || (!preamble.has_prose && text.size() < in.left());
    const std::size_t lines_after =
        std::count(text.begin() + std::ssize(text.substr(0, preamble.length)), text.end(), '\n');
    return preamble.header.known() >= 2 ||
           (preamble.sample.size() >= 3 &&
            (!preamble.has_prose ||
             preamble.sample[0].size() >= std::max<std::size_t>(8, lines_after / 4)));
}

} // namespace gr::neurojscc::events

// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/word_reader.h"

#include <algorithm>

namespace gr::neurojscc::events {
namespace {

bool is_control(unsigned char c) { return c < ' ' && c != '\t' && c != '\r'; }

// The length of the header line that comes next, or zero if data does. A first word may happen to
// start with the marker, and even to hold a line feed, but then its text is very short.
std::size_t header_line_length(byte_stream& in, char marker)
{
    constexpr std::size_t longest_line = 1 << 16, word_bytes = 4;
    const auto text = as_text(in.peek(longest_line)).substr(0, longest_line);
    if (!text.starts_with(marker))
        return 0;
    const std::size_t end = std::ranges::find_if(text, is_control) - text.begin();
    if (end == text.size() && (end > 2 * word_bytes || end == 1))
        in.refuse(end == longest_line ? "a header line is longer than the limit of 64 KiB"
                                      : "the file is cut off in its header",
                  end);
    if (end == text.size() || text[end] != '\n')
        return 0;
    const bool is_short = end + 1 < word_bytes && text[end - 1] != '\r';
    return is_short && end + 1 < text.size() && text[end + 1] != marker ? 0 : end + 1;
}

} // namespace

std::vector<std::string> read_header_lines(byte_stream& in, char marker, std::string_view last)
{
    constexpr std::size_t longest_header = 4 << 20;
    std::vector<std::string> lines;
    while (const std::size_t length = header_line_length(in, marker)) {
        auto line = lower_case(as_text(in.take(length, "its header")).substr(1));
        line.erase(line.find_last_not_of(" \t\r\n") + 1);
        line.erase(0, line.find_first_not_of(' '));
        if (line == last)
            break;
        if (in.offset() > longest_header)
            in.refuse("the header is longer than the limit of 4 MiB");
        lines.push_back(std::move(line));
    }
    return lines;
}

} // namespace gr::neurojscc::events

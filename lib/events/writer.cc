// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/byte_stream.h"

#include <gnuradio/neurojscc/events/writer.h>

#include <charconv>

namespace gr::neurojscc::events {
namespace {

char separator_for(const std::filesystem::path& path)
{
    const auto extension = lower_case(path.extension().string());
    require(extension == ".npy" || extension == ".csv" || extension == ".tsv" ||
                extension == ".txt",
            "cannot write '{}': events are written as .npy, .csv, .tsv or .txt", path.string());
    return extension == ".npy"   ? '\0'
           : extension == ".csv" ? ','
           : extension == ".tsv" ? '\t'
                                 : ' ';
}

// Always 192 bytes, so that the count can be filled in at the end.
std::string npy_header(std::uint64_t events)
{
    constexpr std::string_view start("\x93NUMPY\x01\x00\xb6\x00", 10);
    return std::string(start) +
           fmt::format("{:181}\n",
                       fmt::format("{{'descr': [('t', '<i8'), ('x', '<i2'), ('y', '<i2'), "
                                   "('p', '<i4')], 'fortran_order': False, 'shape': ({},), }}",
                                   events));
}

} // namespace

event_writer::event_writer(const std::filesystem::path& path)
    : d_separator(separator_for(path)), d_file(path)
{
    d_file.write(d_separator ? fmt::format("t{0}x{0}y{0}p\n", d_separator) : npy_header(0));
}

void event_writer::write(std::span<const event> events)
{
    d_events += events.size();
    if (!d_separator)
        return d_file.write(std::as_bytes(events));
    constexpr std::size_t longest_number = 20;
    d_text.resize(events.size() * 4 * (longest_number + 1));
    char* next = d_text.data();
    for (const event& e : events) {
        for (const std::int64_t value : std::array<std::int64_t, 4>{e.t, e.x, e.y, e.p}) {
            next = std::to_chars(next, next + longest_number, value).ptr;
            *next++ = d_separator;
        }
        next[-1] = '\n';
    }
    d_file.write(std::string_view(d_text.data(), next));
}

void event_writer::finish()
{
    if (const auto header = npy_header(d_events); !d_separator)
        d_file.overwrite(0, std::as_bytes(std::span(header)));
    d_file.commit();
}

} // namespace gr::neurojscc::events

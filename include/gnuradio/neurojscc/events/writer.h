// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/files.h>
#include <gnuradio/neurojscc/events/recording.h>

namespace gr::neurojscc::events {

// Writes events piece by piece, as .npy with the fields t, x, y and p, or as .csv, .tsv or .txt
// under a header. Times are whole microseconds. The file appears whole at finish(), or not at all.
class event_writer
{
public:
    explicit event_writer(const std::filesystem::path& path);

    void write(std::span<const event> events);
    void finish();
    std::uint64_t events() const { return d_events; }

private:
    char d_separator; // zero for NumPy
    atomic_file d_file;
    std::string d_text;
    std::uint64_t d_events = 0;
};

} // namespace gr::neurojscc::events

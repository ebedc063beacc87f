// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// One function for each file format. Each takes a stream at the file's first byte.

#include <gnuradio/neurojscc/events/recording.h>

#include "events/byte_stream.h"

namespace gr::neurojscc::events {

using reader_pointer = std::unique_ptr<event_reader>;

// Times lie within this of zero, so that sums and differences of them cannot overflow.
constexpr std::int64_t latest_time = std::int64_t{1} << 60;

reader_pointer open_nmnist(byte_stream in, const read_options& options);
reader_pointer open_aedat2(byte_stream in, const read_options& options);
reader_pointer open_aedat4(byte_stream in, const read_options& options);
reader_pointer open_prophesee_raw(byte_stream in, const read_options& options);
reader_pointer open_prophesee_dat(byte_stream in, const read_options& options);
reader_pointer open_event_stream(byte_stream in, const read_options& options);
reader_pointer open_text(byte_stream in, const read_options& options);
sampled_signal read_sound(const std::string& name, byte_span file, const read_options& options);

// Whether a text file starts as a table of events does, rather than as prose.
bool looks_like_a_table(byte_stream in);

// The sensor size that a header states, unless the options replace it. Refuses an absurd one.
std::optional<sensor_size> stated_sensor(const byte_stream& in,
                                         std::int64_t width,
                                         std::int64_t height,
                                         const read_options& options);

// What no event of a recording may lie outside.
inline sensor_size bounds_of(const std::optional<sensor_size>& sensor)
{
    return sensor.value_or(sensor_size{sensor_size::longest_side, sensor_size::longest_side});
}

constexpr const char* outside_sensor = "an event lies outside the sensor";

// Refuses a signal that is too large, or has a value that is not finite.
void check_signal(const std::string& name, const sampled_signal& signal);

} // namespace gr::neurojscc::events

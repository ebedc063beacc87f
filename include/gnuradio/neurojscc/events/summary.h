// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/events/recording.h>

#include <limits>

namespace gr::neurojscc::events {

struct event_summary {
    std::uint64_t events = 0;
    std::uint64_t on_events = 0;
    std::int64_t earliest = std::numeric_limits<std::int64_t>::max(); // µs
    std::int64_t latest = std::numeric_limits<std::int64_t>::min();
    sensor_size extent; // one more than the largest coordinates
    std::optional<sensor_size> stated_sensor;

    void add(std::span<const event> more);
    std::int64_t duration_us() const { return events ? latest - earliest : 0; }
};

// Reads to the end.
event_summary summarise(event_reader& reader);

struct recording_summary {
    std::string kind; // "events", "signal" or "spikes"
    std::string format;
    std::optional<event_summary> events;
    grid shape; // of binned spikes, or a signal's channels
    std::size_t samples = 0;
    double sample_rate = 0;
    std::size_t steps = 0;
    std::size_t spikes = 0;
};

recording_summary summarise(const recording& input);

// The size of a well-known sensor that events of this extent nearly fill, or else the extent.
sensor_size likely_sensor(sensor_size extent);

// Counts for a picture of a recording, which `summary` must describe.
struct event_picture {
    static constexpr std::size_t time_bins = 200;

    grid shape; // darker and brighter, and at most 640 cells a side
    int pool = 1;
    std::vector<std::uint64_t> by_place;
    std::vector<std::uint64_t> by_time; // [2, time_bins]

    event_picture(event_reader& reader, const event_summary& summary);
};

} // namespace gr::neurojscc::events

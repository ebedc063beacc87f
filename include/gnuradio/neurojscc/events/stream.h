// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Always-on use: an endless stream of events, cut into examples where something happens.

#include <gnuradio/neurojscc/events/recording.h>

#include <deque>
#include <map>

namespace gr::neurojscc::events {

using stream_counters = std::map<std::string, std::uint64_t>;

// A live sensor or a long recording. Its times rise, bar a camera's jitter, even if the sender
// starts again from zero.
class event_stream
{
public:
    // `data` is "udp://HOST:PORT" or a file. The host is 127.0.0.1 unless given, and the port 3333;
    // port 0 takes any free one.
    static std::unique_ptr<event_stream> open(const std::string& data, const read_options& options);
    virtual ~event_stream() = default;

    // Valid until the next call. A live sensor waits a moment, and may have none.
    virtual std::span<event> next() = 0;
    // No event before this time is still expected.
    virtual std::int64_t settled_us() const = 0;
    virtual bool has_ended() const = 0;
    // Any thread may ask.
    virtual stream_counters counters() const = 0;

    std::string address; // with the port that was bound
    std::optional<sensor_size> sensor;
};

bool is_live(std::string_view data);

// Fires when enough different pixels have fired within a window, so a hot pixel counts once.
class activity_trigger
{
public:
    // Zero pixels means a hundredth of the area seen so far, and at least 20.
    activity_trigger(std::int64_t window_us, std::size_t pixels);

    // Consumes events from the front, up to the one that fires it. Returns those of that window,
    // or none.
    std::vector<event> watch(std::span<event>& events);

private:
    struct entry {
        event seen;
        bool is_counted;
    };
    std::uint8_t& is_active(const event& e);
    void forget_oldest();

    std::int64_t d_window_us;
    std::size_t d_pixels;
    sensor_size d_extent;
    std::deque<entry> d_window;
    std::vector<std::uint8_t> d_active;
    std::size_t d_count = 0;
};

class example_cutter
{
public:
    // Moves the events to keep to the front, and returns them.
    using filter = std::function<std::span<event>(std::span<event>)>;

    struct slice {
        std::span<const event> events; // valid until the next call
        std::int64_t start_us = 0;     // of the example
        std::int64_t settled_us = 0;   // the example has all its events from before this time
        bool begins = false;
        bool ends = false;
    };

    example_cutter(std::unique_ptr<event_stream> stream,
                   std::int64_t duration_us,
                   std::size_t activity,
                   filter keep = {});

    // More of an example; nothing while the scene is idle. Never waits long.
    std::optional<slice> next();
    bool has_ended() const { return !d_is_open && d_unread.empty() && d_stream->has_ended(); }
    const event_stream& stream() const { return *d_stream; }

private:
    std::unique_ptr<event_stream> d_stream;
    std::int64_t d_duration_us;
    activity_trigger d_trigger;
    filter d_keep;
    std::span<event> d_unread;
    std::vector<event> d_lead_in;
    std::int64_t d_start_us = 0;
    bool d_is_open = false;
};

} // namespace gr::neurojscc::events

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/events/stream.h>

#include "events/word_reader.h"

namespace gr::neurojscc::events {

// Makes a stream's times rise, and counts the times that they did not.
class rising_clock
{
public:
    // A step back of more than a camera's jitter is a restart, `pause_us` after the last event.
    std::int64_t operator()(std::int64_t t, std::int64_t pause_us = 0)
    {
        constexpr std::int64_t jitter_us = 1000;
        if (d_has_started && t + d_offset < d_last) [[unlikely]] {
            ++backward_steps;
            if (t + d_offset < d_last - jitter_us)
                d_offset = std::min(d_last + pause_us - t, 2 * latest_time);
        }
        d_has_started = true;
        return d_last = t + d_offset;
    }

    std::int64_t last() const { return d_last; }
    std::uint64_t backward_steps = 0;

private:
    bool d_has_started = false;
    std::int64_t d_offset = 0;
    std::int64_t d_last = 0;
};

// AEStream's packets: 32-bit words in host order. A word holds x in bits 30-16, the polarity in
// bit 15 and y in bits 14-0; unless bit 31 is set, the next word is the event's time.
class packet_decoder
{
public:
    // Appends the events of a packet that came `pause_us` after the last, or refuses all of it.
    bool decode(byte_span packet, std::int64_t pause_us, std::vector<event>& events);
    const rising_clock& clock() const { return d_clock; }

private:
    unwrapper<32> d_unwrap;
    rising_clock d_clock;
    std::int64_t d_sensor_time = 0;
};

std::unique_ptr<event_stream> listen_for_events(const std::string& url);

} // namespace gr::neurojscc::events

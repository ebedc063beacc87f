// SPDX-License-Identifier: GPL-3.0-or-later
// Event Stream 2: each event is a byte of time since the last and polarity, then x and y. Single
// bytes between events carry longer pauses.
#include "events/word_reader.h"

namespace gr::neurojscc::events {
namespace {

constexpr std::size_t event_bytes = 5;

struct dvs_layout {
    static constexpr std::uint8_t first_pause = 0xfe; // which is a reset, and lasts no time
    static int pause(std::uint8_t byte) { return (byte & 1) * 127; }
    static int delay(std::uint8_t byte) { return byte >> 1; }
    static int polarity(std::uint8_t byte) { return byte & 1; }
    static bool is_change(std::uint8_t /*byte*/) { return true; }
};

// An ATIS also measures exposure, which is passed over.
struct atis_layout {
    static constexpr std::uint8_t first_pause = 0xfc;
    static int pause(std::uint8_t byte) { return (byte & 3) * 63; }
    static int delay(std::uint8_t byte) { return byte >> 2; }
    static int polarity(std::uint8_t byte) { return byte >> 1 & 1; }
    static bool is_change(std::uint8_t byte) { return (byte & 1) == 0; }
};

template <class Layout>
class event_stream_reader : public event_reader
{
public:
    event_stream_reader(byte_stream in, const read_options& options)
        : d_in(std::move(in)), d_warn(options.warn)
    {
        const auto size = d_in.take(4, "its header");
        format = "Event Stream";
        sensor = stated_sensor(d_in, little_endian<std::uint16_t>(size.data()),
                               little_endian<std::uint16_t>(size.data() + 2), options);
    }

    std::size_t read(std::span<event> room) override
    {
        std::size_t count = 0;
        while (count < room.size() && d_in.left() > 0) {
            const auto bytes = d_in.peek(event_bytes);
            if (bytes.size() < event_bytes && bytes[0] < Layout::first_pause)
                d_warn(d_in.drop_rest("event"));
            else
                count += decode(bytes, room.subspan(count));
        }
        return count;
    }

private:
    std::size_t decode(byte_span bytes, std::span<event> room)
    {
        const auto bounds = bounds_of(sensor);
        std::size_t used = 0, count = 0;
        std::int64_t t = d_time;
        while (used < bytes.size() && count < room.size()) {
            const std::uint8_t first = bytes[used];
            if (first >= Layout::first_pause) {
                t += Layout::pause(first);
                ++used;
                continue;
            }
            if (used + event_bytes > bytes.size())
                break;
            const int x = little_endian<std::uint16_t>(&bytes[used + 1]);
            const int y = little_endian<std::uint16_t>(&bytes[used + 3]);
            if (x >= bounds.width || y >= bounds.height) [[unlikely]]
                d_in.refuse(outside_sensor, used);
            t += Layout::delay(first);
            room[count] = make_event(t, x, y, Layout::polarity(first));
            count += Layout::is_change(first);
            used += event_bytes;
        }
        d_time = t;
        d_in.skip(used);
        return count;
    }

    byte_stream d_in;
    warning_sink d_warn;
    std::int64_t d_time = 0;
};

} // namespace

reader_pointer open_event_stream(byte_stream in, const read_options& options)
{
    constexpr std::size_t version_at = 12, type_at = 15;
    constexpr std::uint8_t dvs = 1, atis = 2;
    const auto header = in.take(16, "its header");
    if (header[version_at] != 2)
        refuse_at(in.name(), version_at,
                  fmt::format("this is Event Stream {}, and only version 2 can be read",
                              header[version_at]));
    if (header[type_at] == dvs)
        return std::make_unique<event_stream_reader<dvs_layout>>(std::move(in), options);
    if (header[type_at] == atis)
        return std::make_unique<event_stream_reader<atis_layout>>(std::move(in), options);
    refuse_at(in.name(), type_at, "the stream holds neither DVS nor ATIS events");
}

} // namespace gr::neurojscc::events

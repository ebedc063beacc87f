// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// What the formats made of fixed-size words share.

#include "events/formats.h"

#include <array>

namespace gr::neurojscc::events {

// Extends a counter of `Bits` bits that wraps. Cameras also step back a little now and then, so
// only a fall of more than half the range is a wrap.
template <int Bits>
class unwrapper
{
public:
    std::int64_t operator()(std::uint32_t counter)
    {
        const std::int64_t change = counter - d_last;
        d_last = counter;
        if (change < -range / 2) [[unlikely]]
            d_base = std::min(d_base + range, latest_time >> 12);
        else if (change > range - range / 1024 && d_base > 0) [[unlikely]]
            d_base -= range; // a straggler from just before the wrap
        return d_base + counter;
    }

private:
    static constexpr std::int64_t range = std::int64_t{1} << Bits;
    std::int64_t d_base = 0;
    std::int64_t d_last = 0;
};

// Consumes the lines of text that start with `marker`, and returns them in lower case, without the
// marker and the spaces around them. A line equal to `last` ends the header.
std::vector<std::string> read_header_lines(byte_stream& in, char marker, std::string_view last);

// A Decoder has `word_bytes`, and `const char* decode(const std::uint8_t* word, event*& out)`,
// which writes fewer than least_room events and returns what is wrong, if anything. If its words
// have no full time of their own, it has `knows_time()`.
template <class Decoder>
class word_reader : public event_reader
{
public:
    word_reader(std::string format_name,
                byte_stream in,
                std::optional<sensor_size> stated,
                const read_options& options)
        : d_in(std::move(in)), d_decoder{bounds_of(stated)}, d_warn(options.warn)
    {
        format = std::move(format_name);
        sensor = stated;
        if constexpr (requires { d_decoder.knows_time(); })
            skip_untimed_events();
    }

    std::size_t read(std::span<event> room) override
    {
        event* out = room.data();
        const event* const full = out + room.size() - least_room;
        while (out <= full && d_in.left() >= word_bytes)
            out = decode(d_in.peek(word_bytes), out, full);
        if (d_in.left() > 0 && d_in.left() < word_bytes)
            d_warn(d_in.drop_rest("event"));
        return out - room.data();
    }

private:
    static constexpr std::size_t word_bytes = Decoder::word_bytes;

    event* decode(byte_span bytes, event* out, const event* full)
    {
        Decoder decoder = d_decoder; // a local copy can stay in registers
        std::size_t used = 0;
        for (; used + word_bytes <= bytes.size() && out <= full; used += word_bytes)
            if (const char* problem = decoder.decode(bytes.data() + used, out)) [[unlikely]]
                d_in.refuse(problem, used);
        d_decoder = decoder;
        d_in.skip(used);
        return out;
    }

    void skip_untimed_events()
    {
        std::array<event, least_room> room{};
        std::size_t dropped = 0;
        while (!d_decoder.knows_time() && d_in.left() >= word_bytes)
            dropped += decode(d_in.peek(word_bytes).first(word_bytes), room.data(), room.data()) -
                       room.data();
        if (dropped)
            d_warn(fmt::format("'{}': dropped {} events that come before the first time word",
                               d_in.name(), dropped));
    }

    byte_stream d_in;
    Decoder d_decoder;
    warning_sink d_warn;
};

inline event make_event(std::int64_t t, std::uint32_t x, std::uint32_t y, std::uint32_t p)
{
    return {t, static_cast<std::int16_t>(x), static_cast<std::int16_t>(y),
            static_cast<std::int32_t>(p)};
}

// Appends an event, and returns what is wrong with it, if anything.
inline const char* emit(event*& out, const sensor_size& bounds, const event& e)
{
    *out++ = e;
    return bounds.holds(e) ? nullptr : outside_sensor;
}

} // namespace gr::neurojscc::events

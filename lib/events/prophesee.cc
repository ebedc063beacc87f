// SPDX-License-Identifier: GPL-3.0-or-later
// Prophesee's EVT 2, EVT 3 and DAT: lines that start with '%', then little-endian words.
#include "events/word_reader.h"

#include <bit>
#include <charconv>

namespace gr::neurojscc::events {
namespace {

constexpr const char* reserved_word = "a word has a type that the format does not define";

struct evt2_decoder {
    static constexpr std::size_t word_bytes = 4;
    enum type { darker = 0, brighter = 1, time_high = 8, trigger = 10, other = 14, continued = 15 };

    sensor_size bounds;
    unwrapper<28> clock{};
    std::int64_t high = -1;

    bool knows_time() const { return high >= 0; }

    const char* decode(const std::uint8_t* bytes, event*& out)
    {
        const auto word = little_endian<std::uint32_t>(bytes);
        const std::uint32_t kind = word >> 28;
        if (kind <= brighter) [[likely]]
            return emit(out, bounds,
                        make_event(high + (word >> 22 & 63), word >> 11 & 2047, word & 2047, kind));
        if (kind == time_high)
            high = clock(word & 0x0fffffff) << 6;
        else if (kind != trigger && kind != other && kind != continued)
            return reserved_word;
        return nullptr;
    }
};

// Each word changes part of a state: the time, the row, or the column at which a vector starts.
struct evt3_decoder {
    static constexpr std::size_t word_bytes = 2;
    enum type {
        row = 0,
        column = 2,
        vector_base = 3,
        vector_12 = 4,
        vector_8 = 5,
        time_low = 6,
        continued_4 = 7,
        time_high = 8,
        padding = 9,
        trigger = 10,
        other = 14,
        continued_12 = 15
    };

    sensor_size bounds;
    unwrapper<12> clock{};
    std::int64_t high = -1;
    std::int64_t t = 0;
    std::uint32_t y = 0;
    std::uint32_t vector_x = 0;
    std::uint32_t vector_p = 0;

    bool knows_time() const { return high >= 0; }

    const char* decode(const std::uint8_t* bytes, event*& out)
    {
        const std::uint32_t word = little_endian<std::uint16_t>(bytes);
        const std::uint32_t kind = word >> 12, address = word & 2047, p = word >> 11 & 1;
        if ((kind | column) != column)
            return decode_other(kind, word & 4095, out);
        // Rows and columns alternate unpredictably, so they share one path with no branch.
        const std::uint32_t is_column = kind >> 1, if_column = -is_column;
        y = (y & if_column) | (address & ~if_column);
        *out = make_event(t, address & if_column, y, p);
        const bool inside = bounds.holds(*out);
        out += is_column;
        return inside ? nullptr : outside_sensor;
    }

    const char* decode_other(std::uint32_t kind, std::uint32_t value, event*& out)
    {
        switch (kind) {
        case vector_base:
            vector_x = value & 2047;
            vector_p = value >> 11;
            return nullptr;
        case vector_12:
            return decode_vector(value, 12, out);
        case vector_8:
            return decode_vector(value & 255, 8, out);
        case time_low:
            t = high + value;
            return nullptr;
        case time_high: // repeated many times, and a repeat must not clear the low bits
            if (const auto next = clock(value) << 12; next != high)
                t = high = next;
            return nullptr;
        case continued_4:
        case padding:
        case trigger:
        case other:
        case continued_12:
            return nullptr;
        default:
            return reserved_word;
        }
    }

    const char* decode_vector(std::uint32_t mask, std::uint32_t length, event*& out)
    {
        if (mask && vector_x + std::bit_width(mask) > std::min<unsigned>(bounds.width, 2048))
            return outside_sensor;
        for (; mask; mask &= mask - 1)
            *out++ = make_event(t, vector_x + std::countr_zero(mask), y, vector_p);
        vector_x = std::min(vector_x + length, 4096U);
        return nullptr;
    }
};

struct dat_decoder {
    static constexpr std::size_t word_bytes = 8;

    sensor_size bounds;
    unwrapper<32> clock{};

    const char* decode(const std::uint8_t* word, event*& out)
    {
        const auto data = little_endian<std::uint32_t>(word + 4);
        if (data >> 28 > 1) [[unlikely]]
            return "an event's polarity is neither 0 nor 1";
        const auto t = clock(little_endian<std::uint32_t>(word));
        return emit(out, bounds, make_event(t, data & 16383, data >> 14 & 16383, data >> 28));
    }
};

class header
{
public:
    explicit header(byte_stream& in) : d_lines(read_header_lines(in, '%', "end")) {}

    // What follows `key` on its line; empty if no line has it.
    std::string_view value(std::string_view key) const
    {
        for (const std::string_view line : d_lines)
            if (line.starts_with(key))
                return line.substr(key.size());
        return {};
    }

    // Each generation of the camera software has its own way to state it.
    std::optional<sensor_size> sensor(const byte_stream& in, const read_options& options) const
    {
        const auto format = value("format "), geometry = value("geometry ");
        for (const auto& [width, height] :
             {std::pair(after(format, "width="), after(format, "height=")),
              std::pair(geometry, after(geometry, "x")),
              std::pair(value("width "), value("height "))})
            if (!width.empty() && !height.empty())
                return stated_sensor(in, number(width), number(height), options);
        return options.sensor;
    }

private:
    static std::string_view after(std::string_view text, std::string_view key)
    {
        const auto at = text.find(key);
        return at == std::string_view::npos ? std::string_view() : text.substr(at + key.size());
    }

    static std::int64_t number(std::string_view text)
    {
        std::int64_t value = 0;
        std::from_chars(text.data(), text.data() + text.size(), value);
        return value;
    }

    std::vector<std::string> d_lines;
};

} // namespace

reader_pointer open_prophesee_raw(byte_stream in, const read_options& options)
{
    const header lines(in);
    const auto sensor = lines.sensor(in, options);
    const auto format = lines.value("format ");
    const auto encoding = format.empty() ? lines.value("evt ") : format.substr(0, format.find(';'));
    if (encoding == "2.0" || encoding == "evt2")
        return std::make_unique<word_reader<evt2_decoder>>("EVT 2", std::move(in), sensor, options);
    if (encoding == "3.0" || encoding == "evt3")
        return std::make_unique<word_reader<evt3_decoder>>("EVT 3", std::move(in), sensor, options);
    in.refuse(encoding.empty() ? "the header does not say whether this is EVT 2 or EVT 3"
                               : fmt::format("the encoding is {}, and only EVT 2.0 and 3.0 can be "
                                             "read",
                                             excerpt(encoding)));
}

reader_pointer open_prophesee_dat(byte_stream in, const read_options& options)
{
    const header lines(in);
    const auto sensor = lines.sensor(in, options);
    if (in.offset() == 0)
        in.refuse("not a Prophesee DAT file: it has no header");
    if (const auto version = lines.value("version "); !version.empty() && version != "2")
        in.refuse(fmt::format("this is DAT version {}, and only 2 can be read", excerpt(version)));
    if (in.left() > 0) {
        constexpr std::uint8_t plain_event = 0, contrast_event = 12;
        const auto layout = in.take(2, "its header");
        if ((layout[0] != plain_event && layout[0] != contrast_event) ||
            layout[1] != dat_decoder::word_bytes)
            refuse_at(in.name(), in.offset() - 2,
                      fmt::format("records of type {} and {} bytes are not camera events",
                                  layout[0], layout[1]));
    }
    return std::make_unique<word_reader<dat_decoder>>("DAT", std::move(in), sensor, options);
}

} // namespace gr::neurojscc::events

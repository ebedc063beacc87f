// SPDX-License-Identifier: GPL-3.0-or-later
// jAER's AEDAT 2: lines of comments, then a big-endian address and time for each event.
#include "events/word_reader.h"

#include <algorithm>

namespace gr::neurojscc::events {
namespace {

struct dvs128_decoder {
    static constexpr std::size_t word_bytes = 8;
    static constexpr std::uint32_t trigger = 1 << 15;

    sensor_size bounds;
    unwrapper<32> clock{};

    const char* decode(const std::uint8_t* word, event*& out)
    {
        const auto address = big_endian<std::uint32_t>(word);
        if (address >= trigger) [[unlikely]] // jAER marks special events with the top bit, too
            return (address & 0x7fff0000) == 0 ? nullptr : "not an address of a DVS128";
        const auto t = clock(big_endian<std::uint32_t>(word + 4));
        return emit(out, bounds, make_event(t, address >> 1 & 127, address >> 8, address & 1));
    }
};

struct davis_decoder {
    static constexpr std::size_t word_bytes = 8;
    static constexpr std::uint32_t frame_or_imu = 1U << 31, trigger = 1 << 10;

    sensor_size bounds;
    unwrapper<32> clock{};

    const char* decode(const std::uint8_t* word, event*& out)
    {
        const auto address = big_endian<std::uint32_t>(word);
        if (address & (frame_or_imu | trigger))
            return nullptr;
        const auto t = clock(big_endian<std::uint32_t>(word + 4));
        return emit(out, bounds,
                    make_event(t, address >> 12 & 1023, address >> 22, address >> 11 & 1));
    }
};

struct chip {
    std::string_view name;
    sensor_size sensor;
    bool is_davis;
};

constexpr std::array<chip, 9> chips{{{"dvs128", {128, 128}, false},
                                     {"tmpdiff128", {128, 128}, false},
                                     {"davis128", {128, 128}, true},
                                     {"davis208", {208, 192}, true},
                                     {"davis240", {240, 180}, true},
                                     {"dvs240", {240, 180}, true},
                                     {"davis346", {346, 260}, true},
                                     {"davis640", {640, 480}, true},
                                     {"dvs640", {640, 480}, true}}};

// A DVS128's addresses have 16 bits, and a DAVIS keeps its coordinates above those.
bool has_wide_addresses(byte_stream& in)
{
    constexpr std::size_t sample_bytes = 512;
    const auto bytes = in.peek(sample_bytes);
    std::size_t words = 0, wide = 0;
    for (; (words + 1) * 8 <= std::min(bytes.size(), sample_bytes); ++words)
        wide += big_endian<std::uint32_t>(bytes.data() + words * 8) > 0xffff;
    return 2 * wide > words;
}

} // namespace

reader_pointer open_aedat2(byte_stream in, const read_options& options)
{
    std::string chip_line;
    for (const auto& line : read_header_lines(in, '#', "end of ascii header"))
        if (line.starts_with("aechip:"))
            chip_line = line;
    if (chip_line.find("cochlea") != std::string::npos)
        in.refuse("of AEDAT 2's chips, only DVS128 and DAVIS cameras can be read");
    const auto* known = std::ranges::find_if(
        chips, [&](const chip& c) { return chip_line.find(c.name) != std::string::npos; });

    const bool is_davis = known != chips.end() ? known->is_davis : has_wide_addresses(in);
    auto sensor = options.sensor;
    if (!sensor && (known != chips.end() || !is_davis))
        sensor = known != chips.end() ? known->sensor : chips[0].sensor;
    if (is_davis)
        return std::make_unique<word_reader<davis_decoder>>("AEDAT 2 (DAVIS)", std::move(in),
                                                            sensor, options);
    return std::make_unique<word_reader<dvs128_decoder>>("AEDAT 2 (DVS128)", std::move(in), sensor,
                                                         options);
}

} // namespace gr::neurojscc::events

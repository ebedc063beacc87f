// SPDX-License-Identifier: GPL-3.0-or-later
// The .bin files of N-MNIST and N-Caltech101: x, y, then a polarity bit and 23 bits of time.
#include "events/word_reader.h"

namespace gr::neurojscc::events {
namespace {

struct nmnist_decoder {
    static constexpr std::size_t word_bytes = 5;
    // The camera has 240 rows. One more marks an overflow of its 13-bit clock.
    static constexpr std::uint32_t overflow_row = 240;
    // The format has no header, so impossible values are the only sign of damage.
    static constexpr std::int64_t longest_step_back = 100'000; // µs

    sensor_size bounds;
    unwrapper<23> clock{};
    std::int64_t overflowed = 0;
    std::int64_t last = 0;

    const char* decode(const std::uint8_t* word, event*& out)
    {
        const auto rest = big_endian<std::uint32_t>(word + 1);
        const std::uint32_t y = rest >> 24;
        if (y >= overflow_row) [[unlikely]] {
            overflowed += 1 << 13;
            return y == overflow_row ? nullptr : "not an N-MNIST event: its row is above 240";
        }
        const std::int64_t t = clock(rest & 0x7fffff) + overflowed;
        if (t < std::exchange(last, t) - longest_step_back) [[unlikely]]
            return "not an N-MNIST event: time runs backward";
        return emit(out, bounds, make_event(t, word[0], y, rest >> 23 & 1));
    }
};

} // namespace

reader_pointer open_nmnist(byte_stream in, const read_options& options)
{
    return std::make_unique<word_reader<nmnist_decoder>>("N-MNIST", std::move(in), options.sensor,
                                                         options);
}

} // namespace gr::neurojscc::events

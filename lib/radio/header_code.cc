// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/header_code.h"

#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>

#include <bit>

namespace gr::neurojscc::radio {
namespace {

// The usual code of rate 1/2 and constraint length 7. The newest bit is the register's highest.
constexpr unsigned memory = 6, states = 1 << memory;
constexpr std::array<unsigned, 2> generators{0171, 0133};
constexpr std::size_t data_bits = 64, trellis_steps = data_bits + memory;
static_assert(2 * trellis_steps == frame_layout::header_chips);

float coded_sign(unsigned shift_register, unsigned generator)
{
    return std::popcount(shift_register & generator) % 2 ? -1 : 1;
}

std::uint64_t word_of(const frame_header& fields)
{
    const std::uint64_t packed = std::uint64_t{fields.sequence} << 48 |
                                 std::uint64_t{fields.steps} << 32 |
                                 std::uint64_t{fields.fingerprint} << 16;
    const auto bytes = boost::endian::native_to_big(packed);
    boost::crc_ccitt_type crc;
    crc.process_bytes(&bytes, 6);
    return packed | crc.checksum();
}

} // namespace

float scrambler_sign(std::size_t index)
{
    static constexpr auto bits = [] {
        std::array<bool, 511> sequence{};
        for (std::size_t i = 0; i < sequence.size(); ++i)
            sequence[i] = i < 9 || sequence[i - 9] != sequence[i - 5];
        return sequence;
    }();
    return bits[index % bits.size()] ? -1 : 1;
}

header_values encode_header(const frame_header& fields)
{
    header_values signs{};
    std::uint64_t word = word_of(fields);
    unsigned shift_register = 0;
    for (std::size_t chip = 0; chip < signs.size(); word <<= 1) {
        shift_register = shift_register >> 1 | (word >> 63) << memory;
        for (const unsigned generator : generators) {
            signs[chip] = coded_sign(shift_register, generator) * scrambler_sign(chip);
            ++chip;
        }
    }
    return signs;
}

// Viterbi's algorithm. Each state carries its path's data bits, so nothing is traced back.
header_decoding decode_header(const header_values& soft)
{
    struct survivor {
        float correlation = -1e30f;
        std::uint64_t word = 0;
    };
    std::array<survivor, states> paths, next;
    paths[0].correlation = 0;
    for (std::size_t step = 0; step < trellis_steps; ++step) {
        const float first = soft[2 * step] * scrambler_sign(2 * step);
        const float second = soft[2 * step + 1] * scrambler_sign(2 * step + 1);
        for (unsigned state = 0; state < states; ++state) {
            // Both generators take the oldest bit, so the two ways in have opposite signs.
            const float branch = first * coded_sign(state << 1, generators[0]) +
                                 second * coded_sign(state << 1, generators[1]);
            const auto &even = paths[(state << 1) % states],
                       &odd = paths[(state << 1) % states + 1];
            next[state] = even.correlation + branch >= odd.correlation - branch
                              ? survivor{even.correlation + branch, even.word}
                              : survivor{odd.correlation - branch, odd.word};
            if (step < data_bits)
                next[state].word = next[state].word << 1 | state >> (memory - 1);
        }
        paths = next;
    }
    const auto [correlation, word] = paths[0];
    const frame_header fields{static_cast<std::uint16_t>(word >> 48),
                              static_cast<std::uint16_t>(word >> 32),
                              static_cast<std::uint16_t>(word >> 16)};
    return {word_of(fields) == word ? std::optional(fields) : std::nullopt, correlation};
}

} // namespace gr::neurojscc::radio

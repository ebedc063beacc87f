// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

namespace gr::neurojscc::baselines {

// gr-fec's (1800, 902) low-density parity-check code, in systematic form. Bits are bytes, 0 or 1.
class ldpc_code
{
public:
    static constexpr std::size_t length = 1800, message_bits = 902;
    static constexpr std::size_t checks = length - message_bits, check_degree = 6;
    static constexpr std::size_t most_iterations = 50;
    using check = std::array<std::uint16_t, check_degree>;

    static const ldpc_code& standard();

    // [words, message_bits] to [words, length]. A codeword begins with its message.
    void encode(std::span<const std::uint8_t> messages, std::span<std::uint8_t> codewords) const;
    // Sum-product belief propagation on hard decisions, [words, length] to [words, message_bits].
    // The channel's error rate is estimated from the checks that fail, so nothing else need be
    // known of it. Returns the number of messages passed from checks to bits.
    std::uint64_t decode(std::span<const std::uint8_t> received,
                         std::span<std::uint8_t> messages) const;
    // Over any number of words.
    std::size_t failed_checks(std::span<const std::uint8_t> words) const;

private:
    ldpc_code();

    std::vector<check> d_checks;
    std::vector<std::bitset<checks>> d_parities; // that each message bit flips
};

} // namespace gr::neurojscc::baselines

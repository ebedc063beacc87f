// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/baselines/ldpc.h>
#include <gnuradio/neurojscc/core/aligned.h>
#include <gnuradio/neurojscc/core/error.h>

#include "baselines/belief_propagation.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <sstream>

namespace gr::neurojscc::baselines {
namespace {
using row = std::bitset<ldpc_code::length>;

// Above this error rate a channel's capacity is under one half, and no decoder can succeed.
constexpr double hopeless_error_rate = 0.11;

// An alist file ends with each check's bits, counted from 1.
std::vector<ldpc_code::check> read_checks()
{
    std::istringstream text(
#include "ldpc_matrix.inc"
    );
    const std::vector<std::uint16_t> numbers(std::istream_iterator<std::uint16_t>(text), {});
    std::vector<ldpc_code::check> checks(ldpc_code::checks);
    std::size_t at = numbers.size() - checks.size() * ldpc_code::check_degree;
    for (auto& bits : checks)
        for (auto& bit : bits)
            bit = numbers.at(at++) - 1;
    return checks;
}

// Gauss-Jordan elimination. Returns the bit that each row then determines.
std::vector<std::size_t> eliminate(std::vector<row>& rows)
{
    std::vector<std::size_t> pivots;
    for (auto& own : rows) {
        require(own.any(), "the parity checks are not independent");
        std::size_t pivot = 0;
        while (!own[pivot])
            ++pivot;
        for (auto& other : rows)
            if (&other != &own && other[pivot])
                other ^= own;
        pivots.push_back(pivot);
    }
    return pivots;
}

std::size_t count_words(std::size_t message_bits, std::size_t code_bits)
{
    const std::size_t words = code_bits / ldpc_code::length;
    require(code_bits == words * ldpc_code::length &&
                message_bits == words * ldpc_code::message_bits,
            "{} message bits and {} code bits are not whole words of 902 and 1800", message_bits,
            code_bits);
    return words;
}

} // namespace

ldpc_code::ldpc_code() : d_checks(read_checks()), d_parities(message_bits)
{
    std::vector<row> rows(checks);
    for (std::size_t i = 0; i < checks; ++i)
        for (const auto bit : d_checks[i])
            rows[i].set(bit);
    const auto pivots = eliminate(rows);

    // The bits are put in a new order: those that are free, then the one that each row determines.
    std::vector<std::uint16_t> place(length);
    for (std::size_t bit = 0, free = 0; bit < length; ++bit) {
        const auto pivot = std::ranges::find(pivots, bit);
        place[bit] = pivot == pivots.end() ? free++ : message_bits + (pivot - pivots.begin());
        for (std::size_t i = 0; pivot == pivots.end() && i < checks; ++i)
            d_parities[place[bit]][i] = rows[i][bit];
    }
    for (auto& bits : d_checks)
        for (auto& bit : bits)
            bit = place[bit];
}

const ldpc_code& ldpc_code::standard()
{
    static const ldpc_code code;
    return code;
}

void ldpc_code::encode(std::span<const std::uint8_t> messages,
                       std::span<std::uint8_t> codewords) const
{
    const std::size_t words = count_words(messages.size(), codewords.size());
    for (std::size_t word = 0; word < words; ++word) {
        std::uint8_t* out = &codewords[word * length];
        std::bitset<checks> parity;
        for (std::size_t bit = 0; bit < message_bits; ++bit) {
            out[bit] = messages[word * message_bits + bit] != 0;
            if (out[bit])
                parity ^= d_parities[bit];
        }
        for (std::size_t i = 0; i < checks; ++i)
            out[message_bits + i] = parity[i];
    }
}

std::size_t ldpc_code::failed_checks(std::span<const std::uint8_t> words) const
{
    std::size_t failed = 0;
    for (; words.size() >= length; words = words.subspan(length))
        for (const auto& bits : d_checks) {
            unsigned parity = 0;
            for (const auto bit : bits)
                parity ^= words[bit];
            failed += parity & 1U;
        }
    return failed;
}

std::uint64_t ldpc_code::decode(std::span<const std::uint8_t> received,
                                std::span<std::uint8_t> messages) const
{
    const std::size_t words = count_words(messages.size(), received.size());
    for (std::size_t word = 0; word < words; ++word)
        std::copy_n(&received[word * length], message_bits, &messages[word * message_bits]);
    const auto failed = static_cast<double>(failed_checks(received));
    if (failed == 0)
        return 0;
    // A check fails with probability (1 - (1 - 2p)^6) / 2.
    const double agreement = std::max(0.0, 1 - 2 * failed / static_cast<double>(words * checks));
    const double error_rate = (1 - std::pow(agreement, 1.0 / check_degree)) / 2;
    if (error_rate > hopeless_error_rate)
        return 0;

    const auto odds = static_cast<float>((1 - error_rate) / error_rate);
    const std::array<float, 2> odds_of{odds, 1 / odds};
    aligned_vector<float> beliefs, advice;
    std::uint64_t passes = 0;
    for (std::size_t first = 0; first < words; first += words_at_once) {
        const std::size_t count = std::min(words_at_once, words - first);
        beliefs.assign(length * words_at_once, odds);
        advice.assign(checks * check_degree * words_at_once, 1);
        for (std::size_t bit = 0; bit < length; ++bit)
            for (std::size_t word = 0; word < count; ++word)
                beliefs[bit * words_at_once + word] =
                    odds_of[received[(first + word) * length + bit] & 1U];
        unsigned unsettled = (1U << count) - 1;
        for (std::size_t pass = 0; pass < most_iterations && unsettled; ++pass) {
            passes += std::popcount(unsettled);
            unsettled = propagate_beliefs(d_checks, beliefs.data(), advice.data());
        }
        for (std::size_t word = 0; word < count; ++word)
            for (std::size_t bit = 0; bit < message_bits; ++bit)
                messages[(first + word) * message_bits + bit] =
                    beliefs[bit * words_at_once + word] < 1;
    }
    return passes * checks * check_degree;
}

} // namespace gr::neurojscc::baselines

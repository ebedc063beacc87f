// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/baselines/source_code.h>

#include <unordered_map>

namespace gr::neurojscc::baselines {

// Separate source and channel coding: frame by frame, the source code's bytes go into LDPC
// codewords, a bit a slot. A copy has a state of its own, so each thread takes a copy.
class separate_coder
{
public:
    // The code must outlive the coder.
    separate_coder(const source_code& code, const grid& scene, std::size_t steps);

    const frame_plan& plan() const { return d_plan; }

    // An example's spikes to as many slots.
    void send(std::span<const std::uint8_t> spikes, std::span<std::uint8_t> slots);
    // What was detected in those slots to the probability of each of the example's spikes.
    void receive(std::span<const std::uint8_t> detected, std::span<float> probabilities);

    // Multiply-adds, parity sums and messages so far, as if nothing were looked up in a table.
    std::uint64_t sending_operations() const { return d_sending; }
    std::uint64_t receiving_operations() const { return d_receiving; }

private:
    std::uint8_t quantise(std::uint32_t pattern);

    const source_code& d_code;
    frame_plan d_plan;
    std::shared_ptr<const snn::plan> d_encoder_plan;
    snn::runner d_encoder;
    std::unordered_map<std::uint32_t, std::uint8_t> d_known; // the codes of patterns met before
    std::vector<float> d_patches;                            // [code, patch], as decoded
    std::vector<std::uint8_t> d_message;
    std::uint64_t d_sending = 0, d_receiving = 0;
};

} // namespace gr::neurojscc::baselines

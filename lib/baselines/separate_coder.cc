// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/baselines/ldpc.h>
#include <gnuradio/neurojscc/baselines/separate_coder.h>
#include <gnuradio/neurojscc/core/error.h>

#include <algorithm>

namespace gr::neurojscc::baselines {
namespace {
constexpr std::size_t most_known_patterns = 1 << 18;
constexpr std::size_t code_bits = frame_plan::code_bits;
} // namespace

separate_coder::separate_coder(const source_code& code, const grid& scene, std::size_t steps)
    : d_code(code), d_plan(scene, steps, code.frames),
      d_encoder_plan(std::make_shared<const snn::plan>(code.encoder, snn::precision::f32)),
      d_encoder(*d_encoder_plan), d_message(d_plan.codewords * ldpc_code::message_bits)
{
    const snn::plan decoder_plan(code.decoder, snn::precision::f32);
    snn::runner decoder(decoder_plan);
    for (std::size_t index = 0; index < frame_plan::codes; ++index) {
        decoder.reset(random_key());
        decoder.step(code.code(index));
        std::ranges::copy(decoder.probabilities(code.decoder.output_index()),
                          std::back_inserter(d_patches));
    }
}

std::uint8_t separate_coder::quantise(std::uint32_t pattern)
{
    if (d_known.size() == most_known_patterns)
        d_known.clear();
    const auto [entry, is_new] = d_known.try_emplace(pattern);
    if (is_new) {
        std::array<std::uint8_t, 32> spikes{};
        for (std::size_t i = 0; i < spikes.size(); ++i)
            spikes[i] = pattern >> i & 1U;
        d_encoder.reset(random_key());
        d_encoder.step(spikes);
        entry->second = d_code.nearest_code(d_encoder.potentials(d_code.encoder.output_index()));
    }
    return entry->second;
}

void separate_coder::send(std::span<const std::uint8_t> spikes, std::span<std::uint8_t> slots)
{
    require(spikes.size() == d_plan.frames * d_plan.slots && slots.size() == spikes.size(),
            "separate coding takes whole examples");
    std::ranges::fill(slots, 0);
    std::ranges::fill(d_message, 0);
    for (std::size_t at = 0; at < spikes.size(); at += d_plan.slots) {
        for (std::size_t patch = 0; patch < d_plan.patches; ++patch) {
            const unsigned code = quantise(d_plan.pattern(spikes.subspan(at), patch));
            for (std::size_t bit = 0; bit < code_bits; ++bit)
                d_message[patch * code_bits + bit] = code >> bit & 1U;
        }
        ldpc_code::standard().encode(d_message,
                                     slots.subspan(at, d_plan.codewords * ldpc_code::length));
    }
    const std::size_t for_patch =
        d_code.encoder.parameter_count() + d_code.codebook.parameter_count();
    const std::size_t for_word = ldpc_code::checks * ldpc_code::check_degree;
    d_sending += d_plan.frames * (d_plan.patches * for_patch + d_plan.codewords * for_word);
}

void separate_coder::receive(std::span<const std::uint8_t> detected, std::span<float> probabilities)
{
    require(detected.size() == d_plan.frames * d_plan.slots &&
                probabilities.size() == detected.size(),
            "separate coding takes whole examples");
    for (std::size_t at = 0; at < detected.size(); at += d_plan.slots) {
        d_receiving += ldpc_code::standard().decode(
            detected.subspan(at, d_plan.codewords * ldpc_code::length), d_message);
        for (std::size_t patch = 0; patch < d_plan.patches; ++patch) {
            std::size_t code = 0;
            for (std::size_t bit = 0; bit < code_bits; ++bit)
                code |= std::size_t{d_message[patch * code_bits + bit] & 1U} << bit;
            const float* decoded = &d_patches[code * d_plan.patch_size];
            for (const auto place : d_plan.places(patch))
                probabilities[at + place] = *decoded++;
        }
    }
    d_receiving += d_plan.frames * d_plan.patches * d_code.decoder.parameter_count();
}

} // namespace gr::neurojscc::baselines

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/random.h>
#include <gnuradio/neurojscc/learn/optimiser.h>
#include <gnuradio/neurojscc/learn/tape.h>

#include <array>

// The source code of the separate-coding baselines: a vector-quantised autoencoder that turns each
// small patch of a frame into one byte.
namespace gr::neurojscc::baselines {

// How an example is cut into frames, and a frame into patches and codewords, so that the codewords
// fit the slots that uncoded transmission would use.
class frame_plan
{
public:
    static constexpr std::size_t code_bits = 8, codes = 1 << code_bits;

    // Refuses frames that are unequal or too small for a codeword.
    frame_plan(const grid& scene, std::size_t example_steps, std::size_t frame_count);
    // The most frames, up to five, that such an example can be cut into.
    static std::size_t usual_frames(const grid& scene, std::size_t example_steps);

    // A bit for each of a patch's inputs.
    std::uint32_t pattern(std::span<const std::uint8_t> frame, std::size_t patch) const;
    // Where a patch's inputs lie in the frame's [steps, inputs].
    std::span<const std::uint32_t> places(std::size_t patch) const;

    std::size_t frames;
    std::size_t steps, slots, codewords, patches; // of a frame
    std::size_t patch_size;                       // 16 gives compression 2

private:
    std::vector<std::uint32_t> d_order;
};

struct source_code {
    std::size_t frames = 1;
    snn::network encoder;  // a patch to a latent vector
    snn::network codebook; // its weights are a latent vector for each code
    snn::network decoder;  // a latent vector to the log odds of each of the patch's spikes

    static source_code untrained(const frame_plan& plan, random_key key);
    void validate(const grid& scene, std::size_t steps) const;

    std::span<const float> code(std::size_t index) const;
    std::size_t nearest_code(std::span<const float> latent) const;
};

// Trains a source code on its own: straight-through gradients with a commitment loss for the
// networks, running means for the codebook, and a fresh start for a code that falls out of use.
class source_code_learner
{
public:
    source_code_learner(const frame_plan& plan, random_key key);

    // `examples` are [steps, inputs]; `update` counts from 0 and `progress` runs from 0 to 1.
    void learn(std::span<const std::vector<std::uint8_t>> examples,
               std::uint64_t update,
               double progress,
               thread_pool& pool);
    std::vector<std::span<float>> state();
    // The commoner a code, the fewer ones its number has, so the fewer pulses it takes.
    source_code current() const;

private:
    std::vector<float> draw_patches(std::span<const std::vector<std::uint8_t>> examples,
                                    random_stream& draws) const;
    void differentiate(std::span<const float> patches, thread_pool& pool);
    void move_codes(std::span<const float> latents,
                    std::span<const std::size_t> chosen,
                    std::span<const double> losses);

    frame_plan d_plan;
    random_key d_key;
    source_code d_code;
    learn::optimiser d_optimiser;
    snn::network &d_encoder_gradient, &d_decoder_gradient;
    learn::tape d_encoder, d_decoder;
    std::vector<float> d_uses; // of each code in a batch, as a running mean
    bool d_restarts = true;
};

} // namespace gr::neurojscc::baselines

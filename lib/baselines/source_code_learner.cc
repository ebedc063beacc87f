// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/baselines/source_code.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace gr::neurojscc::baselines {
namespace {

constexpr std::size_t batch = 512; // patches, which the tapes take as steps
constexpr double learning_rate = 0.05, commitment = 0.02;
constexpr float code_memory = 0.95f;
constexpr float least_uses = 0.03f;         // in a batch; a code below this starts afresh
constexpr double restarts_until = 0.7;      // of the training
constexpr double empty_patches_kept = 0.05; // most are empty, and soon teach nothing

} // namespace

source_code_learner::source_code_learner(const frame_plan& plan, random_key key)
    : d_plan(plan), d_key(key), d_code(source_code::untrained(plan, key)),
      d_encoder_gradient(d_optimiser.add(d_code.encoder)),
      d_decoder_gradient(d_optimiser.add(d_code.decoder)),
      d_encoder(d_code.encoder, {.steps = batch}),
      d_decoder(d_code.decoder, {.steps = batch, .input_gradient = true}), d_uses(frame_plan::codes)
{
}

std::vector<float>
source_code_learner::draw_patches(std::span<const std::vector<std::uint8_t>> examples,
                                  random_stream& draws) const
{
    std::vector<float> patches;
    while (patches.size() < batch * d_plan.patch_size) {
        const std::span example(examples[draws.below(examples.size())]);
        const auto frame = example.subspan(draws.below(d_plan.frames) * d_plan.slots);
        const auto pattern = d_plan.pattern(frame, draws.below(d_plan.patches));
        if (pattern != 0 || draws.uniform() < empty_patches_kept)
            for (std::size_t i = 0; i < d_plan.patch_size; ++i)
                patches.push_back(static_cast<float>(pattern >> i & 1U));
    }
    return patches;
}

void source_code_learner::differentiate(std::span<const float> patches, thread_pool& pool)
{
    const std::size_t width = d_code.encoder.outputs(), size = d_plan.patch_size;
    d_encoder.prepare(pool);
    d_decoder.prepare(pool);
    std::vector<float> latents(batch * width), quantised, log_odds(patches.size());
    std::vector<std::size_t> chosen;
    d_encoder.forward(0, patches, d_key);
    d_encoder.read_outputs(0, latents);
    for (std::size_t i = 0; i < batch; ++i) {
        chosen.push_back(d_code.nearest_code(std::span(latents).subspan(i * width, width)));
        std::ranges::copy(d_code.code(chosen[i]), std::back_inserter(quantised));
    }
    d_decoder.forward(0, std::span<const float>(quantised), d_key);
    d_decoder.read_outputs(0, log_odds);

    std::vector<double> losses(batch);
    for (std::size_t i = 0; i < batch; ++i) {
        const auto gradient = d_decoder.gradient(d_code.decoder.output_index(), 0, i);
        for (std::size_t k = 0; k < size; ++k) {
            const float error = 1 / (1 + std::exp(-log_odds[i * size + k])) - patches[i * size + k];
            gradient[k] = error / batch;
            losses[i] += error * error;
        }
    }
    d_decoder.backward(0);
    for (std::size_t i = 0; i < batch; ++i) {
        const auto through = d_decoder.gradient(snn::projection::input, 0, i);
        const auto gradient = d_encoder.gradient(d_code.encoder.output_index(), 0, i);
        for (std::size_t k = 0, at = i * width; k < width; ++k, ++at)
            gradient[k] = through[k] + commitment * (latents[at] - quantised[at]) / batch;
    }
    d_encoder.backward(0);
    d_encoder.collect(pool, d_encoder_gradient);
    d_decoder.collect(pool, d_decoder_gradient);
    move_codes(latents, chosen, losses);
}

// Each code follows the mean of its latent vectors. One out of use takes the place of the latent
// vector of a patch that came out badly.
void source_code_learner::move_codes(std::span<const float> latents,
                                     std::span<const std::size_t> chosen,
                                     std::span<const double> losses)
{
    const std::size_t width = d_code.encoder.outputs();
    auto& table = d_code.codebook.populations[0].projections[0].weights;
    const auto pull = [&](std::size_t code, std::size_t patch, float share) {
        for (std::size_t k = 0; k < width; ++k)
            table[code * width + k] +=
                share * (latents[patch * width + k] - table[code * width + k]);
    };
    for (float& uses : d_uses)
        uses = std::max(uses * code_memory, 1e-9f);
    for (std::size_t i = 0; i < batch; ++i) {
        d_uses[chosen[i]] += 1 - code_memory;
        pull(chosen[i], i, (1 - code_memory) / d_uses[chosen[i]]);
    }
    // The patches are in random order, so the commoner a pattern, the likelier it gets a code.
    std::size_t patch = 0;
    for (std::size_t code = 0; d_restarts && code < d_uses.size(); ++code) {
        if (d_uses[code] >= least_uses)
            continue;
        while (patch < batch && losses[patch] < 0.3)
            ++patch;
        if (patch == batch)
            return;
        pull(code, patch++, 1);
        d_uses[code] = 2 * least_uses;
    }
}

void source_code_learner::learn(std::span<const std::vector<std::uint8_t>> examples,
                                std::uint64_t update,
                                double progress,
                                thread_pool& pool)
{
    random_stream draws(d_key.at(update));
    d_restarts = progress < restarts_until;
    differentiate(draw_patches(examples, draws), pool);
    d_optimiser.step(pool, update, learning_rate * learn::one_cycle(progress), 0);
}

std::vector<std::span<float>> source_code_learner::state()
{
    auto all = d_optimiser.state();
    all.insert(all.end(), {d_uses, d_code.codebook.tensors()[0].values});
    return all;
}

source_code source_code_learner::current() const
{
    std::vector<unsigned> by_use(frame_plan::codes);
    std::iota(by_use.begin(), by_use.end(), 0);
    auto by_ones = by_use;
    std::ranges::stable_sort(by_use, std::greater(), [&](unsigned code) { return d_uses[code]; });
    std::ranges::stable_sort(by_ones, {}, [](unsigned code) { return std::popcount(code); });

    source_code sorted = d_code;
    const auto table = sorted.codebook.tensors()[0].values;
    for (std::size_t i = 0; i < by_use.size(); ++i)
        std::ranges::copy(d_code.code(by_use[i]), &table[by_ones[i] * d_code.encoder.outputs()]);
    return sorted;
}

} // namespace gr::neurojscc::baselines

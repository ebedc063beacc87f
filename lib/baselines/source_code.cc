// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/baselines/ldpc.h>
#include <gnuradio/neurojscc/baselines/source_code.h>
#include <gnuradio/neurojscc/core/error.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::neurojscc::baselines {
namespace {
using nlohmann::json;

constexpr std::size_t usual_patch = 16, strip_rows = 4;
constexpr std::size_t latent_size = 16, hidden_neurons = 64;

json layer(const char* name, std::size_t neurons, const char* activation)
{
    return {{"name", name}, {"neurons", neurons}, {"activation", activation}, {"taps", 1}};
}

snn::network random_network(const json& layers, std::size_t inputs, random_key key)
{
    auto net = snn::network::from_description(layers, {inputs, 1, 1}, 0);
    random_stream draws(key);
    for (auto& group : net.populations)
        for (auto& link : group.projections)
            for (float& weight : link.weights)
                weight = static_cast<float>(draws.normal() * std::sqrt(2.0 / link.rows));
    return net;
}

} // namespace

frame_plan::frame_plan(const grid& scene, std::size_t example_steps, std::size_t frame_count)
    : frames(frame_count)
{
    require(frames > 0 && example_steps % frames == 0,
            "an example's {} steps cannot be cut into {} equal frames", example_steps, frames);
    steps = example_steps / frames;
    slots = steps * scene.size();
    codewords = slots / ldpc_code::length;
    require(codewords > 0, "a frame of {} slots cannot hold a codeword of {}", slots,
            ldpc_code::length);
    patch_size =
        std::max(usual_patch, divide_up(slots, codewords * ldpc_code::message_bits / code_bits));
    require(patch_size <= 32, "a frame of {} slots leaves too few bits; choose other frames",
            slots);
    patches = divide_up(slots, patch_size);

    // Down the columns of a strip of rows, so that a patch is a square of pixels.
    for (std::size_t plane = 0; plane < steps * scene.channels; ++plane)
        for (std::size_t top = 0; top < scene.height; top += strip_rows)
            for (std::size_t x = 0; x < scene.width; ++x)
                for (std::size_t y = top; y < std::min(top + strip_rows, scene.height); ++y)
                    d_order.push_back((plane * scene.height + y) * scene.width + x);
}

std::size_t frame_plan::usual_frames(const grid& scene, std::size_t example_steps)
{
    std::size_t count = 5;
    while (count > 1 && (example_steps % count != 0 ||
                         example_steps / count * scene.size() < 2 * ldpc_code::length))
        --count;
    return count;
}

std::span<const std::uint32_t> frame_plan::places(std::size_t patch) const
{
    const std::size_t first = patch * patch_size;
    return std::span(d_order).subspan(first, std::min(patch_size, slots - first));
}

std::uint32_t frame_plan::pattern(std::span<const std::uint8_t> frame, std::size_t patch) const
{
    std::uint32_t bits = 0, next = 1;
    for (const auto place : places(patch))
        bits |= std::exchange(next, next << 1U) * (frame[place] != 0);
    return bits;
}

source_code source_code::untrained(const frame_plan& plan, random_key key)
{
    const auto hidden = layer("hidden", hidden_neurons, "rectified");
    const auto latent = layer("latent", latent_size, "linear");
    return {plan.frames, random_network({hidden, latent}, plan.patch_size, key.at(0)),
            random_network(json::array({latent}), frame_plan::codes, key.at(1)),
            random_network({hidden, layer("patch", plan.patch_size, "linear")}, latent_size,
                           key.at(2))};
}

void source_code::validate(const grid& scene, std::size_t steps) const
{
    const frame_plan plan(scene, steps, frames);
    const auto& table = codebook.populations[0].projections;
    require(encoder.input.size() == plan.patch_size && decoder.outputs() == plan.patch_size &&
                decoder.input.size() == encoder.outputs() && table.size() == 1 &&
                table[0].weights.size() == frame_plan::codes * encoder.outputs(),
            "the source code's parts do not fit each other or the frames");
}

std::span<const float> source_code::code(std::size_t index) const
{
    return std::span(codebook.populations[0].projections[0].weights)
        .subspan(index * encoder.outputs(), encoder.outputs());
}

std::size_t source_code::nearest_code(std::span<const float> latent) const
{
    std::size_t best = 0;
    float least = INFINITY;
    const float* entry = code(0).data();
    for (std::size_t index = 0; index < frame_plan::codes; ++index, entry += latent.size()) {
        const float distance =
            std::transform_reduce(latent.begin(), latent.end(), entry, 0.0f, std::plus(),
                                  [](float a, float b) { return (a - b) * (a - b); });
        if (distance < least) {
            least = distance;
            best = index;
        }
    }
    return best;
}

} // namespace gr::neurojscc::baselines

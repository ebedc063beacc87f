// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// The schemes sscc-ann and sscc-snn: a source code, a channel code and a classifier, each made
// without regard to the others.

#include <gnuradio/neurojscc/baselines/separate_coder.h>
#include <gnuradio/neurojscc/link/learner.h>
#include <gnuradio/neurojscc/snn/runner.h>

namespace gr::neurojscc::link {

model create_separate_model(const recipe& chosen,
                            const events::front_end& front,
                            std::vector<std::string> classes,
                            std::span<const spike_raster> samples);

// Trains the source code and the classifier side by side, both on the noiseless examples.
std::unique_ptr<learner> make_separate_learner(model start, const recipe& chosen);

// What a conventional classifier sees of an example: each input's mean over each frame, scaled.
template <class Level>
std::vector<float>
frame_images(std::span<const Level> spikes, std::size_t inputs, std::size_t frames)
{
    const std::size_t steps = spikes.size() / inputs / frames;
    const float share = 4 / static_cast<float>(steps);
    std::vector<float> images(frames * inputs);
    for (std::size_t t = 0; t < steps * frames; ++t) {
        float* image = &images[t / steps * inputs];
        for (std::size_t i = 0; i < inputs; ++i)
            image[i] += share * spikes[t * inputs + i];
    }
    return images;
}

// Both ends of such a link. A copy has a state of its own, so each thread takes a copy.
class separate_link
{
public:
    // The model must outlive it.
    separate_link(const model& link, snn::precision weights);

    baselines::separate_coder& codes() { return d_codes; }
    const baselines::separate_coder& codes() const { return d_codes; }

    // The leading class after each step, counted from the example's start. As in the paper, a frame
    // has arrived when its last step has, and takes as many steps again to classify. So there is
    // one frame's worth of steps more than the example has.
    std::vector<int> classify(std::span<const std::uint8_t> detected, random_key key);
    std::uint64_t classifier_operations() const { return d_classifier.operations(); }

private:
    std::vector<int> classify_spikes();
    std::vector<int> classify_images();

    const model& d_model;
    baselines::separate_coder d_codes;
    std::shared_ptr<const snn::plan> d_plan;
    snn::runner d_classifier;
    std::vector<float> d_levels;
};

} // namespace gr::neurojscc::link

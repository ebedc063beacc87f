// SPDX-License-Identifier: GPL-3.0-or-later
#include "link/separate.h"

#include <gnuradio/neurojscc/link/decision.h>

#include <algorithm>

namespace gr::neurojscc::link {

separate_link::separate_link(const model& link, snn::precision weights)
    : d_model(link), d_codes(link.source_code.at(0), link.front_end.shape(), link.steps()),
      d_plan(std::make_shared<const snn::plan>(
          link.decoder, link.scheme == scheme::sscc_ann ? snn::precision::f32 : weights)),
      d_classifier(*d_plan, {.count_operations = true}), d_levels(link.steps() * link.inputs())
{
}

std::vector<int> separate_link::classify(std::span<const std::uint8_t> detected, random_key key)
{
    d_codes.receive(detected, d_levels);
    d_classifier.reset(key);
    auto leaders = d_model.scheme == scheme::sscc_ann ? classify_images() : classify_spikes();
    // With no evidence yet the lowest class leads, as it does before a decoder's first spike.
    leaders.insert(leaders.begin(), d_model.steps() + d_codes.plan().steps - leaders.size(), 0);
    return leaders;
}

std::vector<int> separate_link::classify_spikes()
{
    std::vector<std::uint8_t> spikes(d_levels.size());
    std::ranges::transform(d_levels, spikes.begin(), [](float level) { return level > 0.5f; });
    std::vector<std::uint8_t> outputs(d_model.steps() * d_model.classes.size());
    d_classifier.process(spikes, outputs);
    rate_decoder decision(d_model.classes.size());
    decision.add(outputs);
    return decision.leaders();
}

// From the step at which the first frame has been classified.
std::vector<int> separate_link::classify_images()
{
    const auto& plan = d_codes.plan();
    const auto images = frame_images<float>(d_levels, d_model.inputs(), plan.frames);
    std::vector<float> evidence(d_model.classes.size());
    std::vector<int> leaders;
    for (std::size_t frame = 0; frame < plan.frames; ++frame) {
        d_classifier.step(std::span(images).subspan(frame * d_model.inputs()));
        std::ranges::transform(evidence, d_classifier.potentials(d_model.decoder.output_index()),
                               evidence.begin(), std::plus());
        leaders.insert(leaders.end(), frame + 1 < plan.frames ? plan.steps : 1,
                       static_cast<int>(std::ranges::max_element(evidence) - evidence.begin()));
    }
    return leaders;
}

} // namespace gr::neurojscc::link

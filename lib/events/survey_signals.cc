// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/survey.h"

#include <gnuradio/neurojscc/core/aligned.h>
#include <gnuradio/neurojscc/core/error.h>

#include <cmath>

namespace gr::neurojscc::events {
namespace {

struct signal_summary {
    std::size_t samples = 0;
    double sample_rate = 0;
    std::vector<double> deviations; // for each channel
};

signal_summary measure_signal(const recording& input)
{
    const auto* signal = std::get_if<sampled_signal>(&input.content);
    if (!signal)
        fail("'{}' holds {}, and the set's first recording a sampled signal", input.name,
             input.kind());
    signal_summary summary{signal->samples(), signal->sample_rate, {}};
    const auto count = static_cast<double>(std::max<std::size_t>(summary.samples, 1));
    for (std::size_t channel = 0; channel < signal->channels; ++channel) {
        double sum = 0, squares = 0;
        for (std::size_t i = channel; i < signal->values.size(); i += signal->channels) {
            const double value = static_cast<double>(signal->values[i]) - signal->values[channel];
            sum += value;
            squares += value * value;
        }
        summary.deviations.push_back(std::sqrt(std::max(0.0, squares - sum * sum / count) / count));
    }
    return summary;
}

// A quarter of each channel's usual standard deviation.
std::vector<float> usual_thresholds(const std::vector<signal_summary>& all)
{
    std::vector<float> thresholds;
    for (std::size_t channel = 0; channel < all[0].deviations.size(); ++channel) {
        std::vector<double> deviations;
        for (const auto& one : all)
            if (channel < one.deviations.size() && one.deviations[channel] > 0)
                deviations.push_back(one.deviations[channel]);
        thresholds.push_back(deviations.empty() ? 1 : quantile(deviations, 0.5) / 4);
    }
    return thresholds;
}

// If somewhat fewer steps divide the length, a stream of such signals stays in step with them.
std::size_t usual_samples_per_step(std::size_t length, std::size_t preferred_steps)
{
    for (std::size_t steps = preferred_steps; 5 * steps >= 3 * preferred_steps; --steps)
        if (length % steps == 0)
            return length / steps;
    return divide_up(length, preferred_steps);
}

// Three to an octave, where a step is too long to show the signal's shape.
std::size_t useful_bands(const delta_coding& coding)
{
    if (coding.samples_per_step < 4 || coding.thresholds.size() > 8)
        return 0;
    return std::min<std::size_t>(24, 3 * std::log2(1.8 * coding.samples_per_step));
}

// Leaves out the levels that hardly ever spike.
std::size_t useful_levels(survey& examples, front_end front)
{
    constexpr std::size_t most_levels = 16;
    std::get<delta_coding>(front.coding).levels = most_levels;
    front.validate();
    std::array<std::size_t, most_levels> spikes_at{};
    std::vector<std::uint8_t> spikes(front.steps * front.shape().size());
    for (const auto& raster : examples.collect(survey::sample, [&](const recording& input) {
             return front.bin(input, examples.reading);
         })) {
        raster.unpack(spikes);
        for (std::size_t i = 0; i < spikes.size(); ++i)
            spikes_at[i % most_levels] += spikes[i];
    }
    require(spikes_at[0] > 0, "the training signals never move by the delta threshold");
    return std::ranges::count_if(spikes_at, [&](std::size_t n) { return n * 200 >= spikes_at[0]; });
}

} // namespace

front_end choose_delta_coding(survey& examples)
{
    const auto& wishes = examples.wishes;
    const auto all = examples.collect(4 * survey::sample - 5, measure_signal);
    std::vector<std::size_t> lengths(all.size());
    std::ranges::transform(all, lengths.begin(), &signal_summary::samples);

    delta_coding coding{usual_thresholds(all)};
    coding.sample_rate = all[0].sample_rate;
    std::size_t length = quantile(lengths, covered_share);
    if (wishes.duration) {
        require(coding.sample_rate > 0,
                "a duration needs a sample rate, which arrays do not state");
        require_between("the duration in seconds", *wishes.duration, 0, 86'400);
        length = std::llround(*wishes.duration * coding.sample_rate);
    }
    require(length > 0, "the training signals have no samples");
    coding.samples_per_step = wishes.steps ? divide_up(length, *wishes.steps)
                                           : usual_samples_per_step(length, wishes.preferred_steps);
    if (wishes.delta)
        std::ranges::fill(coding.thresholds, *wishes.delta);
    coding.bands = wishes.bands.value_or(useful_bands(coding));

    front_end front{coding, wishes.steps.value_or(divide_up(length, coding.samples_per_step))};
    coding.levels = wishes.levels ? *wishes.levels : useful_levels(examples, front);
    front.coding = coding;
    front.validate();
    return front;
}

} // namespace gr::neurojscc::events

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/events/delta_coder.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "events/delta_coder.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gr::neurojscc::events::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Without fused multiply-adds, so that every processor gives the same spikes.
void delta_kernel(delta_coder::rows& rows,
                  const float* input,
                  std::size_t samples,
                  std::size_t used)
{
    const hn::CappedTag<float, 16> d;
    const std::size_t stride = rows.gain.size();
    for (std::size_t row = 0; row < used; row += hn::Lanes(d)) {
        const auto gain = hn::Load(d, &rows.gain[row]);
        const auto second_gain = hn::Load(d, &rows.second_gain[row]);
        const auto feedback = hn::Load(d, &rows.feedback[row]);
        const auto second_feedback = hn::Load(d, &rows.second_feedback[row]);
        auto memory = hn::Load(d, &rows.memory[row]);
        auto second_memory = hn::Load(d, &rows.second_memory[row]);
        auto reference = hn::Load(d, &rows.reference[row]);
        auto downs = hn::Load(d, &rows.downs[row]), ups = hn::Load(d, &rows.ups[row]);
        for (std::size_t i = 0; i < samples; ++i) {
            const auto x = hn::Load(d, input + i * stride + row);
            const auto y = gain * x + memory;
            memory = second_memory + feedback * y;
            second_memory = second_gain * x + second_feedback * y;
            const auto moved = hn::Min(hn::Max(reference, hn::Floor(y)), hn::Ceil(y));
            ups += hn::ZeroIfNegative(moved - reference);
            downs += hn::ZeroIfNegative(reference - moved);
            reference = moved;
        }
        hn::Store(memory, d, &rows.memory[row]);
        hn::Store(second_memory, d, &rows.second_memory[row]);
        hn::Store(reference, d, &rows.reference[row]);
        hn::Store(downs, d, &rows.downs[row]);
        hn::Store(ups, d, &rows.ups[row]);
    }
}

} // namespace gr::neurojscc::events::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::neurojscc::events {
namespace {

constexpr std::size_t widest_vector = 16, piece_samples = 64;
constexpr float farthest = 1 << 22; // thresholds; beyond it a float cannot count single moves

delta_coding validated(delta_coding coding)
{
    coding.validate();
    return coding;
}

} // namespace

HWY_EXPORT(delta_kernel);

delta_coder::delta_coder(const delta_coding& coding)
    : d_coding(validated(coding)), d_padded_rows(round_up(coding.shape().height, widest_vector)),
      d_spread(piece_samples * d_padded_rows)
{
    d_rows.gain.assign(d_padded_rows, 1);
    for (auto* values : {&d_rows.second_gain, &d_rows.feedback, &d_rows.second_feedback})
        values->assign(d_padded_rows, 0);
    design_bands();
    reset();
}

// Band-pass filters that meet at about half power, evenly spaced in octaves from a quarter of the
// step rate to near the Nyquist frequency.
void delta_coder::design_bands()
{
    constexpr double highest = 0.45; // cycles a sample
    constexpr double peak_gain = 4;  // a band holds only part of the signal
    const std::size_t bands = d_coding.bands;
    const double lowest = std::max(0.25 / d_coding.samples_per_step, 1e-3);
    const double ratio = std::pow(highest / lowest, 1.0 / std::max<std::size_t>(bands, 1));
    const double quality = std::sqrt(ratio) / (ratio - 1);
    for (std::size_t row = 0; row < d_coding.shape().height; ++row) {
        const std::size_t band = row % (1 + bands);
        if (band == 0)
            continue;
        const double angle = 2 * std::numbers::pi * lowest * std::pow(ratio, band - 0.5);
        const double damping = std::tan(std::min(angle / (2 * quality), 1.0));
        d_rows.gain[row] = peak_gain * damping / (1 + damping);
        d_rows.second_gain[row] = -d_rows.gain[row];
        d_rows.feedback[row] = 2 * std::cos(angle) / (1 + damping);
        d_rows.second_feedback[row] = (damping - 1) / (1 + damping);
    }
}

void delta_coder::reset()
{
    for (auto* values :
         {&d_rows.memory, &d_rows.second_memory, &d_rows.reference, &d_rows.downs, &d_rows.ups})
        values->assign(d_padded_rows, 0);
    d_origin.assign(d_coding.thresholds.size(), NAN);
    d_held.assign(d_coding.thresholds.size(), 0);
    d_samples_in_step = 0;
}

void delta_coder::set_threshold(float threshold)
{
    auto changed = d_coding;
    std::ranges::fill(changed.thresholds, threshold);
    changed.validate();
    const std::size_t rows_each = 1 + d_coding.bands;
    for (std::size_t row = 0; row < d_coding.shape().height; ++row) {
        const std::size_t channel = row / rows_each;
        const double ratio = static_cast<double>(d_coding.thresholds[channel]) / threshold;
        const auto rescale = [&](float& value) {
            value = std::clamp<double>(value * ratio, -16 * farthest, 16 * farthest);
        };
        for (auto* values : {&d_rows.memory, &d_rows.second_memory, &d_rows.reference})
            rescale((*values)[row]);
        d_rows.reference[row] = std::round(d_rows.reference[row]);
        if (row % rows_each == 0)
            rescale(d_held[channel]);
    }
    d_coding = changed;
}

void delta_coder::spread(std::span<const float> samples)
{

    constexpr float not_quite_zero = 1e-12f; // keeps a silent filter out of slow subnormal numbers
    const std::size_t channels = d_origin.size(), rows_each = 1 + d_coding.bands;
    for (std::size_t channel = 0; channel < channels; ++channel) {
        float origin = d_origin[channel], held = d_held[channel];
        const float threshold = d_coding.thresholds[channel];
        float* row = &d_spread[channel * rows_each];
        for (std::size_t i = channel; i < samples.size(); i += channels, row += d_padded_rows) {
            if (std::isfinite(samples[i])) {
                origin = std::isnan(origin) ? samples[i] : origin;
                held = std::clamp((samples[i] - origin) / threshold, -farthest, farthest);
            }
            *row = held;
            std::fill_n(row + 1, rows_each - 1, held + not_quite_zero);
        }
        d_origin[channel] = origin;
        d_held[channel] = held;
    }
}

std::size_t delta_coder::process(std::span<const float> samples, std::span<std::uint8_t> spikes)
{
    const std::size_t channels = d_origin.size(), per_step = d_coding.samples_per_step;
    const grid shape = d_coding.shape();
    const std::size_t steps = (d_samples_in_step + samples.size() / channels) / per_step;
    require(samples.size() % channels == 0 && spikes.size() >= steps * shape.size(),
            "the delta coder needs whole samples, and room for {} steps", steps);
    while (!samples.empty()) {
        const std::size_t piece = std::min(samples.size() / channels, piece_samples);
        spread(samples.first(piece * channels));
        samples = samples.subspan(piece * channels);
        for (std::size_t done = 0, count = 0; done < piece; done += count) {
            count = std::min(piece - done, per_step - d_samples_in_step);
            HWY_DYNAMIC_DISPATCH(delta_kernel)
            (d_rows, &d_spread[done * d_padded_rows], count, shape.height);
            d_samples_in_step += count;
            if (d_samples_in_step == per_step) {
                end_step(spikes);
                spikes = spikes.subspan(shape.size());
            }
        }
    }
    return steps;
}

void delta_coder::end_step(std::span<std::uint8_t> spikes)
{
    const grid shape = d_coding.shape();
    auto* next = spikes.data();
    for (float* moves : {d_rows.downs.data(), d_rows.ups.data()})
        for (std::size_t row = 0; row < shape.height; ++row) {
            const float count = std::exchange(moves[row], 0);
            for (std::size_t level = 0; level < shape.width; ++level)
                *next++ = count >= static_cast<float>(1 << level);
        }
    d_samples_in_step = 0;
}

} // namespace gr::neurojscc::events
#endif

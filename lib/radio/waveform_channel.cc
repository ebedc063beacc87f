// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/waveform_channel.h"

#include <gnuradio/neurojscc/core/error.h>

#include "radio/interpolation.h"

#include <bit>

namespace gr::neurojscc::radio {
namespace {

using std::numbers::pi;

constexpr std::size_t longest_span = 4096;
constexpr double phase_noise_samples = 1e4; // over which channel_spec states it
constexpr int noise_period_bits = 30;       // samples that share a key

// Samples of input to keep behind the one now due. A span's drift is within the margin.
std::size_t history_for(const multipath& paths)
{
    return static_cast<std::size_t>(paths.longest_delay()) + std::size_t{2} * interpolator_taps;
}

} // namespace

waveform_channel::waveform_channel(const channel_spec& channel, double sigma, std::uint64_t seed)
    : d_channel(channel), d_paths(channel), d_noise(seed, stage::channel_noise),
      d_phase_walk(random_key(seed, stage::channel_fading).at(0)),
      d_input(static_cast<std::size_t>(channel.delay * 1.01) + history_for(d_paths)),
      d_delay(channel.delay), d_phase(channel.phase)
{
    set_sigma(sigma);
    d_paths.reset(random_key(seed, stage::channel_fading));
}

void waveform_channel::set_sigma(double sigma)
{
    require_between("sigma", sigma, 0, 1e6);
    d_sigma = static_cast<float>(sigma);
}

void waveform_channel::set_carrier_offset(double cycles_per_sample)
{
    auto changed = d_channel;
    changed.carrier_offset = cycles_per_sample;
    retune(changed);
}

void waveform_channel::set_clock_offset(double ppm)
{
    auto changed = d_channel;
    changed.clock_offset = ppm;
    retune(changed);
}

void waveform_channel::retune(const channel_spec& channel)
{
    channel.validate();
    d_channel = channel;
    d_planned = false;
}

void waveform_channel::plan_spans()
{
    constexpr double largest_drift = 0.01; // samples
    constexpr double largest_walk = 0.02;  // radians rms
    const double span =
        std::min({static_cast<double>(d_paths.steady_samples(longest_span)),
                  largest_drift / std::abs(d_channel.clock_offset * 1e-6),
                  phase_noise_samples * std::pow(largest_walk / d_channel.phase_noise, 2)});
    const auto samples = std::bit_floor(static_cast<std::size_t>(std::max(span, 1.0)));
    d_span = static_cast<std::int64_t>(samples);
    d_paths.seek(static_cast<double>(d_time) + 0.5 * samples, static_cast<double>(samples));

    d_turn.resize(d_channel.carrier_offset == 0 ? 0 : samples);
    for (std::size_t n = 0; n < d_turn.size(); ++n)
        d_turn[n] = std::polar(1.0, 2 * pi * d_channel.carrier_offset * n);
    d_planned = true;
}

void waveform_channel::begin_span()
{
    if (!d_planned)
        plan_spans();
    // Spans end on multiples of their length, so none straddles two noise keys.
    d_span_start = d_time;
    d_span_end = (d_time / d_span + 1) * d_span;
    const auto samples = static_cast<double>(d_span_end - d_span_start);

    const double drift = -d_channel.clock_offset * 1e-6 * samples;
    const double middle = d_delay + drift / 2;
    d_whole_delay = static_cast<std::int64_t>(std::floor(middle));
    const auto taps = d_paths.taps(middle - std::floor(middle));
    const sample carrier(std::polar(1.0, d_phase));
    d_echoes.clear();
    for (int delay = taps.first; const sample tap : taps.values) {
        if (tap != sample{} || d_echoes.empty())
            d_echoes.push_back({delay, times(tap, carrier)});
        ++delay;
    }

    d_paths.advance();
    d_delay += drift;
    d_phase = std::remainder(d_phase + 2 * pi * d_channel.carrier_offset * samples, 2 * pi);
    if (d_channel.phase_noise > 0)
        d_phase += d_channel.phase_noise * std::sqrt(samples / phase_noise_samples) *
                   d_phase_walk.normal();
}

void waveform_channel::process(std::span<const sample> in, output_queue<sample>& out)
{
    in_pieces(in, [&](std::span<const sample> piece) {
        d_input.append(piece);
        produce(d_input.end(), out);
    });
}

void waveform_channel::flush(output_queue<sample>& out)
{
    const auto input_end = d_input.end();
    d_input.append_zeros(interpolator_taps);
    produce(input_end, out);
}

void waveform_channel::produce(std::int64_t input_end, output_queue<sample>& out)
{
    for (;;) {
        if (d_time == d_span_end)
            begin_span();
        const auto readable = std::min(input_end, d_input.end() + d_echoes.front().delay);
        const auto count = std::min(d_span_end, readable + d_whole_delay) - d_time;
        if (count <= 0)
            break;
        const auto samples = out.append(count);
        add_echoes(d_input.at(d_time - d_whole_delay), d_echoes, samples);
        distort(samples);
        d_time += count;
    }
    d_input.forget_before(d_time - d_whole_delay - static_cast<std::int64_t>(history_for(d_paths)));
}

void waveform_channel::distort(std::span<sample> samples) const
{
    if (!d_turn.empty())
        rotate(samples, &d_turn[d_time - d_span_start]);
    if (d_sigma > 0)
        add_noise(d_noise.at(d_time >> noise_period_bits), d_time % (1 << noise_period_bits),
                  d_sigma, samples);
    if (const sample dc = d_channel.dc; dc != sample{})
        for (auto& value : samples)
            value += dc;
    if (d_channel.bits) {
        const auto levels = static_cast<float>(1 << (d_channel.bits - 1));
        quantise(static_cast<float>(d_channel.full_scale) / levels, levels, samples);
    }
}

} // namespace gr::neurojscc::radio

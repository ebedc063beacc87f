// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/detector.h"

#include <gnuradio/neurojscc/core/error.h>

#include "radio/interpolation.h"

namespace gr::neurojscc::radio {
namespace {

// A filter may lag the channel more than the channel's own taps may: the loss is of second order.
std::int64_t steady_slots(const multipath& paths, int sps)
{
    return static_cast<std::int64_t>(divide_up(4 * paths.steady_samples(1 << 20), sps));
}

} // namespace

detector::detector(const settings& radio,
                   std::size_t lanes,
                   const channel_spec& known,
                   std::uint64_t seed)
    : d_radio(radio), d_rule(radio), d_pulse(radio.pulse_taps()), d_lanes(lanes),
      d_step_slots(radio.slots_per_step(lanes)), d_paths(known),
      d_steady_slots(steady_slots(d_paths, radio.sps)), d_input(interpolator_taps)
{
    const auto interval = static_cast<double>(d_steady_slots * radio.sps);
    d_paths.reset(random_key(seed, stage::channel_fading));
    d_paths.seek(interval / 2, interval);
}

void detector::set_sigma(double sigma)
{
    require_between("sigma", sigma, 0, 1e6);
    d_sigma = sigma;
}

void detector::set_threshold(double threshold)
{
    auto changed = d_radio;
    changed.threshold = threshold;
    d_rule = decision_rule(changed);
}

void detector::process(std::span<const sample> in, output_queue<std::uint8_t>& out)
{
    in_pieces(in, [&](std::span<const sample> piece) {
        d_input.append(piece);
        decide(d_input.end());
    });
    emit_steps(out);
}

void detector::flush(output_queue<std::uint8_t>& out)
{
    const auto input_end = d_input.end();
    d_input.append_zeros(static_cast<std::size_t>(d_paths.longest_delay()) + interpolator_taps);
    decide(input_end);
    emit_steps(out);
}

void detector::follow_channel()
{
    const auto pulse = d_paths.received(d_pulse);
    const float energy = std::max(pulse.energy(), 1e-30f);
    d_filter.match(pulse, 1 / energy);
    d_noise_gain = 1 / std::sqrt(energy);
    d_paths.advance();
    d_filter_end = d_slot + d_steady_slots;
}

void detector::decide(std::int64_t input_end)
{
    const int sps = d_radio.sps;
    for (;;) {
        if (d_slot == d_filter_end)
            follow_channel();
        const auto readable = std::min(input_end, d_input.end() - d_filter.end() + sps) / sps;
        const auto count = std::min(d_filter_end, readable) - d_slot;
        if (count <= 0)
            break;

        auto limit = static_cast<float>(d_rule.threshold(d_sigma * d_noise_gain));
        d_real.resize(count);
        d_filter.real(d_input, d_slot * sps, sps, d_real);
        if (d_rule.uses_envelope()) {
            d_imag.resize(count);
            d_filter.imag(d_input, d_slot * sps, sps, d_imag);
            std::ranges::transform(d_real, d_imag, d_real.begin(), [](float real, float imag) {
                return real * real + imag * imag;
            });
            limit *= limit;
        }
        d_decided.resize(d_decided.size() + count);
        std::ranges::transform(d_real, d_decided.end() - count,
                               [limit](float level) { return level > limit; });
        d_slot += count;
    }
    d_input.forget_before(d_slot * sps - interpolator_taps);
}

void detector::emit_steps(output_queue<std::uint8_t>& out)
{
    std::size_t next = d_silence_left;
    for (; next + d_lanes <= d_decided.size(); next += d_step_slots)
        std::copy_n(&d_decided[next], d_lanes, out.append(d_lanes).begin());
    const std::size_t used = std::min(next, d_decided.size());
    d_silence_left = next - used;
    d_decided.erase(d_decided.begin(), d_decided.begin() + used);
}

} // namespace gr::neurojscc::radio

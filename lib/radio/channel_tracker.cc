// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/channel_tracker.h"

#include "radio/interpolation.h"

#include <numeric>

namespace gr::neurojscc::radio {
namespace {

using std::numbers::pi;

// Variances that each sample adds. The phase's is a walk of 0.12 rad in 10,000 samples.
constexpr drift_filter::uncertainty phase_growth{1.5e-6, 1e-17};
constexpr drift_filter::uncertainty delay_growth{2e-9, 0};
constexpr double usual_clock_offset = 20e-6;

// However strong a pilot, a change in the echoes can pass for this much phase or delay.
constexpr double least_variance = 2e-3;

constexpr double certain = 12; // nats

} // namespace

drift_filter::drift_filter(double value, double rate, uncertainty variance, uncertainty growth)
    : d_value(value), d_rate(rate), d_variance(variance), d_growth(growth)
{
}

void drift_filter::advance(double samples)
{
    d_value += d_rate * samples;
    d_variance.value += samples * (2 * d_covariance + samples * d_variance.rate + d_growth.value);
    d_covariance += samples * d_variance.rate;
    d_variance.rate += samples * d_growth.rate;
}

void drift_filter::correct(double error, double variance)
{
    const double total = d_variance.value + variance;
    d_value += error * d_variance.value / total;
    d_rate += error * d_covariance / total;
    d_variance.rate -= d_covariance * d_covariance / total;
    d_covariance *= variance / total;
    d_variance.value *= variance / total;
}

channel_tracker::channel_tracker(const settings& radio)
    : d_pulse(radio.pulse_taps()), d_sps(radio.sps),
      d_fitter(d_pulse, frame_layout::echo_slots * d_sps)
{
}

void channel_tracker::start(const sounding& channel)
{
    d_start = channel;
    d_slot = channel.centre;
    d_doubt = d_trust = 0;
    d_confirmed = d_trust_since = channel.origin;
    d_averages.clear();
    for (const double keep : {1.0, 0.96, 0.88, 0.7, 0.3})
        d_averages.push_back({keep, channel.measured, 1 / channel.variance, channel.variance});
    refit(d_averages[0]);
    d_first_energy = d_energy;

    const double of_phase = channel.variance / (2 * d_energy);
    const double spread = channel.spread * d_sps * d_sps;
    const double of_turn = of_phase / spread + phase_growth.value / std::sqrt(spread);
    d_phase = {channel.turn * d_slot * d_sps, channel.turn, {of_phase, of_turn}, phase_growth};
    d_delay = {0, 0, {of_phase, usual_clock_offset * usual_clock_offset}, delay_growth};
}

double channel_tracker::samples_to(std::int64_t slot) const
{
    return (static_cast<double>(slot) - d_slot) * d_sps;
}

std::int64_t channel_tracker::time_of(std::int64_t slot) const
{
    return d_start.origin + slot * d_sps +
           std::llround(std::floor(d_delay.value(samples_to(slot))));
}

int channel_tracker::reach() const
{
    return (frame_layout::echo_slots + 2) * d_sps + interpolator_taps;
}

void channel_tracker::advance_to(std::int64_t slot)
{
    d_phase.advance(samples_to(slot));
    d_delay.advance(samples_to(slot));
    d_slot = static_cast<double>(slot);
}

// Correlates the samples around some chips, all near `slot`, with their amplitudes.
channel_tracker::sighting
channel_tracker::measure(const sample_window& in, std::int64_t slot, std::span<const chip> chips)
{
    advance_to(slot);
    const sample step(std::polar(1.0, -d_phase.rate() * d_sps));
    auto turned_to = chips.front().slot;
    sample phasor(std::polar(1.0, -d_phase.rate() * samples_to(turned_to))), of_dc;
    float energy = 0;
    d_terms.clear();
    for (const auto& one : chips) {
        for (; turned_to < one.slot; ++turned_to)
            phasor = times(phasor, step);
        d_terms.push_back({(slot - one.slot) * d_sps, one.amplitude * phasor});
        of_dc += times(d_terms.back().gain, d_start.dc);
        energy += one.amplitude * one.amplitude;
    }
    response seen{d_start.measured.first, std::vector<sample>(d_start.measured.values.size())};
    std::vector<sample> sum(seen.values.size() + interpolator_taps);
    add_echoes(in.at(time_of(slot) + seen.first - interpolator_lead), d_terms, sum);

    const auto taps = interpolator(d_delay.value() - std::floor(d_delay.value()));
    for (int k = 0; k < interpolator_taps; ++k)
        for (std::size_t n = 0; n < seen.values.size(); ++n)
            seen.values[n] += (sum[n + k] - of_dc) * (taps[k] / energy);
    spin(seen.values, -d_phase.value(seen.first), -d_phase.rate());
    return {seen, d_start.noise / energy};
}

bool channel_tracker::observe(const sample_window& in, chip pilot)
{
    d_pilot = measure(in, pilot.slot, {&pilot, 1});
    weigh_presence(time_of(pilot.slot));
    correct_offsets(d_pilot);
    return d_doubt < certain;
}

void channel_tracker::find_likely_spikes(std::int64_t first,
                                         std::span<const float> log_odds,
                                         std::span<const sample> slots)
{
    constexpr float least_log_odds = -3;
    const float precision = 2 * d_energy / d_start.noise;
    d_spikes.clear();
    for (std::size_t i = 0; i < slots.size(); ++i)
        if (const float odds = log_odds[i] + (slots[i].real() - 0.5f) * precision;
            odds > least_log_odds)
            d_spikes.push_back({first + static_cast<std::int64_t>(i), 1 / (1 + std::exp(-odds))});
}

// Each spike's surroundings also hold its neighbours, which would pass for echoes.
channel_tracker::sighting channel_tracker::measure_spikes(const sample_window& in,
                                                          std::int64_t slot)
{
    auto sight = measure(in, slot, d_spikes);
    const auto lobes = side_lobes(d_spikes);
    auto& seen = sight.seen;
    for (int lag = 1 - std::ssize(lobes); lag < std::ssize(lobes); ++lag) {
        const int shift = lag * d_sps;
        for (int n = std::max(seen.first, d_received.first + shift);
             n < std::min(seen.end(), d_received.end() + shift); ++n)
            seen.values[n - seen.first] -=
                lobes[std::abs(lag)] * d_received.values[n - shift - d_received.first];
    }
    return sight;
}

// The spikes were picked for being large, so only the pilot can tell the pulse's height.
channel_tracker::sighting channel_tracker::merged(const sighting& spikes) const
{
    const auto share = static_cast<float>(d_pilot.variance / (d_pilot.variance + spikes.variance));
    sighting both{d_pilot.seen, share * spikes.variance};
    auto& seen = both.seen;
    for (std::size_t n = 0; n < seen.values.size(); ++n)
        seen.values[n] += share * (spikes.seen.values[n] - seen.values[n]);
    const float excess =
        (d_received.correlate(seen, 0) - d_received.correlate(d_pilot.seen, 0)).real() /
        (d_received.energy() + 1e-30f);
    for (int n = std::max(seen.first, d_received.first); n < std::min(seen.end(), d_received.end());
         ++n)
        seen.values[n - seen.first] -= excess * d_received.values[n - d_received.first];
    return both;
}

// Page's test, both ways, of no pilot against one well below the frame's first strength, which lets
// a fade pass. Amplitudes are in standard deviations of the noise.
void channel_tracker::weigh_presence(std::int64_t time)
{
    const auto& [seen, variance] = d_pilot;
    const double weak = std::sqrt(2 * std::min(0.4 * d_first_energy / variance, 3.0));
    const double found =
        d_received.correlate(seen, 0).real() / std::sqrt(d_received.energy() * variance / 2);
    const double evidence = weak * (std::clamp(found, -2.0, weak + 1) - weak / 2);
    d_doubt = std::max(0.0, d_doubt - evidence);
    d_trust += evidence;
    if (d_trust >= certain)
        d_confirmed = d_trust_since;
    if (d_trust <= 0 || d_trust >= certain) {
        d_trust = 0;
        d_trust_since = time;
    }
}

bool channel_tracker::in_doubt() const { return d_doubt > certain / 3; }

void channel_tracker::correct_offsets(const sighting& sight)
{
    const response& seen = sight.seen;
    const double variance = sight.variance;
    const sample gain = d_received.correlate(seen, 0) / d_energy;
    const double of_phase = variance / (2 * d_energy);
    // The linear estimate is the better one, unless a clear sighting is far off.
    const double phase_error = of_phase < 0.1 && gain.real() < 0.5 ? std::arg(gain) : gain.imag();
    d_phase.correct(phase_error, of_phase + least_variance);

    const double nudge = d_sps / 32.0; // samples
    const auto later = d_fit.received(d_pulse, nudge), earlier = d_fit.received(d_pulse, -nudge);
    const auto along = [&](const response& pulse) {
        return (later.correlate(pulse, 0) - earlier.correlate(pulse, 0)) /
               static_cast<float>(2 * nudge);
    };
    const double steepness = (along(later) - along(earlier)).real() / (2 * nudge);
    const double delay_error = (along(seen) - times(gain, along(d_received))).real() / steepness;
    const double pulse_widths = d_sps / 8.0;
    if (steepness > 0)
        d_delay.correct(std::clamp(delay_error, -4 * pulse_widths, 4 * pulse_widths),
                        variance / (2 * steepness) + least_variance * pulse_widths * pulse_widths);
}

// How badly an average predicts a sighting, along the known paths, in nats.
double channel_tracker::misfit(const average& past, const sighting& sight) const
{
    auto miss = sight.seen;
    for (std::size_t n = 0; n < miss.values.size(); ++n)
        miss.values[n] -= past.measured.values[n];
    double in_all = 0;
    for (const auto& path : d_fit.paths)
        in_all += std::norm(d_fitter.gain_at(path.delay, miss));
    const double in_height =
        std::pow(d_received.correlate(miss, 0).real(), 2) / (d_received.energy() + 1e-30);
    return std::max(in_all - in_height, 0.0) / sight.variance + in_height / d_pilot.variance;
}

void channel_tracker::update_averages(const sighting& sight)
{
    const auto& [seen, variance] = sight;
    constexpr double error_memory = 0.97;
    for (auto& past : d_averages) {
        past.error = error_memory * past.error + misfit(past, sight);
        past.weight = past.keep * past.weight + 1 / variance;
        const double share = 1 / (variance * past.weight);
        past.variance = (1 - share) * (1 - share) * past.variance + share * share * variance;
        for (std::size_t n = 0; n < seen.values.size(); ++n)
            past.measured.values[n] +=
                static_cast<float>(share) * (seen.values[n] - past.measured.values[n]);
    }
    // A shorter memory has to be clearly better, or luck would often choose it.
    constexpr double margin = 5;
    const average* best = d_averages.data();
    for (const auto& past : d_averages)
        if (past.error < best->error - margin)
            best = &past;
    refit(*best);
}

void channel_tracker::refit(const average& best)
{
    d_fit = d_fitter.fit(best.measured, static_cast<float>(best.variance));
    d_received = d_fit.received(d_pulse);
    // Each path's gain and delay were fitted to the noise as well.
    const auto fitted_noise = static_cast<float>(1.5 * best.variance * d_fit.paths.size());
    d_energy = std::max({d_received.energy() - fitted_noise, d_received.energy() / 2, 1e-30f});
}

void channel_tracker::combine(const sample_window& in,
                              std::int64_t first,
                              std::span<const float> log_odds,
                              std::span<sample> slots)
{
    const auto middle = first + std::ssize(slots) / 2;
    const double delay = d_delay.value(samples_to(middle));
    const double fraction = delay - std::floor(delay);
    auto pulse = d_fit.received(d_pulse, fraction);
    pulse.turn(d_phase.rate());
    d_filter.match(pulse, 1 / d_energy);
    d_filter.apply(in, time_of(middle) - (middle - first) * d_sps, d_sps, d_start.dc, slots);
    spin(slots, -d_phase.value(samples_to(first) - fraction), -d_phase.rate() * d_sps);

    find_likely_spikes(first, log_odds, slots);
    if (d_spikes.empty()) {
        update_averages(d_pilot);
        return;
    }
    const auto spikes =
        measure_spikes(in, std::midpoint(d_spikes.front().slot, d_spikes.back().slot));
    correct_offsets(spikes);
    update_averages(merged(spikes));
}

channel_estimates channel_tracker::estimates() const
{
    return {std::sqrt(d_energy),
            std::remainder(d_phase.value() + std::arg(d_fit.paths[0].gain), 2 * pi),
            d_phase.rate() / (2 * pi),
            -d_delay.rate() * 1e6,
            std::sqrt(d_start.noise / (2 * d_energy)),
            d_fit};
}

} // namespace gr::neurojscc::radio

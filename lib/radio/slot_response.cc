// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/slot_response.h"

#include <gnuradio/neurojscc/core/error.h>

#include <algorithm>
#include <bit>
#include <set>

namespace gr::neurojscc::radio {
namespace {

constexpr std::size_t most_sources = 64; // the bits of a pattern

std::vector<lane_range> ranges_of(const slot_channel::config& setup)
{
    for (const auto& range : setup.transmitters)
        require(range.count > 0 && range.first < setup.lanes &&
                    range.count <= setup.lanes - range.first,
                "a transmitter's lanes must lie within the link's {}", setup.lanes);
    return setup.transmitters.empty() ? std::vector<lane_range>{{0, setup.lanes}}
                                      : setup.transmitters;
}

} // namespace

void slot_zone::set_response(std::span<const sample> heights, double noise_gain)
{
    d_heights.assign(heights.begin(), heights.end());
    d_noise_gain = noise_gain;
    ++d_version;
}

void slot_zone::set_sigma(double sigma)
{
    d_version += sigma != d_sigma;
    d_sigma = sigma;
}

slot_zone::memo& slot_zone::recall(std::uint64_t pattern)
{
    auto& entry = d_memos[(pattern * 0x9e3779b97f4a7c15) >> 56];
    if (entry.pattern != pattern || entry.version != d_version)
        entry = {pattern, d_version, {}, {}};
    return entry;
}

std::complex<double> slot_zone::mean_of(std::uint64_t pattern) const
{
    std::complex<double> mean;
    for (; pattern; pattern &= pattern - 1)
        mean += d_heights[std::countr_zero(pattern)];
    return mean;
}

double slot_zone::probability(std::uint64_t pattern)
{
    auto& known = recall(pattern).probability;
    if (!known)
        known = d_rule.probability(mean_of(pattern), d_sigma * d_noise_gain);
    return *known;
}

double slot_zone::slope(std::uint64_t pattern)
{
    auto& known = recall(pattern).slope;
    if (!known)
        known = d_noise_gain * d_rule.slope(mean_of(pattern), d_sigma * d_noise_gain);
    return *known;
}

slot_response::slot_response(const slot_channel::config& setup)
    : d_pulse(setup.radio.pulse_taps()),
      d_step_samples(static_cast<double>(setup.radio.slots_per_step(setup.lanes)) *
                     setup.radio.sps),
      d_fades(setup.channel.fades())
{
    const auto ranges = ranges_of(setup);
    d_paths.assign(ranges.size(), multipath(setup.channel));
    if (setup.slot_taps.empty()) {
        const double slots = d_paths[0].longest_delay() / setup.radio.sps;
        d_before = d_after = static_cast<std::size_t>(std::ceil(slots));
    } else {
        require(setup.channel == channel_spec{}, "give slot taps or a channel, not both");
        for (const float tap : setup.slot_taps)
            require_between("a slot tap", tap, -1e6, 1e6);
        d_after = setup.slot_taps.size() - 1;
    }
    divide_lanes(setup, ranges);

    if (!setup.slot_taps.empty()) {
        for (auto& zone : d_zones) {
            std::vector<sample> heights;
            heights.reserve(zone.sources.size());
            for (const auto& source : zone.sources)
                heights.emplace_back(setup.slot_taps[source.lag]);
            zone.set_response(heights, 1);
        }
    } else if (!d_fades) {
        match_receiver();
    }
}

void slot_response::divide_lanes(const slot_channel::config& setup,
                                 std::span<const lane_range> ranges)
{
    std::set<std::size_t> edges{0, setup.lanes};
    for (const auto& range : ranges)
        edges.insert({range.first, range.first + range.count});
    for (auto edge = edges.begin(); *edge < setup.lanes; ++edge) {
        auto& zone = d_zones.emplace_back(lane_range{*edge, *std::next(edge) - *edge}, setup.radio);
        for (std::size_t index = 0; index < ranges.size(); ++index) {
            const bool member = *edge - ranges[index].first < ranges[index].count;
            if (member)
                zone.members.push_back(index);
            if (member || d_after > 0)
                for (auto lag = -static_cast<std::ptrdiff_t>(d_before);
                     lag <= static_cast<std::ptrdiff_t>(d_after); ++lag)
                    zone.sources.push_back({index, lag});
        }
        require(!zone.members.empty(), "no transmitter uses lane {}", *edge);
        require(zone.sources.size() <= most_sources,
                "{} pulses can reach one slot (transmitters times slots of echo); the limit is {}",
                zone.sources.size(), most_sources);
    }
}

void slot_response::reset(random_key fading)
{
    for (std::size_t index = 0; index < d_paths.size(); ++index)
        d_paths[index].reset(fading.at(index));
    d_step.reset();
}

void slot_response::set_sigma(double sigma)
{
    require_between("sigma", sigma, 0, 1e6);
    for (auto& zone : d_zones)
        zone.set_sigma(sigma);
}

std::span<slot_zone> slot_response::at_step(std::uint64_t step)
{
    if (!d_fades || d_step == step)
        return d_zones;
    for (auto& paths : d_paths) {
        if (d_step && *d_step + 1 == step)
            paths.advance();
        else
            paths.seek((static_cast<double>(step) + 0.5) * d_step_samples, d_step_samples);
    }
    d_step = step;
    match_receiver();
    return d_zones;
}

void slot_response::match_receiver()
{
    std::vector<response> pulses;
    pulses.reserve(d_paths.size());
    for (const auto& paths : d_paths)
        pulses.push_back(paths.received(d_pulse));
    const auto sps = static_cast<int>(d_pulse.size());

    for (auto& zone : d_zones) {
        // The matched filter is linear, so its output is a sum over the members' pulses.
        const auto output = [&](std::size_t transmitter, std::ptrdiff_t lag) {
            sample sum;
            for (const auto member : zone.members)
                sum += pulses[member].correlate(pulses[transmitter], static_cast<int>(lag) * sps);
            return sum / static_cast<float>(zone.members.size());
        };
        float energy = 0;
        for (const auto member : zone.members)
            energy += output(member, 0).real() / static_cast<float>(zone.members.size());
        energy = std::max(energy, 1e-30f);
        std::vector<sample> heights;
        heights.reserve(zone.sources.size());
        for (const auto& source : zone.sources)
            heights.push_back(output(source.transmitter, source.lag) / energy);
        zone.set_response(heights, 1 / std::sqrt(energy));
    }
}

} // namespace gr::neurojscc::radio

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/radio/slot_channel.h>

#include "radio/decision_rule.h"
#include "radio/multipath.h"

#include <optional>

namespace gr::neurojscc::radio {

// A pulse that can reach a slot: from which transmitter, and sent how many slots earlier.
struct slot_source {
    std::size_t transmitter = 0;
    std::ptrdiff_t lag = 0;
};

// Lanes that the same transmitters use, and how their slots respond to the pulses around them.
// A pattern has a bit for each of `sources`.
class slot_zone
{
public:
    slot_zone(lane_range range, const settings& radio) : lanes(range), d_rule(radio) {}

    // `heights` are those of the sources, and `noise_gain` scales sigma to the same unit.
    void set_response(std::span<const sample> heights, double noise_gain);
    void set_sigma(double sigma);

    double probability(std::uint64_t pattern);
    double slope(std::uint64_t pattern); // by sigma

    lane_range lanes;
    std::vector<std::size_t> members; // transmitters
    std::vector<slot_source> sources;

private:
    // Sparse spikes repeat a few patterns, and each costs a special function.
    struct memo {
        std::uint64_t pattern = 0;
        std::uint64_t version = 0;
        std::optional<double> probability, slope;
    };
    memo& recall(std::uint64_t pattern);
    std::complex<double> mean_of(std::uint64_t pattern) const;

    decision_rule d_rule;
    std::vector<sample> d_heights;
    double d_noise_gain = 1;
    double d_sigma = 0;
    std::uint64_t d_version = 1;
    std::vector<memo> d_memos{256};
};

// The channel at slot spacing, step by step: the matched filter's response to each transmitter.
class slot_response
{
public:
    explicit slot_response(const slot_channel::config& setup);

    void reset(random_key fading);
    void set_sigma(double sigma);
    // The zones in the middle of a step. Quickest for steps in order.
    std::span<slot_zone> at_step(std::uint64_t step);

    std::size_t transmitters() const { return d_paths.size(); }
    // How many slots a pulse reaches, ahead of its own and after it.
    std::size_t reach_before() const { return d_before; }
    std::size_t reach_after() const { return d_after; }

private:
    void divide_lanes(const slot_channel::config& setup, std::span<const lane_range> ranges);
    void match_receiver();

    std::vector<float> d_pulse;
    std::vector<multipath> d_paths;
    std::vector<slot_zone> d_zones;
    double d_step_samples;
    bool d_fades;
    std::size_t d_before = 0;
    std::size_t d_after = 0;
    std::optional<std::uint64_t> d_step;
};

} // namespace gr::neurojscc::radio

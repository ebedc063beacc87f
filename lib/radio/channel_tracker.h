// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "radio/acquisition.h"

namespace gr::neurojscc::radio {

// What the receiver believes of the channel.
struct channel_estimates {
    double gain = 0;           // the norm of a received pulse
    double phase = 0;          // of the strongest path, in radians
    double carrier_offset = 0; // cycles a sample
    double clock_offset = 0;   // ppm
    double sigma = 0;          // in I and in Q, where a pulse has height 1
    path_fit taps;
};

// A Kalman filter for a quantity that drifts at a nearly steady rate.
class drift_filter
{
public:
    struct uncertainty {
        double value = 0;
        double rate = 0;
    };

    drift_filter() = default;
    // `growth` is the variance that each sample adds.
    drift_filter(double value, double rate, uncertainty variance, uncertainty growth);

    void advance(double samples);
    // Takes a measurement of by how much value() is too low.
    void correct(double error, double variance);

    double value(double samples_ahead = 0) const { return d_value + d_rate * samples_ahead; }
    double rate() const { return d_rate; }

private:
    double d_value = 0;
    double d_rate = 0;
    uncertainty d_variance;
    double d_covariance = 0;
    uncertainty d_growth;
};

// Follows the carrier, the clock and the echoes through one frame, and gathers each slot's echoes
// into one value. The pilots anchor it. The spikes, which hold far more energy, refine it, each
// counted by the probability that it is one.
class channel_tracker
{
public:
    explicit channel_tracker(const settings& radio);

    void start(const sounding& channel);
    // Returns false once the pilots have clearly stopped coming.
    bool observe(const sample_window& in, chip pilot);
    // The values of the slots from `first`, with a pulse at 1. Call it once after each pilot.
    // `log_odds` are those of a pulse in each slot, before it is seen.
    void combine(const sample_window& in,
                 std::int64_t first,
                 std::span<const float> log_odds,
                 std::span<sample> slots);

    // Whether the latest pilots hint that the frame is lost.
    bool in_doubt() const;
    // A time until which the frame was surely still on air.
    std::int64_t confirmed_until() const { return d_confirmed; }

    // Using a slot needs the samples within reach() of this.
    std::int64_t time_of(std::int64_t slot) const;
    int reach() const;
    channel_estimates estimates() const;

private:
    // The received pulse averaged over some past. Which past is best depends on the fading, so
    // several compete at predicting the pilots.
    struct average {
        double keep = 1; // of the past's weight, at each pilot
        response measured{};
        double weight = 0;
        double variance = 0;
        double error = 0;
    };

    // A noisy look at the received pulse, on the frame's own clock and carrier.
    struct sighting {
        response seen;
        double variance = 0; // of each sample
    };

    double samples_to(std::int64_t slot) const;
    void advance_to(std::int64_t slot);
    sighting measure(const sample_window& in, std::int64_t slot, std::span<const chip> chips);
    void find_likely_spikes(std::int64_t first,
                            std::span<const float> log_odds,
                            std::span<const sample> slots);
    sighting measure_spikes(const sample_window& in, std::int64_t slot);
    sighting merged(const sighting& spikes) const;
    void weigh_presence(std::int64_t time);
    void correct_offsets(const sighting& sight);
    double misfit(const average& past, const sighting& sight) const;
    void update_averages(const sighting& sight);
    void refit(const average& best);

    std::vector<float> d_pulse;
    int d_sps;
    path_fitter d_fitter;
    matched_filter d_filter;

    sounding d_start;
    double d_slot = 0; // to which the filters have advanced
    drift_filter d_phase;
    drift_filter d_delay;
    std::vector<average> d_averages;
    sighting d_pilot;
    std::vector<chip> d_spikes; // the amplitude is the probability
    std::vector<echo> d_terms;
    path_fit d_fit;
    response d_received;
    float d_energy = 0; // of the true pulse, as far as it lies along d_received
    float d_first_energy = 0;
    double d_doubt = 0; // the log-likelihood that the pilots have stopped
    double d_trust = 0; // that those since d_trust_since were there
    std::int64_t d_trust_since = 0;
    std::int64_t d_confirmed = 0;
};

} // namespace gr::neurojscc::radio

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/thread_pool.h>
#include <gnuradio/neurojscc/link/coder.h>
#include <gnuradio/neurojscc/link/decision.h>

namespace gr::neurojscc::link {

struct evaluation_options {
    double snr_db = -8;
    radio::channel_spec channel{};
    snn::precision weights = snn::precision::int8;
    std::uint64_t seed = 0;
    std::size_t draws = 1; // passes over the set, each with its own spikes and noise
    // Called now and then on the caller's thread; may throw to end the evaluation.
    std::function<void()> heartbeat = [] {};
};

struct evaluation {
    scoreboard scores;
    std::vector<int> decisions; // of the first draw
    double density = 0;
    double sigma = 0;
    // Synaptic operations an example.
    double encoder_operations = 0;
    double decoder_operations = 0;
};

// Sends every example through the link, slot by slot. The noise is set from the density over the
// whole set, since a noise level for each example would give its class away.
evaluation evaluate(const std::shared_ptr<const model>& link,
                    const spike_set& examples,
                    const evaluation_options& options,
                    thread_pool& pool);

// Pulses a slot that the transmitters send for these examples.
double measure_density(const std::shared_ptr<const model>& link,
                       const spike_set& examples,
                       const evaluation_options& options,
                       thread_pool& pool);

} // namespace gr::neurojscc::link

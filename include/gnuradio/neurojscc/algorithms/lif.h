// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/algorithms/rough_bank.h>
#include <gnuradio/neurojscc/algorithms/simulator.h>

#include <optional>

namespace gr::neurojscc::algorithms {

// The neural module. Neuron p starts at 0; each tick it loses `leak` of its potential and gains
// w_p.x + bias_p. Its output is the tick at which it reaches the threshold.
class lif_circuit
{
public:
    static constexpr std::uint32_t most_ticks = 65536;

    struct config {
        double threshold = 1;
        double leak = 0; // from 0 to 1
        std::size_t max_ticks = 256;
        on_invalid policy = on_invalid::refuse;
    };

    // `bias` has one value for all neurons, or one for each.
    lif_circuit(template_bank weights, std::vector<double> bias, const config& settings);

    const template_bank& weights() const { return d_bank; }

    // Takes any number of inputs, end to end, and writes a row of latencies for each. A neuron that
    // does not fire within max_ticks gives no_answer, as do all for an invalid input that is
    // counted.
    report run(items inputs, std::span<std::int32_t> latencies, simulator* simulated = nullptr);

private:
    report solve(items inputs, std::span<std::int32_t> latencies);
    bool solve_roughly(std::span<const double> lot, std::span<std::int32_t> latencies);
    void fire(std::span<const double> sums, const double* bias, std::int32_t* latencies) const;
    std::int32_t replay(double current) const;
    void simulate(simulator& simulated, items input, std::span<std::int32_t> latencies) const;

    template_bank d_bank;
    std::optional<rough_bank> d_rough; // made when first needed
    aligned_vector<double> d_bias;
    config d_config;
};

} // namespace gr::neurojscc::algorithms

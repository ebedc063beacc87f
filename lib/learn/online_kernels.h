// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <span>

// The online rule's inner loops. Each gives the same bits on every instruction set. Arrays over
// neurons are aligned and padded to snn::padded() values, unless they are the network's own.
namespace gr::neurojscc::learn {

// The constants of (12) to (16) for one population.
struct rule_constants {
    float rate, kappa, kappa2, alpha;
    bool has_baseline;
};

// Consecutive steps of an example.
struct lesson {
    bool starts_example;
    std::span<const float> signals; // the learning signal of each
    const float* errors;            // [step, padded neurons]: spike minus probability
};

// The parameters by which one trace reaches each neuron.
struct parameter_row {
    // For each: its eligibility, the baseline's two averages and, if kappa2 is not 0, its update.
    static constexpr std::size_t memories(double kappa2) { return kappa2 > 0 ? 4 : 3; }

    std::span<float> values;
    float* memory;      // memories() times the padded neurons
    const float* trace; // at each step of the lesson
    float mean;         // to subtract from the trace
    float* moved;       // gains mean times each change
};

// Algorithm 1 as printed, with a baseline for each parameter.
void update_row(const rule_constants& rule, const lesson& steps, const parameter_row& row);

// One earlier step's share in each neuron's eligibility, update, and change since the start.
struct step_shares {
    float *eligibility, *update, *change;
};

// Scales the eligibility by `decay`, then applies (15) and (16) to the shares.
void advance_shares(const rule_constants& rule,
                    float decay,
                    std::span<const float> advantages,
                    const step_shares& shares);

} // namespace gr::neurojscc::learn

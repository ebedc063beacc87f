// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "learn/online_kernels.h"
#include "learn/synaptic_traces.h"

#include <memory>

namespace gr::neurojscc::learn {

// How the online rule changes one population's synaptic weights.
//
// Centring is a change of variables that leaves the neuron as it is: whatever the weights gain
// times the traces' means is taken off the bias.
class weight_updates
{
public:
    virtual ~weight_updates() = default;

    // Turns a step's potentials from the network's weights into those from the updated ones.
    // `echo` is the part that comes from the feedback. Neither has the bias.
    virtual void adjust(std::size_t step, const float* echo, std::span<float> potentials) = 0;
    virtual void learn(const rule_constants& rule, std::size_t first_step, const lesson& steps) = 0;
    // Leaves the updated weights in the network.
    virtual void finish() = 0;
    virtual std::vector<std::span<float>> state() = 0;
};

// With a baseline for each weight, every weight and its memories are visited at every step.
std::unique_ptr<weight_updates>
updates_by_weight(snn::population& group, const synaptic_traces& traces, double kappa2);

// With one for each neuron, no weight is visited until the example ends.
std::unique_ptr<weight_updates>
updates_by_neuron(snn::population& group, const synaptic_traces& traces, std::size_t steps);

} // namespace gr::neurojscc::learn

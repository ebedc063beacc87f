// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/algorithms/items.h>

#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace gr::neurojscc::algorithms {

// A discrete leaky integrate-and-fire neuron. Each tick, potential = retention * potential + drive,
// and it fires on reaching its threshold. Its value is the time of that spike, so it fires once.
struct neuron {
    double potential = 0;
    double threshold = 0;
    double drive = 1;
    double retention = 1; // 1 - leak
    bool armed = true;    // false once it has fired, or if it is inhibited
    // SpikeOpt's neuron instead fires at a potential of zero, and moves toward zero by `drive`.
    bool settles = false;

    // One tick. Returns whether it fires.
    bool step();
};

struct spike {
    std::uint64_t tick = 0; // the first is 1
    std::uint32_t layer = 0;
    std::uint32_t neuron = 0;
};

// The tick-by-tick simulator that defines every circuit. Pass a new one to a circuit's run() to
// have the answers computed here, and read the raster from it afterwards.
//
// Layers take turns: one runs until its stop condition, and its spikes prime the next. Of the
// neurons that fire in one tick, the one that began it with the higher potential is first, and
// then the one with the lower index.
class simulator
{
public:
    static constexpr std::uint64_t max_neurons = 1 << 22;
    static constexpr std::uint64_t max_synapses = 1 << 24;
    static constexpr std::uint64_t max_spikes = 1 << 24;
    static constexpr std::uint64_t max_updates = 1 << 30; // neurons times ticks

    struct synapse {
        std::uint32_t layer;
        std::uint32_t neuron;
        double weight;
    };

    struct layer {
        std::string name;
        std::uint32_t index = 0;
        std::size_t most_neurons = 0;
        std::vector<neuron> neurons;
        std::vector<std::vector<synapse>> outgoing;
        std::size_t synapses = 0;
    };

    struct stop {
        std::size_t spikes = 1;
        std::uint64_t ticks = std::numeric_limits<std::uint64_t>::max();
        // Whether the last wanted spike silences the later ones of its own tick.
        bool inhibits = true;
    };

    // Creates the layer, or resets it: `size` neurons like `like`, and no outgoing synapses.
    layer& load(std::string_view name, std::size_t size, const neuron& like = {});
    // A spike adds `weight` to the target's potential.
    static void
    connect(layer& from, std::size_t source, layer& to, std::size_t target, double weight);
    // Returns the spikes in their order, with ticks counted from the start of this run.
    std::vector<spike> run(layer& running, const stop& until);

    const std::deque<layer>& layers() const { return d_layers; }
    const std::vector<spike>& raster() const { return d_raster; }
    // Everything so far.
    report spent(std::uint64_t invalid = 0) const;

private:
    void deliver(layer& from, std::uint32_t source);

    std::deque<layer> d_layers;
    std::vector<spike> d_raster;
    std::uint64_t d_clock = 0;
    std::uint64_t d_updates = 0;
};

// The tick at which a neuron fires that starts `lag` ticks of drive below its threshold.
std::uint64_t latency(double lag);

} // namespace gr::neurojscc::algorithms

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/algorithms/simulator.h>
#include <gnuradio/neurojscc/core/error.h>

#include <cmath>

namespace gr::neurojscc::algorithms {
namespace {

// The neurons that fire, in order, each beside minus the potential that it had.
std::vector<std::pair<double, std::uint32_t>> tick(std::vector<neuron>& neurons)
{
    std::vector<std::pair<double, std::uint32_t>> fired;
    for (std::uint32_t i = 0; i < neurons.size(); ++i) {
        const double before = neurons[i].potential;
        if (neurons[i].armed && neurons[i].step())
            fired.emplace_back(-before, i);
    }
    std::sort(fired.begin(), fired.end());
    return fired;
}

void require_within(std::uint64_t count, std::uint64_t limit, const char* what)
{
    require(count <= limit,
            "the simulator's limit is {} {}: simulate a smaller input or a coarser time code",
            limit, what);
}

} // namespace

bool neuron::step()
{
    if (settles) {
        if (potential == 0)
            return true;
        potential -= std::copysign(drive, potential);
        return false;
    }
    potential = retention * potential + drive;
    return potential >= threshold;
}

simulator::layer& simulator::load(std::string_view name, std::size_t size, const neuron& like)
{
    require_within(size, max_neurons, "neurons in a layer");
    const auto found = std::ranges::find(d_layers, name, &layer::name);
    const auto index = static_cast<std::uint32_t>(found - d_layers.begin());
    layer& loaded = found == d_layers.end() ? d_layers.emplace_back() : *found;
    loaded.name = name;
    loaded.index = index;
    loaded.most_neurons = std::max(loaded.most_neurons, size);
    loaded.neurons.assign(size, like);
    loaded.outgoing.assign(size, {});
    loaded.synapses = 0;
    return loaded;
}

void simulator::connect(
    layer& from, std::size_t source, layer& to, std::size_t target, double weight)
{
    require(source < from.neurons.size() && target < to.neurons.size(),
            "a synapse names a neuron that its layer lacks");
    require_within(++from.synapses, max_synapses, "synapses from a layer");
    from.outgoing[source].push_back({to.index, static_cast<std::uint32_t>(target), weight});
}

void simulator::deliver(layer& from, std::uint32_t source)
{
    require_within(d_raster.size() + 1, max_spikes, "spikes");
    d_raster.push_back({d_clock, from.index, source});
    from.neurons[source].armed = false;
    for (const synapse& link : from.outgoing[source])
        d_layers[link.layer].neurons.at(link.neuron).potential += link.weight;
}

std::vector<spike> simulator::run(layer& running, const stop& until)
{
    // A tick of a tiny layer still takes time, so it counts as this many updates.
    constexpr std::size_t least_updates = 4;
    std::vector<spike> spikes;
    for (std::uint64_t ticks = 0; spikes.size() < until.spikes && ticks < until.ticks;) {
        d_updates += std::max(running.neurons.size(), least_updates);
        require_within(d_updates, max_updates, "neuron updates");
        ++ticks;
        ++d_clock;
        for (const auto& [order, source] : tick(running.neurons)) {
            if (until.inhibits && spikes.size() == until.spikes)
                break;
            spikes.push_back({ticks, running.index, source});
            deliver(running, source);
        }
    }
    return spikes;
}

report simulator::spent(std::uint64_t invalid) const
{
    report total{0, d_clock, d_raster.size(), invalid};
    for (const layer& each : d_layers)
        total.neurons += each.most_neurons;
    return total;
}

std::uint64_t latency(double lag)
{
    if (lag >= 0x1p64)
        return std::numeric_limits<std::uint64_t>::max();
    return lag <= 1 ? 1 : static_cast<std::uint64_t>(std::ceil(lag));
}

} // namespace gr::neurojscc::algorithms

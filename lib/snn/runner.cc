// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/snn/runner.h>

#include "snn/neurons.h"

#include <algorithm>
#include <utility>

namespace gr::neurojscc::snn {

void runner::activity_buffer::assign(activity given)
{
    count = given.indices.size();
    std::ranges::copy(given.indices, indices.begin());
    values.assign(given.values, given.values ? given.values + count : nullptr);
}

void runner::activity_buffer::assign(std::span<const std::uint8_t> spikes)
{
    values.clear();
    count = find_spikes(spikes, indices.data());
}

void runner::activity_buffer::assign(std::span<const float> levels)
{
    values.resize(levels.size());
    count = 0;
    for (std::size_t i = 0; i < levels.size(); ++i) {
        indices[count] = static_cast<std::uint32_t>(i);
        values[count] = levels[i];
        count += levels[i] != 0;
    }
}

runner::runner(const plan& shared, options chosen)
    : d_plan(shared), d_options(std::move(chosen)), d_states(shared.net().populations.size() + 1)
{
    const network& net = shared.net();
    for (int source = projection::input; source + 1 < std::ssize(d_states); ++source) {
        auto& own = d_states[source + 1];
        const std::size_t stride = padded(net.shape_of(source).size());
        own.latest.indices.resize(stride);
        own.previous.indices.resize(stride);
        if (source == projection::input)
            continue;
        const auto& group = net.populations[source];
        own.currents.resize(round_up(group.filters.size() * stride, byte_weights::line));
        own.pending.resize(std::max(group.filters[0].size(), group.feedback_filter.size()) *
                           stride);
        own.sums.resize(group.projections.size());
        own.potentials.resize(stride);
        own.probabilities.resize(stride);
    }
}

void runner::reset(random_key key)
{
    d_key = key;
    d_step = 0;
    for (auto& own : d_states) {
        own.latest.count = 0;
        std::ranges::fill(own.pending, 0.0f);
    }
}

void runner::step(activity input)
{
    begin_step().assign(input);
    finish_step();
}

void runner::step(std::span<const std::uint8_t> input)
{
    begin_step().assign(input.first(d_plan.net().input.size()));
    finish_step();
}

void runner::step(std::span<const float> input)
{
    begin_step().assign(input.first(d_plan.net().input.size()));
    finish_step();
}

void runner::process(std::span<const std::uint8_t> inputs, std::span<std::uint8_t> outputs)
{
    const std::size_t in = d_plan.net().input.size(), out = d_plan.net().outputs();
    const std::size_t steps = inputs.size() / in;
    require(inputs.size() == steps * in && outputs.size() == steps * out,
            "a network of {} inputs and {} outputs cannot turn {} spikes into {}", in, out,
            inputs.size(), outputs.size());
    std::ranges::fill(outputs, 0);
    run(inputs, [&](const runner&, std::size_t t) {
        for (const auto index : d_states.back().latest.view().indices)
            outputs[t * out + index] = 1;
    });
}

std::span<const float> runner::potentials(std::size_t population) const
{
    return {d_states[population + 1].potentials.data(),
            d_plan.net().populations[population].size()};
}

std::span<const float> runner::probabilities(std::size_t population) const
{
    return {d_states[population + 1].probabilities.data(),
            d_plan.net().populations[population].size()};
}

void runner::clamp(std::size_t population, std::span<const std::uint8_t> spikes)
{
    d_states[population + 1].latest.assign(
        spikes.first(d_plan.net().populations[population].size()));
}

activity runner::arriving(const projection& link) const
{
    return (link.delay ? state(link.source).previous : state(link.source).latest).view();
}

runner::activity_buffer& runner::begin_step()
{
    for (auto& own : d_states)
        std::swap(own.latest, own.previous);
    return d_states.front().latest;
}

void runner::finish_step()
{
    for (const auto index : d_plan.order())
        update(index, {});
    ++d_step;
}

// Adds the weights of the spikes that reach a population, filtered, to its potentials.
void runner::deliver_spikes(std::size_t index,
                            std::span<const step_sums> ready,
                            const potential_ring& pending)
{
    const auto& group = d_plan.net().populations[index];
    auto& own = d_states[index + 1];
    const std::size_t filters = group.filters.size(), stride = pending.stride;
    bool in_floats = false;
    d_arrivals.clear();
    for (std::size_t i = 0; i < group.projections.size(); ++i) {
        const auto& link = group.projections[i];
        const auto& [wires, bytes, shared] = d_plan.routes(index)[i];
        const auto spikes = arriving(link);
        if (spikes.indices.empty())
            continue;
        if (d_options.count_operations)
            d_operations += wires.reach(spikes) * filters;
        if (!ready.empty() && ready[i].sums) {
            d_arrivals.push_back(ready[i]);
        } else if (!bytes.values.empty() && !spikes.values) {
            own.sums[i].add_up(bytes, spikes);
            d_arrivals.push_back(own.sums[i].of_step(bytes, 0));
        } else {
            if (!std::exchange(in_floats, true))
                std::ranges::fill(own.currents, 0.0f);
            for (std::size_t k = 0; k < filters; ++k)
                spread_spikes(wires, spikes, &link.weights[k * link.rows * link.columns],
                              &own.currents[k * stride]);
        }
    }
    if (in_floats)
        filter_currents(d_plan.taps(index), own.currents, 0, stride, pending);
    for (std::size_t first = 0; first < stride && !d_arrivals.empty();
         first += byte_weights::band) {
        const std::size_t count = std::min(byte_weights::band, stride - first);
        const std::span currents(own.currents.data(), filters * count);
        to_currents(d_arrivals, first * filters, currents);
        filter_currents(d_plan.taps(index), currents, first, count, pending);
    }
}

void runner::update(std::size_t index, std::span<const step_sums> ready)
{
    const auto& group = d_plan.net().populations[index];
    auto& own = d_states[index + 1];
    const potential_ring pending{own.pending, padded(group.size()), own.now};
    own.now = pending.after(own.now);

    deliver_spikes(index, ready, pending);
    const auto [fired, levels] = own.previous.view();
    for (std::size_t at = pending.now; const float tap : group.feedback_filter) {
        for (std::size_t i = 0; i < fired.size(); ++i)
            own.pending[at + fired[i]] +=
                tap * group.feedback[fired[i]] * (levels ? levels[i] : 1.0f);
        at = pending.after(at);
    }
    if (d_options.adjust)
        d_options.adjust(index, pending.values.subspan(pending.now, group.size()));
    own.latest.count =
        fire(group, &own.pending[pending.now], d_key.at(index).at(d_step),
             {own.potentials.data(), own.probabilities.data(), own.latest.indices.data()});
    own.latest.values.clear();

    if (group.kind == activation::rectified)
        for (float& potential : own.potentials)
            potential = std::max(potential, 0.0f);
    if (group.kind == activation::rectified || group.kind == activation::linear)
        own.latest.assign(potentials(index));
    else if (group.kind == activation::sigmoid || d_options.relaxed)
        own.latest.assign(probabilities(index));
}

} // namespace gr::neurojscc::snn

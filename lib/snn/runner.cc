// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/snn/runner.h>

#include "snn/neurons.h"

#include <algorithm>

namespace gr::neurojscc::snn {

precision parse_precision(std::string_view name)
{
    require(name == "int8" || name == "f32", "the precision is int8 or f32, not '{}'", name);
    return name == "f32" ? precision::f32 : precision::int8;
}

plan::plan(const network& net, precision weights)
    : d_network(net), d_precision(weights), d_order(net.update_order())
{
    for (const auto& group : net.populations) {
        auto& routes = d_routes.emplace_back();
        for (const auto& link : group.projections)
            routes.push_back({wiring(net, group, link), {}});
    }
    requantise();
}

void plan::requantise()
{
    if (d_precision == precision::f32)
        return;
    for (std::size_t index = 0; index < d_routes.size(); ++index) {
        const auto& group = d_network.populations[index];
        for (std::size_t i = 0; i < group.projections.size(); ++i)
            if (!group.projections[i].window)
                d_routes[index][i].bytes.assign(group.projections[i], padded(group.size()));
    }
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
    auto& buffer = begin_step();
    buffer.count = input.indices.size();
    std::ranges::copy(input.indices, buffer.indices.begin());
    buffer.values.assign(input.values, input.values ? input.values + buffer.count : nullptr);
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
    for (std::size_t t = 0; t < steps; ++t) {
        step(inputs.subspan(t * in));
        for (const auto index : d_states.back().latest.view().indices)
            outputs[t * out + index] = 1;
    }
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

runner::activity_buffer& runner::begin_step()
{
    for (auto& own : d_states)
        std::swap(own.latest, own.previous);
    return d_states.front().latest;
}

void runner::finish_step()
{
    for (const auto index : d_plan.order())
        update(index);
    ++d_step;
}

// Sums the weights of the spikes that reach a population. Returns whether there were any.
bool runner::deliver_spikes(std::size_t index)
{
    const auto& group = d_plan.net().populations[index];
    float* currents = d_states[index + 1].currents.data();
    bool any = false;
    for (std::size_t i = 0; i < group.projections.size(); ++i) {
        const auto& link = group.projections[i];
        const auto& [wires, bytes] = d_plan.routes(index)[i];
        const auto spikes =
            (link.delay ? state(link.source).previous : state(link.source).latest).view();
        if (spikes.indices.empty())
            continue;
        any = true;
        if (d_options.count_operations)
            d_operations += wires.reach(spikes) * group.filters.size();
        if (!bytes.values.empty() && !spikes.values)
            spread_spikes(bytes, spikes, currents);
        else
            for (std::size_t k = 0; k < group.filters.size(); ++k)
                spread_spikes(wires, spikes, &link.weights[k * link.rows * link.columns],
                              currents + k * padded(group.size()));
    }
    return any;
}

void runner::update(std::size_t index)
{
    const auto& group = d_plan.net().populations[index];
    auto& own = d_states[index + 1];
    const std::size_t stride = padded(group.size());
    const std::size_t history = own.pending.size() / stride, now = d_step % history;

    if (deliver_spikes(index))
        filter_currents(group, own.currents.data(), own.pending, now);
    const auto [fired, levels] = own.previous.view();
    for (std::size_t lag = 0; lag < group.feedback_filter.size(); ++lag) {
        float* later = &own.pending[(now + lag) % history * stride];
        for (std::size_t i = 0; i < fired.size(); ++i)
            later[fired[i]] +=
                group.feedback_filter[lag] * group.feedback[fired[i]] * (levels ? levels[i] : 1.0f);
    }
    if (d_options.adjust)
        d_options.adjust(index, {&own.pending[now * stride], group.size()});
    own.latest.count =
        fire(group, &own.pending[now * stride], d_key.at(index).at(d_step),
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

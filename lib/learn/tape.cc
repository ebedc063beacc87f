// SPDX-License-Identifier: GPL-3.0-or-later
// Laying out a tape, and recording the forward pass on it.
#include <gnuradio/neurojscc/core/error.h>

#include "learn/elementwise.h"
#include "learn/tape_record.h"

#include <algorithm>
#include <bit>
#include <bitset>

namespace gr::neurojscc::learn {
namespace {
using snn::padded;
using snn::projection;
using population_set = std::bitset<snn::limits::populations>;

// For each population, itself and all whose spikes can reach it.
std::vector<population_set> ancestors_of(const snn::network& net)
{
    std::vector<population_set> ancestors(net.populations.size());
    for (std::size_t round = 0; round < ancestors.size(); ++round)
        for (std::size_t index = 0; index < ancestors.size(); ++index) {
            ancestors[index].set(index);
            for (const auto& link : net.populations[index].projections)
                if (link.source != projection::input)
                    ancestors[index] |= ancestors[link.source];
        }
    return ancestors;
}

// Populations on a common cycle have the same ancestors, and those downstream have more.
std::vector<std::vector<int>> backward_components(const snn::plan& plan,
                                                  const std::vector<population_set>& ancestors)
{
    std::vector<std::vector<int>> components;
    for (auto index = plan.order().rbegin(); index != plan.order().rend(); ++index) {
        auto own = std::ranges::find(components, ancestors[*index],
                                     [&](const auto& members) { return ancestors[members[0]]; });
        (own == components.end() ? components.emplace_back() : *own)
            .push_back(static_cast<int>(*index));
    }
    std::ranges::stable_sort(components, std::greater(),
                             [&](const auto& members) { return ancestors[members[0]].count(); });
    return components;
}

return_path make_path(const tape::config& setup,
                      std::size_t chunk_size,
                      bool in_cycle,
                      const snn::population& group,
                      const projection& link,
                      const snn::wiring& wires)
{
    return_path path{in_cycle, {}, {}};
    if (link.source == projection::input && !setup.input_gradient)
        return path;
    using accuracy = back_product::accuracy;
    const bool in_bytes = setup.weights == snn::precision::int8 && !link.window;
    const auto least = setup.relaxed ? accuracy::f32
                       : in_bytes    ? accuracy::int8
                                     : accuracy::bfloat16;
    const std::size_t together = in_bytes ? group.filters.size() : 1;
    for (std::size_t k = 0; k < group.filters.size(); k += together)
        path.products.emplace_back(
            link.window ? back_product::config{group.shape.pixels(), 1, link.rows, link.columns,
                                               link.rows, link.columns, k > 0, least}
                        : back_product::config{chunk_size * (in_cycle ? 1 : setup.steps), together,
                                               link.rows, link.columns, padded(link.rows),
                                               padded(link.columns), true, least});
    if (link.window)
        for (const auto& [row, target] : wires.links)
            path.patch_offsets.push_back(
                static_cast<std::uint32_t>(target / link.columns * link.rows + row));
    return path;
}

chunk_trace
make_trace(const snn::network& net, int source, const tape::config& setup, std::size_t chunk_size)
{
    chunk_trace trace;
    trace.width = padded(net.shape_of(source).size());
    trace.spikes.resize(chunk_size);
    const std::size_t step = chunk_size * trace.width;
    if (source != projection::input || setup.input_gradient)
        trace.gradient.resize(setup.steps * step);
    if (source == projection::input)
        return trace;
    const auto& group = net.populations[source];
    trace.slopes.resize(setup.steps * step);
    const bool in_bytes = setup.weights == snn::precision::int8;
    trace.row_stride = trace.width * (in_bytes ? group.filters.size() : 1);
    trace.filter_stride = in_bytes ? trace.width : (setup.steps + 1) * step;
    trace.current_gradient.resize((setup.steps + 1) * step * group.filters.size());
    trace.bias.resize(group.bias.size());
    trace.feedback.resize(group.feedback.size());
    for (const auto& link : group.projections)
        trace.kernels.emplace_back(link.window ? link.weights.size() : 0);
    return trace;
}

void store_slopes(const snn::runner& state, std::size_t index, snn::activation kind, float* slopes)
{
    if (kind == snn::activation::spiking || kind == snn::activation::sigmoid)
        sigmoid_slopes(state.probabilities(index), slopes);
    else
        std::ranges::transform(state.potentials(index), slopes, [&](float potential) {
            return kind == snn::activation::linear || potential > 0 ? 1.0f : 0.0f;
        });
}

} // namespace

tape::record::record(const snn::network& trained, const config& chosen)
    : net(trained), setup(chosen), plan(net, setup.weights), feeds_dense(net.populations.size() + 1)
{
    const auto ancestors = ancestors_of(net);
    components = backward_components(plan, ancestors);
    const auto in_cycle = [&](std::size_t index, const projection& link) {
        return link.source != projection::input && ancestors[link.source].test(index);
    };

    std::size_t example_bytes = 0;
    bool recurrent = false;
    for (std::size_t index = 0; index < net.populations.size(); ++index) {
        const auto& group = net.populations[index];
        example_bytes +=
            (setup.steps + 1) * padded(group.size()) * (2 + group.filters.size()) * sizeof(float);
        for (const auto& link : group.projections)
            recurrent |= in_cycle(index, link) && !link.window;
    }
    require(
        setup.examples * example_bytes <= most_bytes,
        "training would keep {} MB for each of the batch's {} examples, over the limit of {} MB in "
        "all; use a smaller batch, fewer steps or fewer neurons",
        example_bytes >> 20, setup.examples, most_bytes >> 20);
    // A chunk should stay in cache, but a product for one step needs many examples to be quick.
    constexpr std::size_t cache_bytes = 6 << 20;
    chunk_size = std::min(
        setup.examples,
        recurrent ? 16
                  : std::clamp<std::size_t>(std::bit_floor(cache_bytes / example_bytes), 1, 4));

    for (std::size_t index = 0; index < net.populations.size(); ++index) {
        const auto& group = net.populations[index];
        auto& own = paths.emplace_back();
        for (const auto& link : group.projections) {
            own.push_back(make_path(setup, chunk_size, in_cycle(index, link), group, link,
                                    plan.routes(index)[own.size()].wires));
            if (!link.window)
                feeds_dense[link.source + 1] = true;
        }
    }
    traces.resize(divide_up(setup.examples, chunk_size));
    for (auto& chunk : traces)
        for (int source = projection::input; source < std::ssize(net.populations); ++source)
            chunk.push_back(make_trace(net, source, setup, chunk_size));
    runners = std::vector(setup.examples, snn::runner(plan, {.relaxed = setup.relaxed}));
    for (std::uint32_t r = 0; r < setup.steps * chunk_size; ++r) {
        all_rows.push_back(r);
        if (r % chunk_size == 0)
            step_rows.push_back(r);
    }
}

template <class Value>
void tape::record::forward(std::size_t example, std::span<const Value> inputs, random_key key)
{
    require(inputs.size() == setup.steps * net.input.size(),
            "{} values are not {} steps of {} inputs", inputs.size(), setup.steps,
            net.input.size());
    const std::size_t chunk = example / chunk_size, member = example % chunk_size;
    auto& state = runners[example];
    state.reset(key);
    for (auto& own : traces[chunk])
        own.spikes[member].clear();
    const auto note = [&](const snn::runner&, std::size_t t) {
        for (int source = projection::input; source < std::ssize(net.populations); ++source) {
            auto& own = trace(chunk, source);
            const std::size_t at = row(t, member) * own.width;
            own.spikes[member].append(state.active(source));
            if (!own.gradient.empty())
                std::fill_n(&own.gradient[at], own.width, 0.0f);
            if (source != projection::input)
                store_slopes(state, source, net.populations[source].kind, &own.slopes[at]);
        }
    };
    if constexpr (std::is_same_v<Value, std::uint8_t>)
        state.run(inputs, note);
    else
        for (std::size_t t = 0; t < setup.steps; ++t) {
            state.step(inputs.subspan(t * net.input.size()));
            note(state, t);
        }
}

tape::tape(const snn::network& net, const config& setup)
    : d_record(std::make_unique<record>(net, setup))
{
}
tape::tape(tape&&) noexcept = default;
tape::~tape() = default;

void tape::prepare(thread_pool& pool)
{
    std::vector<std::function<void()>> jobs{[&] { d_record->plan.requantise(); }};
    for (std::size_t index = 0; index < d_record->paths.size(); ++index)
        for (std::size_t i = 0; i < d_record->paths[index].size(); ++i) {
            const auto& link = d_record->net.populations[index].projections[i];
            const float* weights = link.weights.data();
            for (auto& product : d_record->paths[index][i].products) {
                jobs.emplace_back([&product, weights] { product.pack(weights); });
                weights += link.rows * link.columns;
            }
        }
    pool.run(jobs.size(), [&](std::size_t job, std::size_t) { jobs[job](); });
}

void tape::forward(std::size_t example, std::span<const std::uint8_t> inputs, random_key key)
{
    d_record->forward(example, inputs, key);
}

void tape::forward(std::size_t example, std::span<const float> inputs, random_key key)
{
    d_record->forward(example, inputs, key);
}

snn::activity tape::active(int source, std::size_t example, std::size_t step) const
{
    return d_record->trace(example / d_record->chunk_size, source)
        .spikes[example % d_record->chunk_size][step];
}

void tape::read_outputs(std::size_t example, std::span<float> outputs) const
{
    const auto& net = d_record->net;
    std::ranges::fill(outputs, 0.0f);
    for (std::size_t t = 0; t < d_record->setup.steps; ++t) {
        const auto [indices, values] = active(net.output_index(), example, t);
        for (std::size_t i = 0; i < indices.size(); ++i)
            outputs[t * net.outputs() + indices[i]] = values ? values[i] : 1;
    }
}

std::span<float> tape::gradient(int source, std::size_t example, std::size_t step)
{
    auto& own = d_record->trace(example / d_record->chunk_size, source);
    return {&own.gradient.at(d_record->row(step, example % d_record->chunk_size) * own.width),
            d_record->net.shape_of(source).size()};
}

std::size_t tape::chunks() const { return d_record->traces.size(); }

tape::range tape::examples_of(std::size_t chunk) const
{
    return {chunk * d_record->chunk_size, chunk * d_record->chunk_size + d_record->members(chunk)};
}

} // namespace gr::neurojscc::learn

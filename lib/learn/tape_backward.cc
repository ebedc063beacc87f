// SPDX-License-Identifier: GPL-3.0-or-later
// The backward pass.
#include "learn/elementwise.h"
#include "learn/tape_record.h"

#include <algorithm>

namespace gr::neurojscc::learn {
using snn::projection;

// Finds the gradients by one step's potentials and currents, given those of the later steps.
void tape::record::step_back(std::size_t chunk, int index, std::size_t step)
{
    const auto& group = net.populations[index];
    auto& own = trace(chunk, index);
    thread_local aligned_vector<float> echo;
    for (std::size_t member = 0; member < members(chunk); ++member) {
        const std::size_t at = row(step, member) * own.width;
        const std::span gradient(&own.gradient[at], own.width);
        // A filter run backward in time, over the gradients from `lag` steps on.
        const auto filter_back = [&](const snn::filter& taps, std::size_t lag,
                                     std::span<float> out) {
            const auto rows =
                std::span(step_rows).subspan(lag, std::min(taps.size(), setup.steps - step - lag));
            std::ranges::fill(out, 0.0f);
            snn::add_rows({rows, taps.data()}, gradient.data(), own.width, out);
        };

        if (!group.feedback.empty()) {
            echo.resize(own.width);
            filter_back(group.feedback_filter, 1, echo);
            multiply_add(gradient.first(group.size()), echo.data(), group.feedback.data());
            const auto [fired, levels] = own.spikes[member][step];
            for (std::size_t i = 0; i < fired.size(); ++i)
                own.feedback[fired[i]] += echo[fired[i]] * (levels ? levels[i] : 1);
        }
        multiply(gradient, &own.slopes[at]);
        for (std::size_t k = 0; k < group.filters.size(); ++k)
            filter_back(group.filters[k], 0, {own.by_currents(row(step, member), k), own.width});
    }
}

// Adds to the source's gradient what comes back from the target's currents at `step`. A dense
// projection that is not in a cycle takes all later steps with it.
void tape::record::pass_back(std::size_t chunk, int index, std::size_t projection, std::size_t step)
{
    const auto& group = net.populations[index];
    const auto& link = group.projections[projection];
    const auto& path = paths[index][projection];
    auto &target = trace(chunk, index), &source = trace(chunk, link.source);
    const auto multiply_back = [&](std::size_t member, float* out) {
        for (std::size_t k = 0; k < path.products.size(); ++k)
            path.products[k].apply(target.by_currents(row(step, member), k), out);
    };
    const auto source_gradient = [&](std::size_t member) {
        return &source.gradient[row(step - link.delay, member) * source.width];
    };
    if (!link.window) {
        multiply_back(0, source_gradient(0));
        return;
    }

    const auto& wires = plan.routes(index)[projection].wires;
    thread_local aligned_vector<float> patches;
    patches.resize(std::max(patches.size(), group.shape.pixels() * link.rows));
    for (std::size_t member = 0; member < members(chunk); ++member) {
        multiply_back(member, patches.data());
        float* sums = source_gradient(member);
        for (std::size_t pixel = 0; pixel + 1 < wires.first_link.size(); ++pixel) {
            const std::span offsets(path.patch_offsets.data() + wires.first_link[pixel],
                                    path.patch_offsets.data() + wires.first_link[pixel + 1]);
            snn::add_rows({offsets}, patches.data(), 1,
                          {sums + pixel * wires.group_size, wires.group_size});
        }
    }
}

void tape::record::sum_small_gradients(std::size_t chunk, int index)
{
    const auto& group = net.populations[index];
    auto& own = trace(chunk, index);
    std::ranges::fill(own.bias, 0.0f);
    snn::add_rows({all_rows}, own.gradient.data(), own.width, own.bias);

    for (std::size_t i = 0; i < group.projections.size(); ++i) {
        const auto& link = group.projections[i];
        if (!link.window)
            continue;
        std::ranges::fill(own.kernels[i], 0.0f);
        for (std::size_t k = 0; k < group.filters.size(); ++k)
            for (std::size_t t = link.delay; t < setup.steps; ++t)
                for (std::size_t member = 0; member < members(chunk); ++member)
                    snn::correlate_spikes(plan.routes(index)[i].wires,
                                          trace(chunk, link.source).spikes[member][t - link.delay],
                                          own.by_currents(row(t, member), k),
                                          &own.kernels[i][k * link.rows * link.columns]);
    }
}

void tape::backward(std::size_t chunk)
{
    auto& own = *d_record;
    const auto pass_back_all = [&](int index, bool in_cycle, std::size_t step) {
        for (std::size_t i = 0; i < own.paths[index].size(); ++i) {
            const auto& path = own.paths[index][i];
            const auto& link = own.net.populations[index].projections[i];
            const bool due = in_cycle || link.window ? step >= link.delay : step == link.delay;
            if (path.in_cycle == in_cycle && !path.products.empty() && due)
                own.pass_back(chunk, index, i, step);
        }
    };
    for (const auto& component : own.components) {
        for (const int index : component)
            std::ranges::fill(own.trace(chunk, index).feedback, 0.0f);
        for (std::size_t step = own.setup.steps; step-- > 0;)
            for (const int index : component) {
                own.step_back(chunk, index, step);
                pass_back_all(index, true, step);
                pass_back_all(index, false, step);
            }
        for (const int index : component)
            own.sum_small_gradients(chunk, index);
    }
    for (int source = projection::input; source < std::ssize(own.net.populations); ++source) {
        auto& trace = own.trace(chunk, source);
        if (own.feeds_dense[source + 1])
            trace.spikes_by_neuron.transpose(trace.spikes, own.chunk_size, trace.width);
        if (source != projection::input && own.rounds_gradient(source))
            trace.rounded_gradient.assign(trace.current_gradient, own.row(own.setup.steps + 1, 0),
                                          trace.row_stride);
    }
}

} // namespace gr::neurojscc::learn

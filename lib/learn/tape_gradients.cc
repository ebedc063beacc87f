// SPDX-License-Identifier: GPL-3.0-or-later
// Adding up the parameters' gradients over a batch.
#include "learn/tape_record.h"

#include <algorithm>

namespace gr::neurojscc::learn {

constexpr std::size_t rows_ahead = 24; // that are prefetched

static std::vector<tape::range> pieces(std::size_t count, std::size_t longest)
{
    std::vector<tape::range> all;
    for (std::size_t first = 0; first < count; first += longest)
        all.push_back({first, std::min(first + longest, count)});
    return all;
}

// A weight row's gradient is the sum of the currents' gradients over its source neuron's spikes.
void tape::record::sum_dense_gradient(
    int index, std::size_t projection, std::size_t filter, range rows, range columns, float* sums)
{
    const auto& link = net.populations[index].projections[projection];
    for (std::size_t chunk = 0; chunk < traces.size(); ++chunk) {
        auto& target = trace(chunk, index);
        const float* currents = target.by_currents(row(link.delay, 0), filter) + columns.first;
        const std::size_t whole = target.row_stride;
        // Spikes would fetch a narrow strip from memory a line at a time; a copy streams it.
        const std::size_t width = columns.end - columns.first;
        const std::size_t stride = width < link.columns ? snn::padded(width) : whole;
        if (width < link.columns) {
            thread_local aligned_vector<float> strip;
            strip.resize(std::max(strip.size(), all_rows.size() * stride));
            for (const std::size_t r : all_rows) {
                for (std::size_t i = 0; i < width && r + rows_ahead < all_rows.size(); i += 16)
                    __builtin_prefetch(currents + (r + rows_ahead) * whole + i);
                std::copy_n(currents + r * whole, width, &strip[r * stride]);
            }
            currents = strip.data();
        }
        for (std::size_t neuron = rows.first; neuron < rows.end; ++neuron) {
            const std::span sum(sums + (filter * link.rows + neuron) * link.columns + columns.first,
                                width);
            if (chunk == 0)
                std::ranges::fill(sum, 0.0f);
            const auto spikes = trace(chunk, link.source).spikes_by_neuron[neuron];
            if (!spikes.indices.empty())
                snn::add_rows(spikes, currents, stride, sum);
        }
    }
}

bool tape::record::rounds_gradient(int index) const
{
    constexpr std::size_t least_rows = 512; // in a chunk; shorter sums gain nothing
    return setup.weights == snn::precision::int8 && !setup.relaxed &&
           all_rows.size() >= least_rows &&
           std::ranges::any_of(net.populations[index].projections,
                               [](const auto& link) { return !link.window; });
}

bool tape::record::is_rounded(int index, const snn::projection& link)
{
    return rounds_gradient(index) && std::ranges::all_of(traces, [&](const auto& chunk) {
               return chunk[link.source + 1].spikes_by_neuron.is_binary();
           });
}

// The same from the rounded gradients, for all filters and columns at once.
void tape::record::sum_rounded_gradient(int index, std::size_t projection, range rows, float* sums)
{
    const auto& link = net.populations[index].projections[projection];
    thread_local std::vector<snn::row_sums> by_chunk;
    thread_local std::vector<sparse_rows> picks;
    by_chunk.resize(std::max(by_chunk.size(), traces.size()));
    picks.resize(by_chunk.size());
    std::vector<std::uint32_t> delayed;
    for (std::size_t chunk = 0; chunk < traces.size(); ++chunk) {
        picks[chunk].clear();
        for (std::size_t neuron = rows.first; neuron < rows.end; ++neuron) {
            delayed.clear();
            for (const auto at : trace(chunk, link.source).spikes_by_neuron[neuron].indices)
                delayed.push_back(static_cast<std::uint32_t>(at + row(link.delay, 0)));
            picks[chunk].append({delayed});
        }
        by_chunk[chunk].add_up(trace(chunk, index).rounded_gradient, picks[chunk]);
    }

    const auto& target = trace(0, index);
    aligned_vector<float> total(target.rounded_gradient.columns);
    std::vector<snn::step_sums> parts;
    for (std::size_t neuron = rows.first; neuron < rows.end; ++neuron) {
        parts.clear();
        for (std::size_t chunk = 0; chunk < traces.size(); ++chunk)
            if (!picks[chunk][neuron - rows.first].indices.empty())
                parts.push_back(by_chunk[chunk].of_step(trace(chunk, index).rounded_gradient,
                                                        neuron - rows.first));
        snn::to_currents(parts, 0, total);
        for (std::size_t k = 0; k < net.populations[index].filters.size(); ++k)
            std::copy_n(&total[k * target.width], link.columns,
                        sums + (k * link.rows + neuron) * link.columns);
    }
}

void tape::collect(thread_pool& pool, snn::network& sums)
{
    // A job's weights, and its part of a chunk's gradients, should stay in the core's own cache.
    constexpr std::size_t cached = 1 << 16;    // values
    constexpr std::size_t most_sums = 1 << 23; // that a job holds, from rounded gradients
    auto& own = *d_record;
    std::vector<std::function<void()>> jobs;
    for (int index = 0; index < std::ssize(sums.populations); ++index) {
        const auto add_up = [&](aligned_vector<float>& total, auto share_of) {
            jobs.emplace_back([&own, &total, share_of, index] {
                std::ranges::fill(total, 0.0f);
                for (auto& chunk : own.traces)
                    snn::add_rows({std::span(own.all_rows).first(1)},
                                  std::invoke(share_of, chunk[index + 1]).data(), 0, total);
            });
        };
        auto& group = sums.populations[index];
        add_up(group.bias, &chunk_trace::bias);
        add_up(group.feedback, &chunk_trace::feedback);
        for (std::size_t i = 0; i < group.projections.size(); ++i) {
            auto& link = group.projections[i];
            if (link.window) {
                add_up(link.weights, [i](chunk_trace& trace) -> auto& { return trace.kernels[i]; });
                continue;
            }
            if (own.is_rounded(index, link)) {
                const std::size_t each_row = own.traces.size() * link.weights.size() / link.rows;
                for (const auto rows : pieces(link.rows, divide_up(most_sums, each_row)))
                    jobs.emplace_back([=, &own, &link] {
                        own.sum_rounded_gradient(index, i, rows, link.weights.data());
                    });
                continue;
            }
            const std::size_t width =
                own.all_rows.size() * link.columns > 2 * cached ? 64 : link.columns;
            for (std::size_t k = 0; k < group.filters.size(); ++k)
                for (const auto columns : pieces(link.columns, width))
                    for (const auto rows : pieces(link.rows, divide_up(cached, width)))
                        jobs.emplace_back([=, &own, &link] {
                            own.sum_dense_gradient(index, i, k, rows, columns, link.weights.data());
                        });
        }
    }
    pool.run(jobs.size(), [&](std::size_t job, std::size_t) { jobs[job](); });
}

} // namespace gr::neurojscc::learn

// SPDX-License-Identifier: GPL-3.0-or-later
#include "learn/synaptic_traces.h"

#include <algorithm>

namespace gr::neurojscc::learn {
namespace {
constexpr float remembered_examples = 100;
constexpr float least_mean = 1e-6f; // a fading mean would end as a slow denormal number
} // namespace

void sparse_values::assign(const float* values, std::size_t count, std::size_t stride)
{
    if (d_indices.size() <= count) {
        d_indices.resize(count + 1);
        d_values.resize(count + 1);
    }
    d_count = 0;
    for (std::size_t i = 0; i < count; ++i)
        append(i, values[i * stride]);
}

void sparse_values::append(std::size_t index, float value)
{
    d_indices[d_count] = static_cast<std::uint32_t>(index);
    d_values[d_count] = value;
    d_count += value != 0;
}

synaptic_traces::synaptic_traces(snn::population& group, std::size_t steps, bool centre)
    : d_group(group), d_centre(centre), d_stride(snn::padded(steps)),
      d_traces(rows_of(group) * d_stride), d_means(rows_of(group)), d_along(steps)
{
    for (auto& link : group.projections) {
        d_first_rows.push_back(d_weights.size());
        for (std::size_t at = 0; at < link.weights.size(); at += link.columns)
            d_weights.push_back(&link.weights[at]);
    }
}

std::size_t synaptic_traces::rows_of(const snn::population& group)
{
    std::size_t rows = 0;
    for (const auto& link : group.projections)
        rows += group.filters.size() * link.rows;
    return rows;
}

void synaptic_traces::begin()
{
    std::ranges::fill(d_traces, 0.0f);
    d_means_power = static_cast<float>(
        std::inner_product(d_means.begin(), d_means.end(), d_means.begin(), 0.0));
    d_energy = 0;
}

void synaptic_traces::add_spikes(std::size_t projection,
                                 std::span<const std::uint32_t> spikes,
                                 std::size_t step)
{
    const std::size_t taps = std::min(d_group.filters[0].size(), d_stride - step);
    std::size_t first = d_first_rows[projection];
    for (const auto& filter : d_group.filters) {
        for (const auto source : spikes) {
            float* ahead = &d_traces[(first + source) * d_stride + step];
            for (std::size_t lag = 0; lag < taps; ++lag)
                ahead[lag] += filter[lag];
        }
        first += d_group.projections[projection].rows;
    }
}

void synaptic_traces::complete(std::size_t step)
{
    d_step = step;
    d_latest.assign(d_traces.data() + step, rows(), d_stride);
    const auto [active, levels] = d_latest.view();
    double along = 0, squares = 0;
    for (std::size_t i = 0; i < active.size(); ++i) {
        along += levels[i] * d_means[active[i]];
        squares += levels[i] * levels[i];
    }
    d_along[step] = static_cast<float>(along);
    d_energy += squares - 2 * along + d_means_power;
}

void synaptic_traces::overlaps(std::span<float> products) const
{
    for (std::size_t step = 0; step < products.size(); ++step)
        products[step] = d_means_power - d_along[step] - d_along[d_step];
    snn::add_rows(d_latest.view(), d_traces.data(), d_stride, products);
}

void synaptic_traces::weigh(std::span<float> potentials) const
{
    const auto [active, levels] = d_latest.view();
    constexpr std::uint32_t only = 0;
    for (std::size_t i = 0; i < active.size(); ++i)
        snn::add_rows({{&only, 1}, levels + i}, d_weights[active[i]], 0, potentials);
}

void synaptic_traces::finish(std::size_t steps)
{
    auto& seen = d_averages[0];
    seen = std::min(seen + 1, remembered_examples);
    const auto length = static_cast<float>(steps);
    d_averages[1] += (static_cast<float>(d_energy) / length - d_averages[1]) / seen;
    for (std::size_t row = 0; d_centre && row < rows(); ++row) {
        float& mean = d_means[row];
        mean += (std::reduce(trace(row), trace(row) + steps) / length - mean) / seen;
        mean = std::abs(mean) < least_mean ? 0 : mean;
    }
}

} // namespace gr::neurojscc::learn

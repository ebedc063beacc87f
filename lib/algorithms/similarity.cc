// SPDX-License-Identifier: GPL-3.0-or-later
#include "template_layer.h"

#include <gnuradio/neurojscc/algorithms/similarity.h>
#include <gnuradio/neurojscc/core/error.h>

#include <cmath>

namespace gr::neurojscc::algorithms {

similarity_circuit::similarity_circuit(template_bank templates,
                                       double resolution,
                                       on_invalid policy)
    : d_bank(std::move(templates)), d_resolution(resolution), d_policy(policy)
{
    require(d_bank.size() > 0, "the set of templates is empty");
    require_resolution(resolution);
}

report similarity_circuit::run(items queries,
                               std::span<std::int32_t> nearest,
                               std::span<double> distances,
                               simulator* simulated)
{
    const std::size_t features = d_bank.features(), size = d_bank.size();
    require_room(nearest.size(), queries.rows(features));
    require_room(distances.size(), nearest.size() * size);
    const auto distances_of = [&](std::size_t row) { return distances.subspan(row * size, size); };
    report spent;
    const auto compute = [&](items valid, std::size_t first_row) {
        d_bank.squared_distances(valid, [&](std::size_t query, std::size_t first, auto sums) {
            const auto row = distances_of(first_row + query);
            std::ranges::copy(sums, row.begin() + static_cast<std::ptrdiff_t>(first));
            if (first + sums.size() < size)
                return;
            const auto [least, greatest] = range_of(row);
            nearest[first_row + query] =
                static_cast<std::int32_t>(std::ranges::find(row, least) - row.begin());
            spent += {size, latency(greatest / d_resolution), size};
        });
    };
    const auto simulate = [&](items valid, std::size_t row) {
        for (std::size_t i = 0; i < valid.size / features; ++i, ++row) {
            const auto query = as_doubles(valid.row(i, features));
            auto& layer = load_similarity(*simulated, d_bank, query, d_resolution);
            nearest[row] = static_cast<std::int32_t>(simulated->run(layer, {size}).front().neuron);
            for (std::size_t j = 0; j < size; ++j)
                distances_of(row)[j] = d_bank.squared_distance(j, query);
        }
    };
    const auto skip = [&](std::size_t row) {
        nearest[row] = no_answer;
        std::ranges::fill(distances_of(row), NAN);
    };
    if (simulated)
        return simulated->spent(for_each_valid_run(queries, features, d_policy, simulate, skip));
    const std::size_t invalid = for_each_valid_run(queries, features, d_policy, compute, skip);
    return spent += {.invalid = invalid};
}

} // namespace gr::neurojscc::algorithms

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
            routes.push_back({wiring(net, group, link), {}, {}});
        d_taps.push_back(taps_by_lag(group.filters));
    }
    requantise();
    choose_shared_routes();
}

void plan::choose_shared_routes()
{
    constexpr std::size_t cached_bytes = 1 << 20, most_steps = 256, largest_team = 32;
    constexpr std::size_t most_values = 1 << 24; // of sums, and of a team's potentials
    std::size_t count = 0, sums = 0, potentials = 0;
    bool needs_team = false;
    for (std::size_t index = 0; index < d_routes.size(); ++index) {
        const auto& group = d_network.populations[index];
        potentials += padded(group.size()) * (group.filters.size() + group.filters[0].size());
        for (std::size_t i = 0; i < group.projections.size(); ++i)
            if (auto& own = d_routes[index][i]; own.bytes.values.size() > cached_bytes) {
                own.shared = count++;
                sums += own.bytes.stride * divide_up(own.bytes.rows, row_sums::most_rows);
                needs_team |= !group.projections[i].is_known_ahead();
            }
    }
    if (count > 0)
        d_shared_steps = std::min(most_steps, most_values / sums);
    if (needs_team)
        d_team_size = std::clamp<std::size_t>(std::min(d_shared_steps, most_values / potentials), 1,
                                              largest_team);
}

void plan::requantise()
{
    if (d_precision == precision::f32)
        return;
    for (std::size_t index = 0; index < d_routes.size(); ++index) {
        const auto& group = d_network.populations[index];
        for (std::size_t i = 0; i < group.projections.size(); ++i)
            if (const auto& link = group.projections[i]; !link.window)
                d_routes[index][i].bytes.assign(link.weights, link.rows, link.columns);
    }
}

} // namespace gr::neurojscc::snn

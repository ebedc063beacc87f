// SPDX-License-Identifier: GPL-3.0-or-later
#include "template_layer.h"

#include <gnuradio/neurojscc/algorithms/similarity.h>
#include <gnuradio/neurojscc/core/error.h>

#include <cmath>

namespace gr::neurojscc::algorithms {

knn_circuit::knn_circuit(template_bank templates,
                         std::vector<std::int32_t> classes,
                         const config& settings,
                         std::string class_names)
    : d_bank(std::move(templates)), d_classes(std::move(classes)), d_config(settings),
      d_class_names(std::move(class_names))
{
    require(d_classes.size() == d_bank.size(), "there are {} templates but {} labels",
            d_bank.size(), d_classes.size());
    set_k(settings.k);
    require_resolution(settings.resolution);
    const auto [lowest, highest] = std::ranges::minmax(d_classes);
    require(lowest >= 0 && highest < max_classes, "classes must be from 0 to {}", max_classes - 1);
    d_votes.resize(highest + 1);
}

void knn_circuit::set_k(std::size_t k)
{
    require(k >= 1 && k <= d_bank.size(), "k must be from 1 to the number of templates, {}, not {}",
            d_bank.size(), k);
    d_config.k = k;
}

void knn_circuit::record(std::span<const neighbour> nearest, std::size_t row, const results& out)
{
    if (out.neighbours.empty())
        return;
    for (std::size_t i = 0, place = row * nearest.size(); i < nearest.size(); ++i, ++place)
        std::tie(out.distances[place], out.neighbours[place]) = nearest[i];
}

// A class neuron starts at its votes, and its threshold is k + 1.
report knn_circuit::vote(std::span<const neighbour> nearest, std::int32_t& winner)
{
    std::uint32_t most = 0;
    for (const auto& [distance, index] : nearest) {
        const std::int32_t voted = d_classes[index];
        const std::uint32_t votes = ++d_votes[voted];
        if (votes > most || (votes == most && voted < winner))
            std::tie(most, winner) = std::pair(votes, voted);
    }
    for (const auto& [distance, index] : nearest)
        d_votes[d_classes[index]] = 0;
    report spent{d_bank.size() + d_votes.size(), d_config.k + 1 - most, d_config.k + 1};
    return spent += {.ticks = latency(nearest.back().first / d_config.resolution)};
}

void knn_circuit::search_exactly(items queries, const finding& found)
{
    std::vector<first_spikes> races(
        std::min(queries.rows(d_bank.features()), template_bank::query_lot));
    d_bank.squared_distances(queries, [&](std::size_t query, std::size_t first, auto distances) {
        first_spikes& race = races[query % races.size()];
        race.take(d_config.k, first, distances);
        if (first + distances.size() == d_bank.size())
            found(query, race.finish());
    });
}

// Keeps a few more than k by their rough sums. If the last of them is clearly further than the
// k-th, the true k are among them. Unless it `ranks` them, those clearly nearer get no distance.
void knn_circuit::search_roughly(std::span<const double> lot,
                                 std::size_t kept,
                                 bool ranks,
                                 const finding& found)
{
    const std::size_t features = d_bank.features(), k = d_config.k;
    rough_bank& rough = d_rough ? *d_rough : d_rough.emplace(rough_bank::of_distances(d_bank));
    std::vector<first_spikes> races(lot.size() / features);
    rough.sums(lot, [&](std::size_t query, std::size_t first, auto sums) {
        races[query].take(kept, first, sums);
    });
    std::vector<neighbour> nearest;
    std::vector<std::size_t> unsettled;
    std::vector<double> again;
    for (std::size_t query = 0; query < races.size(); ++query) {
        const auto values = lot.subspan(query * features, features);
        const auto leaders = races[query].finish();
        const double clear = rough.clear_of(leaders[k - 1].first, query);
        if (leaders.back().first <= clear) {
            unsettled.push_back(query);
            again.insert(again.end(), values.begin(), values.end());
            continue;
        }
        nearest.clear();
        for (const auto& [sum, index] : leaders)
            if (!ranks && rough.clear_of(sum, query) < leaders[k - 1].first)
                nearest.emplace_back(-1, index);
            else if (sum <= clear)
                nearest.emplace_back(d_bank.squared_distance(index, values), index);
        std::ranges::sort(nearest);
        found(query, std::span(nearest).first(k));
    }
    search_exactly(again, [&](std::size_t query, auto exact) { found(unsettled[query], exact); });
}

report knn_circuit::search(items queries, std::size_t first_row, const results& out)
{
    report spent;
    const auto from = [&](std::size_t first) {
        return [&, first](std::size_t query, std::span<const neighbour> nearest) {
            record(nearest, first + query, out);
            spent += vote(nearest, out.classes[first + query]);
        };
    };
    // More features crowd the distances together.
    const std::size_t kept = d_config.k + 1 + d_config.k / 8 + d_bank.features() / 512;
    if (d_bank.holds_bytes() || d_bank.size() < 32 * kept) {
        search_exactly(queries, from(first_row));
        return spent;
    }
    for_each_query_lot(queries, d_bank.features(), [&](const auto& lot, std::size_t first) {
        search_roughly(lot, kept, !out.neighbours.empty(), from(first_row + first));
    });
    return spent;
}

void knn_circuit::simulate(simulator& simulated,
                           items query,
                           std::size_t row,
                           const results& out) const
{
    const auto values = as_doubles(query);
    auto& templates = load_similarity(simulated, d_bank, values, d_config.resolution);
    auto& classes = simulated.load("classes", d_votes.size(),
                                   {.threshold = static_cast<double>(d_config.k + 1)});
    for (std::size_t i = 0; i < d_classes.size(); ++i)
        simulator::connect(templates, i, classes, d_classes[i], 1);
    std::vector<neighbour> nearest;
    for (const spike& fired : simulated.run(templates, {d_config.k}))
        nearest.emplace_back(d_bank.squared_distance(fired.neuron, values), fired.neuron);
    record(nearest, row, out);
    out.classes[row] = static_cast<std::int32_t>(simulated.run(classes, {}).front().neuron);
}

report knn_circuit::run(items queries, const results& out, simulator* simulated)
{
    const std::size_t features = d_bank.features();
    require_room(out.classes.size(), queries.rows(features));
    require_room(out.neighbours.size(),
                 out.neighbours.empty() ? 0 : out.classes.size() * d_config.k);
    require_room(out.distances.size(), out.neighbours.size());
    report spent;
    const auto use = [&](items valid, std::size_t first_row) {
        if (!simulated)
            spent += search(valid, first_row, out);
        for (std::size_t i = 0; simulated && i < valid.size / features; ++i)
            simulate(*simulated, valid.row(i, features), first_row + i, out);
    };
    const auto skip = [&](std::size_t row) {
        out.classes[row] = no_answer;
        record(std::vector<neighbour>(d_config.k, {NAN, no_answer}), row, out);
    };
    spent.invalid = for_each_valid_run(queries, features, d_config.policy, use, skip);
    return simulated ? simulated->spent(spent.invalid) : spent;
}

} // namespace gr::neurojscc::algorithms

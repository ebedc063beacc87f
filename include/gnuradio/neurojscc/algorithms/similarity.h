// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Spiking similarity and k-NN. Each template has a neuron, which fires at tick
// max(1, ceil(squared distance / resolution)). Within a tick the nearer is first, so the resolution
// sets the cost and never the answer. Ties go to the lowest index.
//
// Each run() takes any number of queries, end to end. An invalid query that is counted gets
// no_answer and NaN distances, and costs nothing.

#include <gnuradio/neurojscc/algorithms/rough_bank.h>
#include <gnuradio/neurojscc/algorithms/simulator.h>

#include <filesystem>
#include <optional>

namespace gr::neurojscc::algorithms {

class similarity_circuit
{
public:
    similarity_circuit(template_bank templates,
                       double resolution = 1,
                       on_invalid policy = on_invalid::refuse);

    const template_bank& templates() const { return d_bank; }

    // Runs until every neuron has fired. `distances` gets a row of squared distances for each
    // query.
    report run(items queries,
               std::span<std::int32_t> nearest,
               std::span<double> distances,
               simulator* simulated = nullptr);

private:
    template_bank d_bank;
    double d_resolution;
    on_invalid d_policy;
};

// The first k spikes each raise their class's neuron, and the first of those to fire is the answer:
// the class with the most votes, and of those the lowest.
class knn_circuit
{
public:
    static constexpr std::int32_t max_classes = 1 << 24;

    struct config {
        std::size_t k = 3;
        double resolution = 1;
        on_invalid policy = on_invalid::refuse;
    };

    // Where to write. Neighbours and their squared distances, k for each query and nearest first,
    // are left out if those spans are empty.
    struct results {
        std::span<std::int32_t> classes;
        std::span<std::int32_t> neighbours = {}; // NOLINT(*-redundant-member-init)
        std::span<double> distances = {};        // NOLINT(*-redundant-member-init)
    };

    // Classes count from 0. `class_names` is any text, and is saved with the rest.
    knn_circuit(template_bank templates,
                std::vector<std::int32_t> classes,
                const config& settings,
                std::string class_names = {});

    static knn_circuit load(const std::filesystem::path& path,
                            on_invalid policy = on_invalid::refuse);
    void save(const std::filesystem::path& path) const;

    const template_bank& templates() const { return d_bank; }
    const config& settings() const { return d_config; }
    const std::string& class_names() const { return d_class_names; }
    std::size_t classes() const { return d_votes.size(); }
    void set_k(std::size_t k);

    report run(items queries, const results& out, simulator* simulated = nullptr);

private:
    using neighbour = std::pair<double, std::int32_t>;

    using finding = std::function<void(std::size_t query, std::span<const neighbour> nearest)>;

    report search(items queries, std::size_t first_row, const results& out);
    void search_exactly(items queries, const finding& found);
    void
    search_roughly(std::span<const double> lot, std::size_t kept, bool ranks, const finding& found);
    void simulate(simulator& simulated, items query, std::size_t row, const results& out) const;
    report vote(std::span<const neighbour> nearest, std::int32_t& winner);
    static void record(std::span<const neighbour> nearest, std::size_t row, const results& out);

    template_bank d_bank;
    std::optional<rough_bank> d_rough; // made when first needed
    std::vector<std::int32_t> d_classes;
    config d_config;
    std::string d_class_names;
    std::vector<std::uint32_t> d_votes; // all zero between queries
};

} // namespace gr::neurojscc::algorithms

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/algorithms/items.h>
#include <gnuradio/neurojscc/core/aligned.h>

#include <functional>
#include <vector>

namespace gr::neurojscc::algorithms {

// The weights of a layer: one template for each neuron. Sums run over the features in order, in
// double precision, so they are exact for bytes and shorts and alike on every processor. While all
// templates and queries are whole numbers that fit one kind of byte, integer kernels do the work.
class template_bank
{
public:
    static constexpr std::size_t max_features = 1 << 20;
    static constexpr std::size_t max_weights = std::size_t{1} << 31;

    // Queries that share one pass over the templates: a multiple of every kernel's tile.
    static constexpr std::size_t query_lot = 48;

    // Gets the sums of one query with a run of templates from `first` on. For each query, the runs
    // come in order, and no query starts before the one query_lot earlier has ended.
    using sink = std::function<void(std::size_t query, std::size_t first, std::span<const double>)>;

    explicit template_bank(std::size_t features);
    template_bank(items templates, std::size_t features);

    std::size_t size() const { return d_size; }
    std::size_t features() const { return d_features; }
    double weight(std::size_t index, std::size_t feature) const;
    void copy(std::size_t index, std::span<double> weights) const;
    // Row by row.
    std::vector<double> weights() const;
    // Replaces a template, or adds one if `index` is size().
    void set(std::size_t index, std::span<const double> weights);

    bool holds_bytes() const { return !d_bytes.empty(); }

    // The sums of one query with one template, and of many with all.
    double squared_distance(std::size_t index, std::span<const double> query) const;
    double dot_product(std::size_t index, std::span<const double> query) const;
    void squared_distances(items queries, const sink& take);
    void dot_products(items queries, const sink& take);

private:
    void real_sums(items queries, std::size_t first_query, bool squared, const sink& take);
    void byte_distances(std::size_t first_query, std::size_t count, const sink& take);
    bool pack_templates(items templates);
    bool pack_queries(items queries);
    void widen();
    template <class Fill>
    void
    for_each_run(std::size_t first_query, std::size_t count, const Fill& fill, const sink& take);

    std::size_t d_features;
    std::size_t d_size = 0;
    aligned_vector<double> d_reals;       // made from the bytes when first needed
    aligned_vector<std::uint8_t> d_bytes; // weights less d_origin
    double d_origin = 0;
    aligned_vector<std::int32_t> d_norms;

    aligned_vector<double> d_real_queries;
    aligned_vector<std::int8_t> d_byte_queries;
    std::vector<std::int32_t> d_query_norms;
    aligned_vector<double> d_sums;
};

} // namespace gr::neurojscc::algorithms

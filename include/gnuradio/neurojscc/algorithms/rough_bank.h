// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/algorithms/template_bank.h>

namespace gr::neurojscc::algorithms {

// A bank in single precision, whose sums come several times as quickly and within a known error.
// They settle most answers, and the bank itself then settles the rest, so no answer changes.
class rough_bank
{
public:
    using sink = std::function<void(std::size_t query, std::size_t first, std::span<const float>)>;

    // Its sums are squared distances, less an amount that depends only on the query.
    static rough_bank of_distances(const template_bank& bank);
    // Its sums are (w.x + bias) / unit.
    static rough_bank
    of_currents(const template_bank& bank, std::span<const double> bias, double unit);

    // Takes at most template_bank::query_lot queries, and gives the sums as that class does.
    void sums(std::span<const double> queries, const sink& take);

    // These two concern a query of the latest lot, and are infinite if its sums mean nothing.
    // How far a current may be from the true one.
    double current_error(std::size_t query) const;
    // A template whose sum is above this is truly further than all whose sums are at most `sum`.
    double clear_of(double sum, std::size_t query) const;

private:
    rough_bank(const template_bank& bank, std::vector<double> origin, double scale);
    double relative_error() const;

    std::size_t d_size;
    std::vector<double> d_origin; // subtracted from templates and queries
    aligned_vector<float> d_weights;
    aligned_vector<float> d_offsets;
    std::vector<double> d_energies; // of each template as stored
    double d_most_energy = 0;
    double d_most_bias = 0;

    aligned_vector<float> d_queries;
    std::vector<double> d_query_energies;
    aligned_vector<float> d_sums;
};

} // namespace gr::neurojscc::algorithms

// SPDX-License-Identifier: GPL-3.0-or-later
#include "template_kernels.h"

#include <gnuradio/neurojscc/algorithms/rough_bank.h>

#include <cmath>

namespace gr::neurojscc::algorithms {
namespace {

constexpr double rounding = 0x1p-24;
// Counting every energy as at least this much covers what underflow loses.
constexpr double least_energy = 0x1p-80;

double bounded(double energy)
{
    return energy < most_rough * most_rough ? energy + least_energy : INFINITY;
}

} // namespace

rough_bank::rough_bank(const template_bank& bank, std::vector<double> origin, double scale)
    : d_size(bank.size()), d_origin(std::move(origin)),
      d_weights(round_up(d_size, rough_panel) * bank.features()),
      d_offsets(round_up(d_size, rough_panel))
{
    const std::size_t features = bank.features();
    std::vector<double> row(features);
    std::vector<float> rounded(features);
    for (std::size_t i = 0; i < d_size; ++i) {
        bank.copy(i, row);
        d_energies.push_back(to_rough(row, d_origin.data(), scale, rounded.data()));
        d_most_energy = std::max(d_most_energy, bounded(d_energies.back()));
        for (std::size_t f = 0; f < features; ++f)
            d_weights[panel_place<rough_panel>(i, f, features)] = rounded[f];
    }
}

// Measured from the templates' mean, the terms of |w|^2 - 2 w.x cancel least.
rough_bank rough_bank::of_distances(const template_bank& bank)
{
    std::vector<double> mean(bank.features()), row(mean.size());
    for (std::size_t i = 0; i < bank.size(); ++i) {
        bank.copy(i, row);
        for (std::size_t f = 0; f < row.size(); ++f)
            mean[f] += row[f] / static_cast<double>(bank.size());
    }
    rough_bank rough(bank, std::move(mean), -2);
    std::ranges::transform(rough.d_energies, rough.d_offsets.begin(),
                           [](double energy) { return static_cast<float>(energy / 4); });
    return rough;
}

rough_bank
rough_bank::of_currents(const template_bank& bank, std::span<const double> bias, double unit)
{
    rough_bank rough(bank, std::vector<double>(bank.features()), 1 / unit);
    const std::vector<double> zeros(bias.size());
    if (std::isinf(bounded(to_rough(bias, zeros.data(), 1 / unit, rough.d_offsets.data()))))
        rough.d_most_bias = INFINITY;
    for (const double each : bias)
        rough.d_most_bias = std::max(rough.d_most_bias, std::abs(each / unit));
    return rough;
}

void rough_bank::sums(std::span<const double> queries, const sink& take)
{
    const std::size_t features = d_origin.size(), count = queries.size() / features;
    d_queries.resize(queries.size());
    d_query_energies.resize(count);
    d_sums.resize(std::max(d_sums.size(), count * run_length));
    for (std::size_t i = 0; i < count; ++i)
        d_query_energies[i] = bounded(to_rough(queries.subspan(i * features, features),
                                               d_origin.data(), 1, &d_queries[i * features]));
    for (std::size_t first = 0; first < d_size; first += run_length) {
        const std::size_t templates = std::min(run_length, d_size - first);
        sum_panels(rough_job{&d_weights[first * features], &d_offsets[first], templates, features,
                             d_queries.data(), count},
                   d_sums.data());
        for (std::size_t i = 0; i < count; ++i)
            take(i, first, {&d_sums[i * run_length], templates});
    }
}

// As a fraction of the terms' magnitudes. A product is rounded with each feature of its block, and
// it and the offset with each block; conversions add a few more. The tenth more covers the errors
// of errors, and those of double precision.
double rough_bank::relative_error() const
{
    const std::size_t features = d_origin.size();
    return 1.1 * rounding *
           static_cast<double>(std::min(features, rough_block) +
                               2 * divide_up(features, rough_block) + 4);
}

double rough_bank::current_error(std::size_t query) const
{
    return relative_error() * (std::sqrt(d_most_energy * d_query_energies[query]) + d_most_bias);
}

// At a true squared distance D, |w|^2 <= 2 |x|^2 + 2 D. A sum's error is at most the relative one
// times |w|^2 + |x|^2, and so times 3 |x|^2 + 2 D.
double rough_bank::clear_of(double sum, std::size_t query) const
{
    const double energy = d_query_energies[query], error = relative_error();
    if (std::isinf(energy + d_most_energy))
        return INFINITY;
    const double furthest = (sum + energy + 3 * error * energy) / (1 - 2 * error);
    return furthest * (1 + 2 * error) + 3 * error * energy - energy;
}

} // namespace gr::neurojscc::algorithms

// SPDX-License-Identifier: GPL-3.0-or-later
#include "coding.h"
#include "correlation_kernels.h"

#include <gnuradio/neurojscc/algorithms/correlation.h>
#include <gnuradio/neurojscc/core/error.h>

#include <cmath>

namespace gr::neurojscc::algorithms {
namespace {

constexpr double ticks_to_threshold = 256; // for a detector that starts at 0

// Zeros on each side of the samples: enough for every shift that a kernel reads, in whole vectors.
std::size_t margin(const correlation_circuit::config& settings)
{
    const std::size_t rows =
        settings.size.rows == 1 ? 0 : settings.max_shift.rows + shifts_together;
    return round_up(rows * settings.size.columns + settings.max_shift.columns + shifts_together,
                    sample_multiple);
}

// The offset of the true peak from the middle one of three samples.
double fraction(double before, double peak, double after)
{
    if (before > 0 && after > 0) {
        before = std::log(before / peak);
        after = std::log(after / peak);
        peak = 0;
    }
    const double curvature = before + after - 2 * peak;
    return curvature < 0 ? (before - after) / (2 * curvature) : 0;
}

} // namespace

struct correlation_circuit::pair_totals {
    std::size_t input_spikes;
    // A power of two above every |c|, by Cauchy and Schwarz, which keeps the race exact.
    double threshold;

    double drive() const { return threshold / ticks_to_threshold; }
};

correlation_circuit::correlation_circuit(const config& settings)
    : d_config(settings),
      d_shifts{2 * settings.max_shift.rows + 1, 2 * settings.max_shift.columns + 1}
{
    const extent size = settings.size, shift = settings.max_shift;
    require_length(size.rows, "the input");
    require_length(size.columns, "the input");
    require(size.rows == 1 || std::max(size.rows, size.columns) <= max_side,
            "an image's side is at most {} here", max_side);
    require(shift.rows < size.rows && shift.columns < size.columns,
            "max_shift must be less than the input's size, which is {} by {}", size.rows,
            size.columns);
    require(static_cast<double>(size.area()) * static_cast<double>(d_shifts.area()) <= max_products,
            "{} samples at {} shifts exceed the limit of 2^40 products: lower max_shift",
            size.area(), d_shifts.area());
    d_surface.resize(d_shifts.area());
}

template <class Sample>
correlation_circuit::pair_totals
correlation_circuit::prepare(items f, items g, workspace<Sample>& work) const
{
    const std::size_t edge = margin(d_config), length = round_up(f.size, sample_multiple);
    if (work.f.empty()) {
        work.f.resize(length + 2 * edge);
        work.g.resize(length + 2 * edge);
        work.shifted.resize(d_config.size.rows == 1 ? 0 : most_copies * length);
        // Padding lies beyond the last column at any shift.
        work.columns.resize(work.shifted.size() / most_copies,
                            std::numeric_limits<std::int16_t>::max());
        for (std::size_t m = 0; !work.columns.empty() && m < f.size; ++m)
            work.columns[m] = static_cast<Sample>(m % d_config.size.columns);
    }
    const sample_totals first = to_samples(f, d_config.subtract_mean, work.f.data() + edge);
    const sample_totals second = to_samples(g, d_config.subtract_mean, work.g.data() + edge);
    int exponent = 0;
    std::frexp(std::max(std::sqrt(first.energy * second.energy), 0x1p-900), &exponent);
    return {second.nonzero, std::ldexp(1.0, exponent)};
}

template <class Sample>
report
correlation_circuit::correlate(items f, items g, workspace<Sample>& work, std::size_t& winner)
{
    const pair_totals totals = prepare(f, g, work);
    const std::size_t edge = margin(d_config);
    correlate_samples(correlation_job<Sample>{work.f.data() + edge, work.g.data() + edge,
                                              work.columns.data(), work.shifted.data(),
                                              d_config.size, d_config.max_shift},
                      d_surface.data());
    const double height = range_of(d_surface).second;
    winner = std::ranges::find(d_surface, height) - d_surface.begin();
    return {f.size + d_surface.size(), 1 + latency((totals.threshold - height) / totals.drive()),
            totals.input_spikes + 1};
}

std::size_t correlation_circuit::simulate(simulator& simulated, items f, items g)
{
    const pair_totals totals = prepare(f, g, d_reals);
    const double* weights = d_reals.f.data() + margin(d_config);
    const double* values = d_reals.g.data() + margin(d_config);
    const extent size = d_config.size, shift = d_config.max_shift;
    auto& samples = simulated.load("samples", g.size);
    auto& detectors = simulated.load("shifts", d_surface.size(),
                                     {.threshold = totals.threshold, .drive = totals.drive()});
    for (std::size_t m = 0; m < g.size; ++m) {
        samples.neurons[m].armed = values[m] != 0;
        for (std::size_t n = 0; values[m] != 0 && n < d_surface.size(); ++n) {
            // A place before the first wraps to a large number, and is left out like one after.
            const std::size_t row = m / size.columns + shift.rows - n / d_shifts.columns;
            const std::size_t column = m % size.columns + shift.columns - n % d_shifts.columns;
            if (row < size.rows && column < size.columns)
                simulator::connect(samples, m, detectors, n,
                                   weights[row * size.columns + column] * values[m]);
        }
    }
    simulated.run(samples, {.spikes = g.size, .ticks = 1});
    std::ranges::transform(detectors.neurons, d_surface.begin(), &neuron::potential);
    return simulated.run(detectors, {}).front().neuron;
}

correlation_circuit::peak correlation_circuit::refine(std::size_t winner) const
{
    const auto along = [&](std::size_t place, std::size_t max_shift, std::size_t stride) {
        const std::int32_t whole =
            static_cast<std::int32_t>(place) - static_cast<std::int32_t>(max_shift);
        double part = d_surface[winner] > 0 ? 0 : NAN;
        if (d_surface[winner] > 0 && place > 0 && place < 2 * max_shift)
            part =
                fraction(d_surface[winner - stride], d_surface[winner], d_surface[winner + stride]);
        return std::pair(whole, whole + part);
    };
    const auto down = along(winner / d_shifts.columns, d_config.max_shift.rows, d_shifts.columns);
    const auto right = along(winner % d_shifts.columns, d_config.max_shift.columns, 1);
    return {down.first, right.first, down.second, right.second};
}

report correlation_circuit::run(
    items f, items g, std::span<peak> peaks, std::span<double> surfaces, simulator* simulated)
{
    const std::size_t area = d_config.size.area();
    require(f.size == g.size && f.type == g.type, "the two inputs differ in size or type");
    require_room(peaks.size(), f.rows(area));
    require_room(surfaces.size(), surfaces.empty() ? 0 : peaks.size() * d_surface.size());
    report spent{.invalid = check_features(f, d_config.policy, "the first input") +
                            check_features(g, d_config.policy, "the second input")};
    for (std::size_t row = 0; row < peaks.size(); ++row) {
        std::size_t winner = 0;
        if (simulated)
            winner = simulate(*simulated, f.row(row, area), g.row(row, area));
        else if (size_of(f.type) == 1)
            spent += correlate(f.row(row, area), g.row(row, area), d_bytes, winner);
        else
            spent += correlate(f.row(row, area), g.row(row, area), d_reals, winner);
        peaks[row] = refine(winner);
        if (!surfaces.empty())
            std::ranges::copy(d_surface, &surfaces[row * d_surface.size()]);
    }
    return simulated ? simulated->spent(spent.invalid) : spent;
}

} // namespace gr::neurojscc::algorithms

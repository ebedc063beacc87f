// SPDX-License-Identifier: GPL-3.0-or-later
#include "coding.h"
#include "correlation_kernels.h"
#include "fourier_kernels.h"

#include <gnuradio/neurojscc/algorithms/correlation.h>
#include <gnuradio/neurojscc/core/error.h>

#include <cmath>

namespace gr::neurojscc::algorithms {
namespace {

constexpr double ticks_to_threshold = 256; // for a detector that starts at 0

// Zeros on each side of the samples: enough for every shift that a kernel reads, in whole vectors.
std::size_t margin(const correlation_circuit::config& settings)
{
    if (settings.size.rows == 1)
        return vector_margin;
    const std::size_t rows = settings.max_shift.rows + shifts_together;
    return round_up(rows * settings.size.columns + settings.max_shift.columns + shifts_together,
                    sample_multiple);
}

// Measured: a direct sum of doubles takes this many times as long as one of bytes.
constexpr double bytes_a_double = 3.5;
constexpr std::size_t most_points = 1 << 25; // of 16 bytes

double fourier_gain(extent size, extent max_shift)
{
    // Along one axis, from the mean overlap of all its shifts.
    const auto products = [](std::size_t side, std::size_t shift) {
        const std::size_t overlap = side - shift / 2;
        return static_cast<double>(overlap * (2 * shift + 1));
    };
    // Measured: a point of a transform takes as long as this many products.
    const double products_a_point = size.rows == 1 ? 130 : 60;
    const std::size_t points = fourier_points(size, max_shift);
    return points > most_points
               ? 0
               : products(size.rows, max_shift.rows) * products(size.columns, max_shift.columns) /
                     (products_a_point * static_cast<double>(points));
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
    sample_totals f, g; // each sample of g that is not zero is a spike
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
    d_fourier_gain = fourier_gain(size, shift);
}

template <class Sample>
correlation_circuit::pair_totals
correlation_circuit::prepare(items f, items g, workspace<Sample>& work) const
{
    const std::size_t edge = margin(d_config), length = round_up(f.size, sample_multiple);
    work.f.resize(length + 2 * edge);
    work.g.resize(length + 2 * edge);
    const sample_totals first = to_samples(f, d_config.subtract_mean, work.f.data() + edge);
    const sample_totals second = to_samples(g, d_config.subtract_mean, work.g.data() + edge);
    int exponent = 0;
    std::frexp(std::max(std::sqrt(first.energy * second.energy), 0x1p-900), &exponent);
    return {first, second, std::ldexp(1.0, exponent)};
}

template <class Sample>
void correlation_circuit::sum_directly(workspace<Sample>& work)
{
    if (d_config.size.rows > 1 && work.columns.empty()) {
        const std::size_t area = d_config.size.area(), length = round_up(area, sample_multiple);
        work.shifted.resize(most_copies * length);
        // Padding lies beyond the last column at any shift.
        work.columns.resize(length, std::numeric_limits<std::int16_t>::max());
        for (std::size_t m = 0; m < area; ++m)
            work.columns[m] = static_cast<Sample>(m % d_config.size.columns);
    }
    const std::size_t edge = margin(d_config);
    correlate_samples(correlation_job<Sample>{work.f.data() + edge, work.g.data() + edge,
                                              work.columns.data(), work.shifted.data(),
                                              d_config.size, d_config.max_shift},
                      d_surface.data());
}

// Returns whether that was precise enough: exact for integers, and for floats as long as the peak
// is not lost beside the inputs' norms.
bool correlation_circuit::sum_by_transforms(const pair_totals& totals, item_type type)
{
    if (totals.f.nonzero == 0 || totals.g.nonzero == 0) {
        std::ranges::fill(d_surface, 0);
        return true;
    }
    if (is_float(type) ? std::min(totals.f.energy, totals.g.energy) < 0x1p-900
                       : totals.threshold * fourier_error >= 0.5)
        return false;
    const std::size_t edge = margin(d_config);
    correlate_spectra({d_reals.f.data() + edge, d_reals.g.data() + edge, std::sqrt(totals.f.energy),
                       std::sqrt(totals.g.energy), d_config.size, d_config.max_shift},
                      d_spectra, d_folded, d_surface.data());
    return !is_float(type) || std::abs(range_of(d_surface).second) > 0x1p-16 * totals.threshold;
}

// Fills the surface by the quickest way.
correlation_circuit::pair_totals correlation_circuit::sum(items f, items g)
{
    if (size_of(f.type) == 1 && d_fourier_gain < bytes_a_double) {
        const pair_totals totals = prepare(f, g, d_bytes);
        sum_directly(d_bytes);
        return totals;
    }
    const pair_totals totals = prepare(f, g, d_reals);
    if (d_fourier_gain < 1 || !sum_by_transforms(totals, f.type))
        sum_directly(d_reals);
    return totals;
}

report correlation_circuit::race(const pair_totals& totals, std::size_t& winner) const
{
    const double height = range_of(d_surface).second;
    winner = std::ranges::find(d_surface, height) - d_surface.begin();
    return {d_config.size.area() + d_surface.size(),
            1 + latency((totals.threshold - height) / totals.drive()), totals.g.nonzero + 1};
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
        else
            spent += race(sum(f.row(row, area), g.row(row, area)), winner);
        peaks[row] = refine(winner);
        if (!surfaces.empty())
            std::ranges::copy(d_surface, &surfaces[row * d_surface.size()]);
    }
    return simulated ? simulated->spent(spent.invalid) : spent;
}

} // namespace gr::neurojscc::algorithms

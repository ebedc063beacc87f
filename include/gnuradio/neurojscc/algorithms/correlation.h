// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/algorithms/simulator.h>
#include <gnuradio/neurojscc/core/aligned.h>

namespace gr::neurojscc::algorithms {

// Cross-correlation in one or two dimensions: c(n) = sum over m of f(m) g(m + n), with zeros
// outside.
//
// In the first tick, each sample of g that is not zero sends a spike that carries its value,
// through synapses whose weights are f, to one coincidence detector for each shift; for binary
// inputs a detector so counts coincidences. Then the detectors race. The greatest fires first,
// within 512 ticks, and ties go to the lowest shift. An invalid sample that is counted is taken as
// 0.
class correlation_circuit
{
public:
    static constexpr std::size_t max_side = 16384; // of an input with several rows
    static constexpr double max_products = 0x1p40; // samples times shifts

    struct config {
        extent size = {};
        extent max_shift = {0, 0};  // each way, and less than the size
        bool subtract_mean = false; // of each input; for integers, rounded to the nearest
        on_invalid policy = on_invalid::refuse;

        bool operator==(const config&) const = default;
    };

    // Where g best matches f.
    struct peak {
        std::int32_t down = 0;
        std::int32_t right = 0;
        // With a fraction, from a Gaussian through the peak and its neighbours (a parabola if one
        // is not positive). NaN if the peak is not positive: there is then nothing in common.
        double fine_down = 0;
        double fine_right = 0;
    };

    explicit correlation_circuit(const config& settings);

    const config& settings() const { return d_config; }
    // The shape of c, whose centre is a shift of 0.
    extent shifts() const { return d_shifts; }

    // Takes any number of pairs, end to end. `surfaces` gets each c, unless it is empty.
    report run(items f,
               items g,
               std::span<peak> peaks,
               std::span<double> surfaces = {},
               simulator* simulated = nullptr);

private:
    // One pair, centred and with margins of zeros.
    template <class Sample>
    struct workspace {
        aligned_vector<Sample> f, g, shifted, columns;
    };
    struct pair_totals;

    template <class Sample>
    pair_totals prepare(items f, items g, workspace<Sample>& work) const;
    template <class Sample>
    void sum_directly(workspace<Sample>& work);
    bool sum_by_transforms(const pair_totals& totals, item_type type);
    pair_totals sum(items f, items g);
    report race(const pair_totals& totals, std::size_t& winner) const;
    std::size_t simulate(simulator& simulated, items f, items g);
    peak refine(std::size_t winner) const;

    config d_config;
    extent d_shifts;
    workspace<std::int16_t> d_bytes;
    workspace<double> d_reals;
    double d_fourier_gain; // how many times as quick transforms are as direct sums of doubles
    aligned_vector<double> d_spectra, d_folded;
    aligned_vector<double> d_surface;
};

// Particle image velocimetry: the displacement of each window between two frames.
class piv_circuit
{
public:
    struct config {
        extent frame = {};
        std::size_t window = 32;
        std::size_t overlap = 16;
        std::size_t max_shift = 8;
        bool subtract_mean = true;
        on_invalid policy = on_invalid::refuse;
    };

    explicit piv_circuit(const config& settings);

    // How many windows there are. They start every window - overlap pixels from the top left.
    extent grid() const { return d_grid; }

    // Takes any number of pairs of frames, end to end, and writes a peak for each window.
    report run(items first,
               items second,
               std::span<correlation_circuit::peak> peaks,
               simulator* simulated = nullptr);

private:
    items cut(items frame, std::size_t index, aligned_vector<std::byte>& pixels) const;

    config d_config;
    correlation_circuit d_correlator;
    extent d_grid;
    aligned_vector<std::byte> d_first, d_second;
};

} // namespace gr::neurojscc::algorithms

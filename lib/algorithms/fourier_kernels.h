// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Correlation by Fourier transforms, in double precision.

#include <gnuradio/neurojscc/algorithms/items.h>
#include <gnuradio/neurojscc/core/aligned.h>

namespace gr::neurojscc::algorithms {

// No result is further than this fraction of |f| |g| from the exact sum.
inline constexpr double fourier_error = 0x1p-44;

// f and g may be read 8 samples beyond each end. A vector is followed by 32 zeros.
struct fourier_job {
    const double* f;
    const double* g;
    double f_norm;
    double g_norm;
    extent size;
    extent max_shift;
};

// How many points the transform has.
std::size_t fourier_points(extent size, extent max_shift);

// A result within the error of a whole number is that number, so sums of integers are exact while
// the error is below a half. The vectors start empty, and serve all jobs of one size and shift.
void correlate_spectra(const fourier_job& job,
                       aligned_vector<double>& memory,
                       aligned_vector<double>& folded,
                       double* surface);

} // namespace gr::neurojscc::algorithms

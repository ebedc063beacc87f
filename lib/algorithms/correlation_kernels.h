// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Bytes are correlated as 16-bit samples, exactly; everything else in double precision.

#include <gnuradio/neurojscc/algorithms/items.h>

namespace gr::neurojscc::algorithms {

// Sums that a kernel works on at once. It may read this many more rows of g than it needs.
inline constexpr std::size_t shifts_together = 6;
// Sideways shifts of f that it works on at once.
inline constexpr std::size_t most_copies = 3;
// Samples are padded with zeros to a multiple of this.
inline constexpr std::size_t sample_multiple = 32;

// Zeros on each side of a vector's samples.
inline constexpr std::size_t vector_margin = 4 * sample_multiple;

struct sample_totals {
    double energy = 0;
    std::size_t nonzero = 0;
};

// Converts, takes invalid values as 0, and subtracts the mean if asked. Leaves the padding alone.
sample_totals to_samples(items values, bool subtract_mean, std::int16_t* samples);
sample_totals to_samples(items values, bool subtract_mean, double* samples);

// In an image, f has a margin of max_shift.columns zeros on each side, and g one of every shift.
template <class Sample>
struct correlation_job {
    const Sample* f;
    const Sample* g;
    const Sample* columns; // the column of each sample
    Sample* shifted;       // room for most_copies of f
    extent size;
    extent max_shift;
};

void correlate_samples(const correlation_job<std::int16_t>& job, double* surface);
void correlate_samples(const correlation_job<double>& job, double* surface);

} // namespace gr::neurojscc::algorithms

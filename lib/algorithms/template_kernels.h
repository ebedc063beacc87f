// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Templates are stored in panels, side by side, so that each lane of a vector serves one template.

#include <gnuradio/neurojscc/algorithms/items.h>

namespace gr::neurojscc::algorithms {

inline constexpr std::size_t real_panel = 32; // [feature][template]
inline constexpr std::size_t byte_panel = 64; // [group of features][template][feature in group]
inline constexpr std::size_t byte_group = 4;
inline constexpr std::size_t max_byte_features = 32768; // squared distances fit 31 bits

// The kernels write sums[query * run_length + template], for whole panels of templates.
inline constexpr std::size_t run_length = 512;

struct real_job {
    const double* panels;
    std::size_t templates;
    std::size_t features;
    const double* queries;
    std::size_t count;
    bool squared; // distances, or else dot products
};

// Queries are stored less 128, as the signed side of the processor's byte dot product.
struct byte_job {
    const std::uint8_t* panels;
    const std::int32_t* norms; // sum of w (w - 256)
    std::size_t templates;
    std::size_t groups;
    const std::int8_t* queries;
    const std::int32_t* query_norms; // sum of squares
    std::size_t count;
};

void sum_panels(const real_job& job, double* sums);
void sum_panels(const byte_job& job, double* sums);

// Writes values - origin - 128. Returns the sum of (values - origin)^2, or -1 if they are not all
// whole numbers from 0 to 255.
std::int32_t to_centred_bytes(std::span<const double> values, double origin, std::int8_t* bytes);

// The index of the first value below `bound`, or values.size().
std::size_t first_below(std::span<const double> values, double bound);

} // namespace gr::neurojscc::algorithms

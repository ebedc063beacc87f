// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Templates are stored in panels, side by side, so that each lane of a vector serves one template.

#include <gnuradio/neurojscc/algorithms/items.h>

namespace gr::neurojscc::algorithms {

inline constexpr std::size_t real_panel = 32;  // [feature][template]
inline constexpr std::size_t rough_panel = 64; // the same
inline constexpr std::size_t byte_panel = 64;  // [group of features][template][feature in group]
inline constexpr std::size_t byte_group = 4;
inline constexpr std::size_t max_byte_features = 32768; // squared distances fit 31 bits

template <std::size_t Panel>
constexpr std::size_t panel_place(std::size_t index, std::size_t feature, std::size_t features)
{
    return (index / Panel * features + feature) * Panel + index % Panel;
}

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

// Dot products in single precision, each plus its template's offset. They are summed a few features
// at a time, so that no product goes through many roundings.
inline constexpr std::size_t rough_block = 32;

struct rough_job {
    const float* panels;
    const float* offsets;
    std::size_t templates;
    std::size_t features;
    const float* queries;
    std::size_t count;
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

// Lays out a panel's worth of rows, which may be read a vector past their end. May write up to
// 8 features too many.
void fill_panel(const double* rows, std::size_t features, double* panel);

void sum_panels(const real_job& job, double* sums);
void sum_panels(const rough_job& job, float* sums);
void sum_panels(const byte_job& job, double* sums);

// Writes values - origin - 128. Returns the sum of (values - origin)^2, or -1 if they are not all
// whole numbers from 0 to 255.
std::int32_t to_centred_bytes(std::span<const double> values, double origin, std::int8_t* bytes);

// No sum of products of floats overflows while each is within this.
inline constexpr double most_rough = 0x1p50;

// Writes (values - origin) scale, kept within most_rough, and returns their sum of squares.
double to_rough(std::span<const double> values, const double* origin, double scale, float* rough);

// A bound that at least `wanted` of the values are below: a tight one if they are few, else
// infinity.
double bound_above(std::span<const double> values, std::size_t wanted);
float bound_above(std::span<const float> values, std::size_t wanted);

// The index of the first value below `bound`, or values.size().
std::size_t first_below(std::span<const double> values, double bound);
std::size_t first_below(std::span<const float> values, float bound);

} // namespace gr::neurojscc::algorithms

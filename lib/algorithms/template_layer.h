// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// What the circuits that hold templates share.

#include "coding.h"

#include <gnuradio/neurojscc/algorithms/simulator.h>
#include <gnuradio/neurojscc/algorithms/template_bank.h>
#include <gnuradio/neurojscc/core/safetensors.h>

namespace gr::neurojscc::algorithms {

std::vector<double> as_doubles(items values);

// Calls `use(rows, first_row)` for each run of rows whose values are all valid features, and
// `skip(row)` for each other row. Returns the number of invalid values.
template <class Use, class Skip>
std::size_t for_each_valid_run(
    items values, std::size_t length, on_invalid policy, const Use& use, const Skip& skip)
{
    const std::size_t rows = values.rows(length);
    const std::size_t invalid = check_features(values, policy, "the input");
    std::size_t first = 0;
    for (std::size_t row = 0; invalid && row < rows; ++row)
        if (count_beyond(values.row(row, length), max_feature)) {
            use(values.slice(first * length, (row - first) * length), first);
            skip(row);
            first = row + 1;
        }
    use(values.slice(first * length, (rows - first) * length), first);
    return invalid;
}

// Calls `use(rows, first_row)` for a few rows at a time, as doubles: no more than share a pass over
// the templates.
template <class Use>
void for_each_query_lot(items values, std::size_t length, const Use& use)
{
    for (std::size_t first = 0, rows = values.rows(length); first < rows;
         first += template_bank::query_lot) {
        const std::size_t count = std::min(template_bank::query_lot, rows - first);
        use(as_doubles(values.slice(first * length, count * length)), first);
    }
}

// Neuron j starts at 2 w.x - |w|^2 - |x|^2, in units of the resolution, and fires at zero.
simulator::layer& load_similarity(simulator& simulated,
                                  const template_bank& bank,
                                  std::span<const double> query,
                                  double resolution);

// Keeps the templates that fire first, as the distances of one query come in.
class first_spikes
{
public:
    using entry = std::pair<double, std::int32_t>; // squared distance, template

    template <class T>
    void take(std::size_t wanted, std::size_t first, std::span<const T> distances);
    // Nearest first. Call it once, after the last take().
    std::span<const entry> finish();

private:
    std::vector<entry> d_heap;
};

// Files hold f32 tensors. A double is stored as the sum of up to three, of which the first, called
// "templates", is all that bytes, shorts and floats need.
class template_tensors
{
public:
    template_tensors(std::vector<double> weights, std::size_t features, tensor_writer& writer);
    std::size_t terms() const { return d_terms.size(); }

    static std::vector<double>
    read(const tensor_reader& reader, std::size_t count, std::size_t terms);

private:
    std::vector<std::vector<float>> d_terms;
};

} // namespace gr::neurojscc::algorithms

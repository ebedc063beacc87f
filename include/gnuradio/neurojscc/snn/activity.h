// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace gr::neurojscc::snn {

// The neurons of a population that are active in one step.
struct activity {
    std::span<const std::uint32_t> indices; // rising
    const float* values = nullptr;          // one for each index; all 1 if null

    double total() const
    {
        return values ? std::accumulate(values, values + indices.size(), 0.0)
                      : static_cast<double>(indices.size());
    }
};

// A sparse matrix, built a row at a time.
class sparse_rows
{
public:
    void clear();
    void append(activity row);
    std::size_t size() const { return d_starts.size() - 1; }
    bool is_binary() const { return d_values.empty(); }
    activity operator[](std::size_t row) const
    {
        return {std::span(d_indices).subspan(d_starts[row], d_starts[row + 1] - d_starts[row]),
                d_values.empty() ? nullptr : d_values.data() + d_starts[row]};
    }

    // Becomes the transpose of the parts' rows, interleaved: row r of part p is r * `stride` + p.
    void transpose(std::span<const sparse_rows> parts, std::size_t stride, std::size_t columns);

private:
    std::vector<std::uint32_t> d_starts{0};
    std::vector<std::uint32_t> d_indices;
    std::vector<float> d_values; // empty if binary
};

} // namespace gr::neurojscc::snn

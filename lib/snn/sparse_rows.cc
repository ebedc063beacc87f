// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/snn/activity.h>

#include <algorithm>
#include <numeric>

namespace gr::neurojscc::snn {

void sparse_rows::clear()
{
    d_starts.resize(1);
    d_indices.clear();
    d_values.clear();
}

void sparse_rows::append(activity row)
{
    d_indices.insert(d_indices.end(), row.indices.begin(), row.indices.end());
    if (row.values)
        d_values.insert(d_values.end(), row.values, row.values + row.indices.size());
    d_starts.push_back(static_cast<std::uint32_t>(d_indices.size()));
}

void sparse_rows::transpose(std::span<const sparse_rows> parts,
                            std::size_t stride,
                            std::size_t columns)
{
    // Counts go two places up, so that filling a column leaves its end where its successor starts.
    d_starts.assign(columns + 2, 0);
    for (const auto& part : parts)
        for (const auto column : part.d_indices)
            ++d_starts[column + 2];
    std::partial_sum(d_starts.begin(), d_starts.end(), d_starts.begin());
    const bool binary = std::ranges::all_of(parts, &sparse_rows::is_binary);
    d_indices.resize(d_starts.back());
    d_values.resize(binary ? 0 : d_indices.size());

    for (std::size_t p = 0; p < parts.size(); ++p)
        for (std::size_t r = 0; r < parts[p].size(); ++r) {
            const auto [indices, values] = parts[p][r];
            for (std::size_t i = 0; i < indices.size(); ++i) {
                const auto at = d_starts[indices[i] + 1]++;
                d_indices[at] = static_cast<std::uint32_t>(r * stride + p);
                if (!binary)
                    d_values[at] = values ? values[i] : 1;
            }
        }
    d_starts.pop_back();
}

} // namespace gr::neurojscc::snn

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <span>

namespace gr::neurojscc::learn {

// out[m][n] = the dot product of row m of `in` with row n of `weights`. Rows have `depth` bytes, a
// multiple of 16, and `weights` an even number of rows. For processors without VNNI, on which
// oneDNN's products of bytes can overflow and are no quicker than those of floats.
void multiply_bytes(std::span<const std::int8_t> in,
                    std::span<const std::int8_t> weights,
                    std::size_t depth,
                    float* out);

} // namespace gr::neurojscc::learn

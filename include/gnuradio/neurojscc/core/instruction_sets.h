// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>

namespace gr::neurojscc {

// Keeps every kernel from anything newer, to time what other processors would run.
void limit_to_avx2();

// Does single-precision multiply-adds and nothing else, for about a millisecond, to time the
// processor's limit. Returns how many.
std::size_t spin_multiply_adds();

} // namespace gr::neurojscc

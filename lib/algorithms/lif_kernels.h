// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/algorithms/lif.h>

namespace gr::neurojscc::algorithms {

// A latency that rounding could move by a tick, so that only the recurrence itself can tell.
inline constexpr std::int32_t in_doubt = 0;

// The latencies of neurons with the currents sums + bias, in closed form. Returns whether any is
// in doubt. The inputs may be read a vector past their end.
bool solve_latencies(const lif_circuit::config& settings,
                     std::span<const double> sums,
                     const double* bias,
                     std::int32_t* latencies);

// The module stops when all its neurons have fired.
report lif_cost(std::span<const std::int32_t> latencies, std::size_t max_ticks);

} // namespace gr::neurojscc::algorithms

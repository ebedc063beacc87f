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

// The closed form's constants for currents in thresholds, and in single precision.
struct rough_form {
    explicit rough_form(const lif_circuit::config& settings);

    float balance;  // the current that the leak just cancels at the threshold
    float per_log;  // 1 / -log(retention)
    float slope;    // their product, which tends to 1 as the leak vanishes
    float too_weak; // a current below this does not fire in time
    float max_ticks;
};

// The latencies of a run of neurons whose currents are known to within `error`. The
// currents may be read a vector past their end.
void guess_latencies(const rough_form& form,
                     std::span<const float> currents,
                     double error,
                     std::int32_t* latencies);

// The places of those in doubt.
std::vector<std::size_t> list_doubts(std::span<const std::int32_t> latencies);

// The module stops when all its neurons have fired.
report lif_cost(std::span<const std::int32_t> latencies, std::size_t max_ticks);

} // namespace gr::neurojscc::algorithms

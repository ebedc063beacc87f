// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/baselines/ldpc.h>

namespace gr::neurojscc::baselines {

// Words decoded side by side, one in each lane of the widest vector.
constexpr std::size_t words_at_once = 16;

// One pass over the checks, each using what the earlier ones found. Everything is the odds of a 0
// against a 1: `beliefs` is [bit, word] and `advice` is [check, its bits, word], at first all 1.
// Returns a bit for each word in which a check was not met. The same on every instruction set.
unsigned propagate_beliefs(std::span<const ldpc_code::check> checks, float* beliefs, float* advice);

} // namespace gr::neurojscc::baselines

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/instruction_sets.h>

#include <hwy/targets.h>

namespace gr::neurojscc {

// Better targets have lower bits.
void limit_to_avx2() { hwy::DisableTargets(HWY_AVX2 - 1); }

} // namespace gr::neurojscc

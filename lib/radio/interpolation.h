// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <array>

namespace gr::neurojscc::radio {

constexpr int interpolator_taps = 16;
constexpr int interpolator_lead = 7; // taps ahead of the one at delay 0

// A windowed sinc. Tap k is the response at k - interpolator_lead to an impulse at `fraction`, in
// [0, 1]; or the weight of that sample in the signal's value there. Exact at 0.
std::array<float, interpolator_taps> interpolator(double fraction);

} // namespace gr::neurojscc::radio

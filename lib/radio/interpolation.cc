// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/interpolation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gr::neurojscc::radio {
namespace {

constexpr int phases = 64;
using phase_table = std::array<std::array<float, interpolator_taps>, phases + 1>;

double kaiser_sinc(double t)
{
    constexpr double beta = 6; // errors near -60 dB up to 0.38 cycles a sample
    if (t == std::round(t))
        return t == 0;
    const double edge = t / (interpolator_taps / 2.0);
    const double window =
        std::cyl_bessel_i(0.0, beta * std::sqrt(1 - edge * edge)) / std::cyl_bessel_i(0.0, beta);
    return window * std::sin(std::numbers::pi * t) / (std::numbers::pi * t);
}

phase_table tabulate()
{
    phase_table table{};
    for (int phase = 0; phase <= phases; ++phase)
        for (int k = 0; k < interpolator_taps; ++k)
            table[phase][k] = static_cast<float>(
                kaiser_sinc(k - interpolator_lead - static_cast<double>(phase) / phases));
    return table;
}

} // namespace

std::array<float, interpolator_taps> interpolator(double fraction)
{
    static const phase_table table = tabulate();
    const int phase = std::min(static_cast<int>(fraction * phases), phases - 1);
    const auto beyond = static_cast<float>(fraction * phases - phase);
    std::array<float, interpolator_taps> taps{};
    for (int k = 0; k < interpolator_taps; ++k)
        taps[k] = (1 - beyond) * table[phase][k] + beyond * table[phase + 1][k];
    return taps;
}

} // namespace gr::neurojscc::radio

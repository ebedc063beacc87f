// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/decision_rule.h"

#include <boost/math/special_functions/erf.hpp>

#include <algorithm>
#include <numbers>

namespace gr::neurojscc::radio {
namespace {

double gaussian_tail(double x) { return 0.5 * std::erfc(x / std::numbers::sqrt2); }

// Marcum's Q: the chance that a + noise, of unit variance in I and in Q, has a magnitude above b.
// Training calls it for every pattern of pulses, and Boost's takes several times as long.
double marcum_q(double a, double b)
{
    if (std::abs(a - b) > 9)
        return a > b;
    if (b > 25)
        return gaussian_tail(b - a - 1 / (a + b));
    // The chance that one Poisson count is at least another.
    const double signal = a * a / 2, limit = b * b / 2;
    double weight = std::exp(-signal), term = std::exp(-limit), below = term, sum = weight * below;
    for (int k = 1; k < signal || weight > 1e-17; ++k) {
        const double inverse = 1.0 / k;
        weight *= signal * inverse;
        term *= limit * inverse;
        below += term;
        sum += weight * below;
    }
    return std::min(sum, 1.0);
}

} // namespace

decision_rule::decision_rule(const settings& radio)
    : d_envelope(radio.detector == detector_kind::envelope), d_threshold(radio.threshold)
{
    radio.validate();
    if (radio.false_alarm > 0)
        d_least_sigmas = d_envelope
                             ? std::sqrt(-2 * std::log(radio.false_alarm))
                             : std::numbers::sqrt2 * boost::math::erfc_inv(2 * radio.false_alarm);
}

double decision_rule::threshold(double sigma) const
{
    return std::max(d_threshold, d_least_sigmas * sigma);
}

double decision_rule::probability(std::complex<double> mean, double sigma) const
{
    const double level = d_envelope ? std::sqrt(std::norm(mean)) : mean.real();
    const double limit = threshold(sigma);
    if (sigma == 0)
        return level > limit;
    return d_envelope ? marcum_q(level / sigma, limit / sigma)
                      : gaussian_tail((limit - level) / sigma);
}

double decision_rule::slope(std::complex<double> mean, double sigma) const
{
    if (sigma == 0)
        return 0;
    const double step = 1e-5 * sigma;
    return (probability(mean, sigma + step) - probability(mean, sigma - step)) / (2 * step);
}

} // namespace gr::neurojscc::radio

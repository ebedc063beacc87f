// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/radio/settings.h>

#include <complex>

namespace gr::neurojscc::radio {

// The hard decision on a slot, scaled so that a pulse has height 1. `sigma` is the noise in each
// of I and Q on that scale.
class decision_rule
{
public:
    explicit decision_rule(const settings& radio);

    bool uses_envelope() const { return d_envelope; }
    double threshold(double sigma) const;
    // That a slot fires whose value without noise is `mean`.
    double probability(std::complex<double> mean, double sigma) const;
    // The derivative of that by sigma.
    double slope(std::complex<double> mean, double sigma) const;

private:
    bool d_envelope;
    double d_threshold;
    double d_least_sigmas = 0; // that keep the false alarms down to the rate asked for
};

} // namespace gr::neurojscc::radio

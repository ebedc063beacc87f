// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/radio/channel_spec.h>

#include <span>
#include <vector>

namespace gr::neurojscc::radio {

// std::complex's own product checks for infinities, which keeps loops from being vectorised.
template <class T>
std::complex<T> times(std::complex<T> a, std::complex<T> b)
{
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// The sum of conj(a) b.
sample inner(std::span<const sample> a, std::span<const sample> b);

// Turns values[n] by phase + n turn radians.
void spin(std::span<sample> values, double phase, double turn);

// An impulse response, or a pulse as it arrives.
struct response {
    int first = 0; // the time of values[0], in samples
    std::vector<sample> values;

    int end() const { return first + static_cast<int>(values.size()); }
    float energy() const { return inner(values, values).real(); }
    // Adds an impulse at any time that leaves room for the interpolator's taps.
    void add_impulse(double time, sample gain);
    // Drops from each end what holds at most this share of the energy.
    void trim(float share);
    // Applies a carrier offset, in radians a sample, whose phase is 0 at time 0.
    void turn(double offset) { spin(values, offset * first, offset); }
    // This response to a pulse that starts at time 0.
    response convolved(std::span<const float> pulse) const;
    // What this, as a matched filter, gives for `other` sent `lag` samples earlier.
    sample correlate(const response& other, int lag) const;
};

} // namespace gr::neurojscc::radio

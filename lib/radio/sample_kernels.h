// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Vector loops over complex samples. No result depends on where a stream was cut into calls.

#include <gnuradio/neurojscc/core/random.h>
#include <gnuradio/neurojscc/radio/channel_spec.h>

#include <cstdint>
#include <span>

namespace gr::neurojscc::radio {

// Replaces by zero each part that is NaN or so large that its powers would overflow.
void copy_finite(std::span<const sample> in, sample* out);

struct echo {
    std::ptrdiff_t delay = 0;
    sample gain;
};

// out[n] = the sum of gain in[n - delay]. Reads up to 32 samples too far.
void add_echoes(const sample* in, std::span<const echo> echoes, std::span<sample> out);

// samples[n] *= phasors[n]. Reads up to 16 phasors too far.
void rotate(std::span<sample> samples, const sample* phasors);

// Adds Gaussian noise with `sigma` in each of I and Q, good to 6.6 sigma: draws `first` onward.
void add_noise(random_key key, std::uint32_t first, float sigma, std::span<sample> samples);

// Rounds I and Q to a multiple of `step`, from -levels to levels - 1 of them.
void quantise(float step, float levels, std::span<sample> samples);

// A slot for each value: the pulse times that value.
void shape_slots(std::span<const sample> values, std::span<const float> pulse, sample* out);

// The samples in a filter for project() must be a multiple of this.
constexpr std::size_t filter_multiple = 8;

// out[i] = the real part of the sum of conj(filter[n]) in[i stride + n].
void project(const sample* in,
             std::size_t stride,
             std::span<const sample> filter,
             std::span<float> out);

} // namespace gr::neurojscc::radio

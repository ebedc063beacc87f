// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// The `synthetic` data set: a simulated event camera that makes three saccades over a digit.

#include <gnuradio/neurojscc/core/random.h>
#include <gnuradio/neurojscc/events/recording.h>

namespace gr::neurojscc::events {

constexpr sensor_size simulated_sensor{34, 34};
constexpr std::int64_t simulated_duration_us = 300'000;

// The key decides the digit's shape, size, slant, pen and place, the camera's path and contrast
// thresholds, and its noise. Events come in order of time.
std::vector<event> simulate_digit(int digit, random_key key);

} // namespace gr::neurojscc::events

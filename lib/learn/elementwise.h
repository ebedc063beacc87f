// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <span>

// Vector loops over arrays whose length is a multiple of 16, or that have a spare line after them.
namespace gr::neurojscc::learn {

// out = p * (1 - p).
void sigmoid_slopes(std::span<const float> p, float* out);
// values *= factors.
void multiply(std::span<float> values, const float* factors);

// Scales a row of whole vectors so that its largest magnitude is 127, and rounds it. Returns the
// factor that undoes the scaling.
float round_to_bytes(std::span<const float> row, std::int8_t* out);
// sums += gain * a * b.
void multiply_add(std::span<float> sums, const float* a, const float* b, float gain = 1);
double sum_of_squares(std::span<const float> values);

struct adam_step {
    float gradient_scale;
    float mean_decay, square_decay;
    float rate;   // with both bias corrections
    float shrink; // the share of each value that weight decay leaves
};
void apply_adam(const adam_step& step,
                std::span<float> values,
                const float* gradients,
                float* means,
                float* squares);

} // namespace gr::neurojscc::learn

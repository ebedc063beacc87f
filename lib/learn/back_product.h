// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <memory>

namespace gr::neurojscc::learn {

// Carries gradients back through weights: out[m][row] gets the sum over filters k and columns of
// in[m][k][column] * weights[k][row][column]. The weights are packed once for many products.
class back_product
{
public:
    // The least that will do. The processor may have only something more exact that is fast.
    enum class accuracy { f32, bfloat16, int8 };

    struct config {
        std::size_t batch;
        std::size_t filters, rows, columns; // of the weights
        std::size_t out_width, in_width;    // at least rows and columns
        bool accumulate;                    // adds to `out` rather than replacing it
        accuracy least;                     // int8 needs `accumulate`, and widths that are padded
    };

    explicit back_product(const config& setup);
    back_product(back_product&&) noexcept;
    ~back_product();

    void pack(const float* weights);
    // From any thread.
    void apply(const float* in, float* out) const;

private:
    struct primitives;
    std::unique_ptr<primitives> d_primitives;
};

} // namespace gr::neurojscc::learn

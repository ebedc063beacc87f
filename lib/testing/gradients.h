// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/random.h>
#include <gnuradio/neurojscc/snn/network.h>

#include <cppunit/TestAssert.h>

namespace gr::neurojscc::testing {

// Compares a gradient with central differences of `loss` along a few random directions.
template <class Loss>
void assert_gradient(const std::string& name,
                     std::span<float> values,
                     std::span<const float> gradient,
                     const Loss& loss)
{
    const std::vector<float> original(values.begin(), values.end());
    for (std::uint64_t trial = 0; trial < 2 && !values.empty(); ++trial) {
        const auto step = static_cast<float>(0.03 / std::sqrt(values.size()));
        const auto change = [&](std::size_t i) {
            return random_key(trial).uniform(i) < 0.5f ? step : -step;
        };
        const auto loss_at = [&](float sign) {
            for (std::size_t i = 0; i < values.size(); ++i)
                values[i] = original[i] + sign * change(i);
            return loss();
        };
        double predicted = 0, typical = 0;
        for (std::size_t i = 0; i < values.size(); ++i) {
            predicted += gradient[i] * change(i);
            typical = std::hypot(typical, gradient[i] * step);
        }
        CPPUNIT_ASSERT_MESSAGE(name, typical > 0);
        CPPUNIT_ASSERT_DOUBLES_EQUAL_MESSAGE(name, (loss_at(1) - loss_at(-1)) / 2, predicted,
                                             0.02 * typical);
    }
    std::ranges::copy(original, values.begin());
}

template <class Loss>
void assert_gradient(snn::network& net, const snn::network& gradient, const Loss& loss)
{
    const auto gradients = gradient.tensors();
    auto expected = gradients.begin();
    for (const auto& tensor : net.tensors())
        assert_gradient(tensor.name, tensor.values, (expected++)->values, loss);
}

} // namespace gr::neurojscc::testing

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/thread_pool.h>
#include <gnuradio/neurojscc/snn/runner.h>

#include <memory>

namespace gr::neurojscc::learn {

// Backpropagation through time, for any graph. A spike's gradient is that of its probability.
//
// For each batch: prepare(); forward() each example, which clears its gradient()s; add the loss's
// gradient to them; backward() each chunk; collect(). Threads may work on different examples or
// chunks at once. Every sum has a fixed order, so the result does not depend on the threads.
class tape
{
public:
    struct config {
        std::size_t examples = 1;
        std::size_t steps = 1;
        snn::precision weights = snn::precision::f32; // going forward
        bool input_gradient = false;
        bool relaxed = false; // passes on probabilities, and keeps every product in f32
    };
    struct range {
        std::size_t first, end;
    };

    static constexpr std::size_t most_bytes = std::size_t{8} << 30;

    // The network must outlive the tape.
    tape(const snn::network& net, const config& setup);
    tape(tape&&) noexcept;
    ~tape();

    // Takes up the network's present weights.
    void prepare(thread_pool& pool);

    // Inputs are [steps, inputs].
    void forward(std::size_t example, std::span<const std::uint8_t> inputs, random_key key);
    void forward(std::size_t example, std::span<const float> inputs, random_key key);

    // `source` is a population's index or projection::input.
    snn::activity active(int source, std::size_t example, std::size_t step) const;
    // What the last population passed on, [steps, outputs].
    void read_outputs(std::size_t example, std::span<float> outputs) const;
    // Of the loss, by what a source passed on. The input's is ready after backward().
    std::span<float> gradient(int source, std::size_t example, std::size_t step);

    // Examples go backward in chunks, which share matrix products.
    std::size_t chunks() const;
    range examples_of(std::size_t chunk) const;
    void backward(std::size_t chunk);

    // Sets each parameter of `sums`, a copy of the network, to its gradient over the batch.
    void collect(thread_pool& pool, snn::network& sums);

private:
    struct record;
    std::unique_ptr<record> d_record;
};

} // namespace gr::neurojscc::learn

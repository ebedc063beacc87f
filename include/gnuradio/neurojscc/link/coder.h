// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/link/model.h>
#include <gnuradio/neurojscc/snn/runner.h>

#include <memory>

namespace gr::neurojscc::link {

// One end of a link, running: spikes in, spikes out. A copy shares the weights and has a state of
// its own, so each thread takes a copy.
class coder
{
public:
    static constexpr int all_transmitters = -1;

    // With all of several transmitters, a lane spikes if any of them sends in it.
    static coder encoder(std::shared_ptr<const model> link,
                         snn::precision weights,
                         int transmitter = all_transmitters,
                         bool count_operations = false);
    static coder decoder(std::shared_ptr<const model> link,
                         snn::precision weights,
                         bool count_operations = false);

    std::size_t inputs() const { return d_inputs; }
    std::size_t outputs() const { return d_outputs; }

    // Begins an example.
    void reset(std::uint64_t seed, std::uint64_t example, std::uint64_t epoch = 0);
    // Its next steps: [steps, inputs] to [steps, outputs].
    void process(std::span<const std::uint8_t> in, std::span<std::uint8_t> out);

    struct examples {
        std::uint64_t seed = 0, first = 0, epoch = 0;
        std::size_t count = 1;
    };
    // Whole examples with consecutive numbers: [count, steps, inputs] to [count, steps, outputs].
    // Afterwards the coder needs a reset().
    void
    process(const examples& which, std::span<const std::uint8_t> in, std::span<std::uint8_t> out);
    // How many at a time are quickest.
    std::size_t team_size() const;

    std::uint64_t operations() const;

private:
    struct part {
        std::shared_ptr<const snn::plan> plan;
        snn::runner state;
        std::size_t index; // among the transmitters
    };

    coder(std::shared_ptr<const model> link, stage side, std::size_t inputs, std::size_t outputs);
    void
    add(const snn::network& net, snn::precision weights, std::size_t index, bool count_operations);
    // Has run(part, its inputs, an observer that writes its outputs) fill `out`.
    template <class Run>
    void run_parts(std::span<const std::uint8_t> in, std::span<std::uint8_t> out, const Run& run);

    std::shared_ptr<const model> d_model;
    stage d_side;
    std::size_t d_inputs, d_outputs;
    std::vector<part> d_parts;
    std::vector<std::uint8_t> d_seen;
};

// The draws of one network in one example. `index` tells several transmitters apart.
constexpr random_key example_key(std::uint64_t seed,
                                 stage side,
                                 std::uint64_t epoch,
                                 std::uint64_t example,
                                 std::size_t index = 0)
{
    return random_key(seed, side).at(epoch).at(example).at(index);
}

} // namespace gr::neurojscc::link

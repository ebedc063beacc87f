// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Circuits that put the values of a vector in order: SpikeMin, SpikeMax, sort and median.
//
// Each run() takes any number of vectors, end to end. It writes indices within each vector, and the
// values themselves to `picked` unless that is null. With a simulator, the work is done there.

#include <gnuradio/neurojscc/algorithms/simulator.h>
#include <gnuradio/neurojscc/algorithms/time_code.h>
#include <gnuradio/neurojscc/core/aligned.h>

namespace gr::neurojscc::algorithms {

struct order_config {
    std::size_t length = 1;
    item_type type = item_type::float32;
    time_code code = {};
    on_invalid policy = on_invalid::refuse;
};

// SpikeMin and SpikeMax: the first spike wins, and ties go to the lowest index. With several
// digits, only the winners of one race enter the next.
class extremum_circuit
{
public:
    enum class goal { least, greatest };

    // With fewer `neurons` than values the race has rounds, and neuron 0 carries each round's
    // winner into the next. 0 means a neuron for each value.
    extremum_circuit(goal wanted, const order_config& config, std::size_t neurons = 0);

    report run(items values,
               std::span<std::int32_t> winners,
               void* picked = nullptr,
               simulator* simulated = nullptr);

private:
    key_code d_code;
    std::size_t d_length;
    std::size_t d_neurons;
    aligned_vector<std::byte> d_keys;
};

// The order in which the neurons fire: descending, and stable. With several digits the least
// significant goes first, and each pass loads the neurons in the order that the last one gave.
class sort_circuit
{
public:
    explicit sort_circuit(const order_config& config);

    report run(items values,
               std::span<std::int32_t> order,
               void* picked = nullptr,
               simulator* simulated = nullptr);

private:
    enum class method { pairs, network, counting };

    method quickest_method() const;

    key_code d_code;
    std::size_t d_length;
    aligned_vector<std::byte> d_keys, d_words;
};

// SpikeOpt's median of an odd number of values. In the first tick, one of the two comparators of
// each pair fires; equal values are told apart by their index. The spikes give neuron i the signed
// rank of value i, and the one at zero fires in the second tick.
class median_circuit
{
public:
    explicit median_circuit(const order_config& config);

    report run(items values,
               std::span<std::int32_t> middles,
               void* picked = nullptr,
               simulator* simulated = nullptr);

    // The cost does not depend on the values.
    static report cost(std::uint64_t length, std::uint64_t medians);

private:
    key_code d_code;
    std::size_t d_length;
    aligned_vector<std::byte> d_keys;
};

} // namespace gr::neurojscc::algorithms

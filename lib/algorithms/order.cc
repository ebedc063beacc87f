// SPDX-License-Identifier: GPL-3.0-or-later
#include "order_kernels.h"

#include <gnuradio/neurojscc/algorithms/order.h>
#include <gnuradio/neurojscc/core/error.h>

#include <array>
#include <cmath>
#include <numeric>

namespace gr::neurojscc::algorithms {
namespace {

// Encodes a few rows at a time into `buffer`, and calls `use(keys, first_row, rows)` for each lot.
template <class Use>
report for_each_lot(const key_code& code,
                    items values,
                    std::size_t length,
                    aligned_vector<std::byte>& buffer,
                    const Use& use)
{
    return with_key(code, [&]<class Key>(Key) {
        const std::size_t rows = values.rows(length);
        // Short rows may each take a lane, so they come in whole vectors.
        const std::size_t lot = std::min(
            rows, round_up(divide_up(chunk_length, length), length <= longest_in_a_lane ? 16 : 1));
        buffer.resize(std::max(buffer.size(), lot * length * sizeof(Key)));
        auto* keys = reinterpret_cast<Key*>(buffer.data());
        report total;
        for (std::size_t row = 0; row < rows; row += lot) {
            const std::size_t count = std::min(lot, rows - row);
            total.invalid += code.encode(values.slice(row * length, count * length), keys);
            total += use(keys, row, count);
        }
        return total;
    });
}

// Calls `simulate(keys, row)` for each row, and returns what the simulator has spent.
template <class Simulate>
report simulate_rows(const simulator& simulated,
                     const key_code& code,
                     items values,
                     std::size_t length,
                     const Simulate& simulate)
{
    aligned_vector<std::byte> buffer;
    const auto lot = [&](const auto* keys, std::size_t first, std::size_t rows) {
        for (std::size_t row = 0; row < rows; ++row, keys += length)
            simulate(std::vector<std::uint64_t>(keys, keys + length), first + row);
        return report{};
    };
    return simulated.spent(for_each_lot(code, values, length, buffer, lot).invalid);
}

// Gives each neuron one digit of its key as its potential.
simulator::layer& load_digit(simulator& simulated,
                             const key_code& code,
                             const key_code::digit& place,
                             std::span<const std::uint64_t> keys)
{
    auto& layer =
        simulated.load("values", keys.size(), {.threshold = static_cast<double>(place.levels)});
    for (std::size_t i = 0; i < keys.size(); ++i)
        layer.neurons[i].potential = static_cast<double>(code.value_of(place, keys[i]));
    return layer;
}

std::size_t
simulate_round(simulator& simulated, const key_code& code, std::span<const std::uint64_t> keys)
{
    std::vector<spike> winners;
    for (const key_code::digit& place : code.digits()) {
        auto& layer = load_digit(simulated, code, place, keys);
        for (neuron& runner : layer.neurons)
            runner.armed = winners.empty();
        for (const spike& winner : winners)
            layer.neurons[winner.neuron].armed = true;
        winners = simulated.run(layer, {.inhibits = false});
    }
    return winners.front().neuron;
}

void simulate_sort(simulator& simulated,
                   const key_code& code,
                   std::vector<std::uint64_t> keys,
                   std::span<std::int32_t> order)
{
    std::iota(order.begin(), order.end(), 0);
    for (auto place = code.digits().rbegin(); place != code.digits().rend(); ++place) {
        const auto fired = simulated.run(load_digit(simulated, code, *place, keys), {keys.size()});
        const std::vector<std::uint64_t> loaded = keys;
        const std::vector<std::int32_t> indices(order.begin(), order.end());
        for (std::size_t i = 0; i < fired.size(); ++i) {
            keys[i] = loaded[fired[i].neuron];
            order[i] = indices[fired[i].neuron];
        }
    }
}

std::size_t simulate_median(simulator& simulated, std::span<const std::uint64_t> keys)
{
    const std::size_t count = keys.size();
    auto& comparators = simulated.load("comparators", count * (count - 1));
    auto& ranks = simulated.load("ranks", count, {.settles = true});
    std::size_t pair = 0;
    for (std::size_t i = 0; i < count; ++i)
        for (std::size_t j = 0; j < count; ++j) {
            if (i == j)
                continue;
            // The difference is taken in integers, so its sign is right for any keys.
            const double difference = keys[i] >= keys[j] ? static_cast<double>(keys[i] - keys[j])
                                                         : -static_cast<double>(keys[j] - keys[i]);
            comparators.neurons[pair] = {
                .potential = difference, .threshold = i < j ? 0.0 : 1.0, .drive = 0};
            simulator::connect(comparators, pair, ranks, i, 1);
            simulator::connect(comparators, pair++, ranks, j, -1);
        }
    simulated.run(comparators, {.spikes = pair, .ticks = 1});
    return simulated.run(ranks, {}).front().neuron;
}

key_code checked_code(const order_config& config, bool least_first = false)
{
    require_length(config.length, "the vector");
    return {config.code, config.type, least_first, config.policy};
}

} // namespace

extremum_circuit::extremum_circuit(goal wanted, const order_config& config, std::size_t neurons)
    : d_code(checked_code(config, wanted == goal::least)), d_length(config.length),
      d_neurons(neurons ? std::min(neurons, d_length) : d_length)
{
    require(d_neurons >= 2 || d_length == 1,
            "a race in rounds needs at least 2 neurons, since one carries the winner over");
}

report extremum_circuit::run(items values,
                             std::span<std::int32_t> winners,
                             void* picked,
                             simulator* simulated)
{
    require_room(winners.size(), values.rows(d_length));
    const auto simulate = [&](std::vector<std::uint64_t> keys, std::size_t row) {
        const auto play = [&](const std::uint64_t* entered, std::size_t count) {
            return simulate_round(*simulated, d_code, {entered, count});
        };
        winners[row] =
            static_cast<std::int32_t>(play_rounds(keys.data(), d_length, d_neurons, play));
    };
    const auto race = [&](void* keys, std::size_t row, std::size_t rows) {
        return race_rows(d_code, keys, d_length, d_neurons, winners.subspan(row, rows));
    };
    require_type(values, d_code.type());
    std::optional<report> spent;
    if (simulated)
        spent = simulate_rows(*simulated, d_code, values, d_length, simulate);
    else if (d_code.is_exact() && d_neurons == d_length && !winners.empty() &&
             !races_in_lanes(d_code, d_length))
        spent = race_values(d_code, values, winners);
    if (!spent)
        spent = for_each_lot(d_code, values, d_length, d_keys, race);
    gather(values, d_length, winners, picked);
    return *spent;
}

// A pass ends with its last spike, which comes from the least digit.
report sort_cost(const key_code& code, std::size_t length, const std::uint64_t* least)
{
    report spent{length, 0, length * code.digits().size()};
    for (const key_code::digit& place : code.digits())
        spent.ticks += place.levels - *least++;
    return spent;
}

sort_circuit::sort_circuit(const order_config& config)
    : d_code(checked_code(config)), d_length(config.length)
{
}

// From measured times, in cycles.
sort_circuit::method sort_circuit::quickest_method() const
{
    const auto length = static_cast<double>(d_length);
    const double passes = std::ceil(static_cast<double>(std::bit_width(d_code.top() | 1)) / 8);
    const double pairs = d_length <= most_ranked_by_pairs
                             ? length * length * (d_code.is_wide() ? 0.25 : 0.15)
                             : INFINITY;
    const double counting = passes * (1100 + (passes > 1 ? 4.6 : 3.4) * length),
                 network = network_cycles(d_code, d_length);
    if (pairs < std::min(counting, network))
        return method::pairs;
    return network < counting ? method::network : method::counting;
}

report
sort_circuit::run(items values, std::span<std::int32_t> order, void* picked, simulator* simulated)
{
    require_room(order.size(), values.size);
    const std::size_t rows = values.rows(d_length), row_bytes = d_length * size_of(values.type);
    const auto order_of = [&](std::size_t row) { return order.subspan(row * d_length, d_length); };
    const auto picked_of = [&](std::size_t row) {
        return picked ? static_cast<std::byte*>(picked) + row * row_bytes : nullptr;
    };
    const auto simulate = [&](std::vector<std::uint64_t> keys, std::size_t row) {
        simulate_sort(*simulated, d_code, std::move(keys), order_of(row));
    };
    const method way = quickest_method();
    const auto sort_lot = [&]<class Key>(const Key* keys, std::size_t first, std::size_t count) {
        if (way == method::pairs)
            sort_short_rows(d_code, keys, d_length,
                            order.subspan(first * d_length, count * d_length));
        report spent;
        std::array<std::uint64_t, 64> least; // NOLINT(*-member-init)
        for (std::size_t row = first; row < first + count; ++row, keys += d_length) {
            if (way == method::pairs)
                gather(values.row(row, d_length), 0, order_of(row), picked_of(row));
            else if constexpr (sizeof(Key) == 4)
                sort_by_network({d_code, values.row(row, d_length), keys, order_of(row).data(),
                                 picked_of(row), d_words.data()});
            std::fill_n(least.begin(), d_code.digits().size(), d_code.radix());
            lower_digits(d_code, keys, d_length, least.data());
            spent += sort_cost(d_code, d_length, least.data());
        }
        return spent;
    };

    report spent;
    if (simulated) {
        spent = simulate_rows(*simulated, d_code, values, d_length, simulate);
        for (std::size_t row = 0; row < rows; ++row)
            gather(values.row(row, d_length), 0, order_of(row), picked_of(row));
    } else if (way == method::counting) {
        for (std::size_t row = 0; row < rows; ++row)
            spent +=
                counting_sort(d_code, values.row(row, d_length), order_of(row), picked_of(row));
    } else {
        d_words.resize(way == method::network ? 16 * network_size(d_length) : 0);
        spent = for_each_lot(d_code, values, d_length, d_keys, sort_lot);
    }
    return spent;
}

median_circuit::median_circuit(const order_config& config)
    : d_code(checked_code(config)), d_length(config.length)
{
    require(d_length % 2 == 1, "a median needs an odd number of values, not {}", d_length);
}

report median_circuit::cost(std::uint64_t length, std::uint64_t medians)
{
    const std::uint64_t pairs = length * (length - 1) / 2;
    return {medians ? length * length : 0, medians * (pairs ? 2 : 1), medians * (pairs + 1)};
}

report median_circuit::run(items values,
                           std::span<std::int32_t> middles,
                           void* picked,
                           simulator* simulated)
{
    require_room(middles.size(), values.rows(d_length));
    const auto simulate = [&](const std::vector<std::uint64_t>& keys, std::size_t row) {
        middles[row] = static_cast<std::int32_t>(simulate_median(*simulated, keys));
    };
    const auto select = [&](const void* keys, std::size_t row, std::size_t rows) {
        median_rows(d_code, keys, d_length, middles.subspan(row, rows));
        return cost(d_length, rows);
    };
    const report spent = simulated ? simulate_rows(*simulated, d_code, values, d_length, simulate)
                                   : for_each_lot(d_code, values, d_length, d_keys, select);
    gather(values, d_length, middles, picked);
    return spent;
}

} // namespace gr::neurojscc::algorithms

// SPDX-License-Identifier: GPL-3.0-or-later
#include "lif_kernels.h"
#include "template_layer.h"

#include <gnuradio/neurojscc/algorithms/lif.h>
#include <gnuradio/neurojscc/core/error.h>

namespace gr::neurojscc::algorithms {

lif_circuit::lif_circuit(template_bank weights, std::vector<double> bias, const config& settings)
    : d_bank(std::move(weights)), d_bias(bias.begin(), bias.end()), d_config(settings)
{
    require(d_bank.size() > 0, "the set of weights is empty");
    require(bias.size() == 1 || bias.size() == d_bank.size(), "there are {} neurons but {} biases",
            d_bank.size(), bias.size());
    check_features(bias, on_invalid::refuse, "the bias");
    require_between("threshold", settings.threshold, 1e-100, 1e100);
    require_between("leak", settings.leak, 0, 1);
    require_between("max_ticks", static_cast<double>(settings.max_ticks), 1, most_ticks);
    d_bias.resize(d_bank.size(), bias.front());
}

std::int32_t lif_circuit::replay(double current) const
{
    neuron cell{.threshold = d_config.threshold, .drive = current, .retention = 1 - d_config.leak};
    for (std::uint32_t tick = 1; tick <= d_config.max_ticks; ++tick)
        if (cell.step())
            return static_cast<std::int32_t>(tick);
    return no_answer;
}

void lif_circuit::fire(std::span<const double> sums,
                       const double* bias,
                       std::int32_t* latencies) const
{
    if (!solve_latencies(d_config, sums, bias, latencies))
        return;
    for (std::size_t i = 0; i < sums.size(); ++i)
        if (latencies[i] == in_doubt)
            latencies[i] = replay(sums[i] + bias[i]);
}

// Gives up if so many latencies are in doubt that exact sums for all would be quicker.
bool lif_circuit::solve_roughly(std::span<const double> lot, std::span<std::int32_t> latencies)
{
    const std::size_t features = d_bank.features(), size = d_bank.size();
    if (!d_rough)
        d_rough = rough_bank::of_currents(d_bank, d_bias, d_config.threshold);
    const rough_form form(d_config);
    d_rough->sums(lot, [&](std::size_t input, std::size_t first, auto currents) {
        guess_latencies(form, currents, d_rough->current_error(input),
                        &latencies[input * size + first]);
    });
    const auto doubts = list_doubts(latencies);
    if (doubts.size() > latencies.size() / 32)
        return false;
    aligned_vector<double> sums(doubts.size()), bias(doubts.size());
    for (std::size_t i = 0; i < doubts.size(); ++i) {
        const std::size_t place = doubts[i];
        sums[i] = d_bank.dot_product(place % size, lot.subspan(place / size * features, features));
        bias[i] = d_bias[place % size];
    }
    std::vector<std::int32_t> settled(doubts.size());
    fire(sums, bias.data(), settled.data());
    for (std::size_t i = 0; i < doubts.size(); ++i)
        latencies[doubts[i]] = settled[i];
    return true;
}

report lif_circuit::solve(items inputs, std::span<std::int32_t> latencies)
{
    const std::size_t features = d_bank.features(), size = d_bank.size();
    // A few inputs do not repay the making of a rough bank.
    bool is_rough = d_rough || latencies.size() >= 32 * size;
    report spent;
    for_each_query_lot(inputs, features, [&](const auto& lot, std::size_t first_row) {
        const auto out = latencies.subspan(first_row * size, lot.size() / features * size);
        is_rough = is_rough && solve_roughly(lot, out);
        if (!is_rough)
            d_bank.dot_products(lot, [&](std::size_t input, std::size_t first, auto sums) {
                fire(sums, &d_bias[first], &out[input * size + first]);
            });
        for (std::size_t first = 0; first < out.size(); first += size)
            spent += lif_cost(out.subspan(first, size), d_config.max_ticks);
    });
    return spent;
}

void lif_circuit::simulate(simulator& simulated,
                           items input,
                           std::span<std::int32_t> latencies) const
{
    const auto x = as_doubles(input);
    auto& layer = simulated.load(
        "neurons", d_bank.size(),
        {.threshold = d_config.threshold, .drive = 0, .retention = 1 - d_config.leak});
    for (std::size_t p = 0; p < d_bank.size(); ++p)
        layer.neurons[p].drive = d_bank.dot_product(p, x) + d_bias[p];
    std::ranges::fill(latencies, no_answer);
    for (const spike& fired : simulated.run(layer, {d_bank.size(), d_config.max_ticks}))
        latencies[fired.neuron] = static_cast<std::int32_t>(fired.tick);
}

report lif_circuit::run(items inputs, std::span<std::int32_t> latencies, simulator* simulated)
{
    const std::size_t features = d_bank.features(), size = d_bank.size();
    require_room(latencies.size(), inputs.rows(features) * size);
    const auto row_of = [&](std::size_t row) { return latencies.subspan(row * size, size); };
    report spent;
    const auto use = [&](items valid, std::size_t first_row) {
        if (!simulated)
            spent +=
                solve(valid, latencies.subspan(first_row * size, valid.size / features * size));
        for (std::size_t i = 0; simulated && i < valid.size / features; ++i)
            simulate(*simulated, valid.row(i, features), row_of(first_row + i));
    };
    const auto skip = [&](std::size_t row) { std::ranges::fill(row_of(row), no_answer); };
    spent.invalid = for_each_valid_run(inputs, features, d_config.policy, use, skip);
    return simulated ? simulated->spent(spent.invalid) : spent;
}

} // namespace gr::neurojscc::algorithms

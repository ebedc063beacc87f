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

void lif_circuit::simulate(simulator& simulated,
                           items input,
                           std::span<std::int32_t> latencies) const
{
    const auto x = as_doubles(input);
    auto& layer = simulated.load(
        "neurons", d_bank.size(),
        {.threshold = d_config.threshold, .drive = 0, .retention = 1 - d_config.leak});
    for (std::size_t p = 0; p < d_bank.size(); ++p) {
        for (std::size_t f = 0; f < x.size(); ++f)
            layer.neurons[p].drive += d_bank.weight(p, f) * x[f];
        layer.neurons[p].drive += d_bias[p];
    }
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
            d_bank.dot_products(valid, [&](std::size_t input, std::size_t first, auto sums) {
                fire(sums, &d_bias[first], &row_of(first_row + input)[first]);
                if (first + sums.size() == size)
                    spent += lif_cost(row_of(first_row + input), d_config.max_ticks);
            });
        for (std::size_t i = 0; simulated && i < valid.size / features; ++i)
            simulate(*simulated, valid.row(i, features), row_of(first_row + i));
    };
    const auto skip = [&](std::size_t row) { std::ranges::fill(row_of(row), no_answer); };
    spent.invalid = for_each_valid_run(inputs, features, d_config.policy, use, skip);
    return simulated ? simulated->spent(spent.invalid) : spent;
}

} // namespace gr::neurojscc::algorithms

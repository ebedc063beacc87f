// SPDX-License-Identifier: GPL-3.0-or-later
#include "template_layer.h"

#include <gnuradio/neurojscc/algorithms/lif.h>
#include <gnuradio/neurojscc/core/error.h>

#include <cmath>

namespace gr::neurojscc::algorithms {
namespace {

// A current this near a needed one, relatively, might fire a tick sooner or later through rounding.
// The rounding of most_ticks steps is thirty times smaller.
constexpr double doubt = 1e-9;

constexpr std::int64_t buckets = 2048;

// Positive doubles are in the same order as their bits.
std::int64_t bits_of(double value) { return std::bit_cast<std::int64_t>(value); }

// std::max may become a branch, which currents of both signs would make a coin toss.
std::int64_t at_least_zero(std::int64_t value) { return value & ~(value >> 63); }

} // namespace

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

    // By tick t, a current of 1 has built up `gain`, and potentials are linear in the current.
    d_needed.assign(settings.max_ticks + 2, -std::numeric_limits<double>::infinity());
    d_needed[0] = std::numeric_limits<double>::infinity();
    double gain = 0;
    for (std::size_t tick = 1; tick <= settings.max_ticks; ++tick) {
        gain = (1 - settings.leak) * gain + 1;
        d_needed[tick] = settings.threshold / gain;
    }
    fill_buckets();
}

// The first bucket ends at the least current that fires, and the last begins above the threshold.
void lif_circuit::fill_buckets()
{
    const std::int64_t least = bits_of(d_needed[d_config.max_ticks]);
    const auto span = static_cast<std::uint64_t>(bits_of(d_needed[1]) - least);
    d_bucket_shift = static_cast<int>(std::bit_width(span / (buckets - 2)));
    d_bucket_origin = least - (std::int64_t{1} << d_bucket_shift);
    auto silent = static_cast<std::uint32_t>(d_config.max_ticks);
    for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
        while (bits_of(d_needed[silent]) < least + (bucket << d_bucket_shift))
            --silent;
        d_surely_silent.push_back(silent);
    }
}

// The last tick whose needed current this one falls short of.
inline std::size_t lif_circuit::silent_ticks(double current) const
{
    const std::int64_t above = at_least_zero(at_least_zero(bits_of(current)) - d_bucket_origin);
    std::size_t silent = d_surely_silent[std::min(above >> d_bucket_shift, buckets - 1)];
    silent += current < d_needed[silent + 1];
    if (current < d_needed[silent + 1]) [[unlikely]]
        silent = std::ranges::lower_bound(d_needed, current, std::greater{}) - d_needed.begin() - 1;
    return silent;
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
    for (std::size_t i = 0; i < sums.size(); ++i) {
        const double current = sums[i] + bias[i];
        const std::size_t silent = silent_ticks(current);
        // Without a branch: no_answer has all bits set.
        latencies[i] = static_cast<std::int32_t>(silent + 1) |
                       -static_cast<std::int32_t>(silent == d_config.max_ticks);
        if (current >= d_needed[silent] * (1 - doubt) ||
            current <= d_needed[silent + 1] * (1 + doubt)) [[unlikely]]
            latencies[i] = replay(current);
    }
}

// The module stops when all its neurons have fired.
report lif_circuit::cost(std::span<const std::int32_t> latencies) const
{
    const auto silent = static_cast<std::size_t>(std::ranges::count(latencies, no_answer));
    return {latencies.size(), silent ? d_config.max_ticks : std::ranges::max(latencies),
            latencies.size() - silent};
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
                    spent += cost(row_of(first_row + input));
            });
        for (std::size_t i = 0; simulated && i < valid.size / features; ++i)
            simulate(*simulated, valid.row(i, features), row_of(first_row + i));
    };
    const auto skip = [&](std::size_t row) { std::ranges::fill(row_of(row), no_answer); };
    spent.invalid = for_each_valid_run(inputs, features, d_config.policy, use, skip);
    return simulated ? simulated->spent(spent.invalid) : spent;
}

} // namespace gr::neurojscc::algorithms

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/learn/online.h>

#include "learn/weight_updates.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::neurojscc::learn {
namespace {

// Refuses what the rule cannot teach, before anything is allocated.
void check_network(const snn::network& net, const online_settings& settings, std::size_t steps)
{
    require(steps <= online_rule::most_steps,
            "the online rule takes examples of at most {} steps, not {}", online_rule::most_steps,
            steps);
    const std::size_t memories =
        settings.baseline == baseline::weight ? parameter_row::memories(settings.kappa2) : 0;
    std::size_t values = 0;
    for (const auto& group : net.populations) {
        const auto is_shared = [](const auto& link) { return link.window.has_value(); };
        require(group.kind == snn::activation::spiking &&
                    std::ranges::none_of(group.projections, is_shared),
                "the online rule needs spiking neurons and dense projections, unlike '{}'",
                group.name);
        const std::size_t rows = synaptic_traces::rows_of(group), width = snn::padded(group.size());
        values += (rows + steps + 5 * width) * snn::padded(steps) + memories * rows * width;
    }
    require(values * sizeof(float) <= online_rule::most_bytes,
            "the online rule would need {} GiB for this network, over the limit of {}",
            values * sizeof(float) >> 30, online_rule::most_bytes >> 30);
}

} // namespace

class online_rule::population_rule
{
public:
    population_rule(snn::population& group,
                    const online_settings& settings,
                    double rate,
                    bool taught,
                    std::size_t steps)
        : d_group(group), d_settings(settings), d_rate(rate), d_taught(taught),
          d_stride(snn::padded(group.size())), d_traces(group, steps, settings.centre),
          d_weights(settings.baseline == baseline::weight && !taught
                        ? updates_by_weight(group, d_traces, settings.kappa2)
                        : updates_by_neuron(group, d_traces, steps)),
          d_errors(steps * d_stride), d_echoes(steps * d_stride), d_scratch(steps * d_stride),
          d_unused(d_stride), d_firing(d_stride),
          d_bias_memory(parameter_row::memories(settings.kappa2) * d_stride),
          d_feedback_memory(d_bias_memory), d_ones(steps, 1.0f), d_minus_ones(steps, -1.0f)
    {
    }

    void begin(double pace)
    {
        d_traces.begin();
        for (auto* values : {&d_errors, &d_echoes, &d_firing})
            std::ranges::fill(*values, 0.0f);
        // The first example only shows how strong the traces are.
        d_pace = d_settings.normalise && !d_traces.has_averages() ? 0 : pace;
    }

    synaptic_traces& traces() { return d_traces; }

    void adjust(std::size_t step, std::span<const std::uint32_t> fired, std::span<float> potentials)
    {
        const std::size_t taps = std::min(d_group.feedback_filter.size(), d_ones.size() - step);
        for (std::size_t lag = 0; lag < taps; ++lag)
            for (const auto neuron : fired)
                d_echoes[(step + lag) * d_stride + neuron] += d_group.feedback_filter[lag];
        std::fill_n(d_scratch.begin(), d_stride, 0.0f);
        for (std::size_t i = 0; i < d_group.feedback.size(); ++i)
            d_scratch[i] = d_group.feedback[i] * d_echoes[step * d_stride + i];
        d_traces.complete(step);
        d_weights->adjust(step, d_scratch.data(), potentials);
    }

    // The gradient of the spikes' log probability by the potentials.
    void score(std::size_t step, std::span<const float> probabilities, snn::activity fired)
    {
        if (d_taught)
            return;
        std::ranges::transform(probabilities, errors(step), std::negate());
        for (const auto neuron : fired.indices)
            errors(step)[neuron] += 1;
    }

    void count_firing(std::span<const float> probabilities)
    {
        std::ranges::transform(probabilities, d_firing, d_firing.begin(), std::plus());
    }

    float* errors(std::size_t step) { return &d_errors[step * d_stride]; }

    void learn(std::size_t first, std::span<const float> signals)
    {
        // A taught neuron climbs its eligibility, as a hidden one would for a signal of -1.
        const lesson steps{first == 0,
                           d_taught ? std::span(d_minus_ones).first(signals.size()) : signals,
                           errors(first)};
        const double power = d_settings.normalise ? 1 + d_traces.power() : 1;
        d_weights->learn(constants(1 / power), first, steps);

        const auto slow = constants(d_settings.bias_share);
        update_row(slow, steps,
                   {d_group.bias, d_bias_memory.data(), d_ones.data(), 0, d_unused.data()});
        if (d_group.feedback.empty())
            return;
        for (std::size_t i = 0; i < signals.size() * d_stride; ++i)
            d_scratch[i] = steps.errors[i] * d_echoes[first * d_stride + i];
        update_row(slow, {steps.starts_example, steps.signals, d_scratch.data()},
                   {d_group.feedback, d_feedback_memory.data(), d_ones.data(), 0, d_unused.data()});
    }

    void finish(std::size_t steps, bool is_hidden)
    {
        d_weights->finish();
        d_traces.finish(steps);
        const double wanted = d_settings.target_firing * static_cast<double>(steps);
        for (std::size_t i = 0; is_hidden && i < d_group.size(); ++i)
            d_group.bias[i] +=
                static_cast<float>(d_settings.regularisation * d_pace * (1 - d_firing[i] / wanted));
        require(std::isfinite(std::reduce(d_group.bias.begin(), d_group.bias.end())),
                "the online rule diverged in '{}'; lower the learning rate", d_group.name);
    }

    void collect_state(std::vector<std::span<float>>& all)
    {
        all.insert(all.end(), {d_bias_memory, d_feedback_memory});
        for (const auto& part : {d_traces.state(), d_weights->state()})
            all.insert(all.end(), part.begin(), part.end());
    }

private:
    rule_constants constants(double share) const
    {
        return {static_cast<float>(d_rate * d_pace * share), static_cast<float>(d_settings.kappa),
                static_cast<float>(d_taught ? 0 : d_settings.kappa2),
                static_cast<float>(d_settings.alpha),
                !d_taught && d_settings.baseline != baseline::none};
    }

    snn::population& d_group;
    const online_settings& d_settings;
    double d_rate, d_pace = 0;
    bool d_taught;
    std::size_t d_stride;
    synaptic_traces d_traces;
    std::unique_ptr<weight_updates> d_weights;
    aligned_vector<float> d_errors, d_echoes, d_scratch; // [step, neuron]
    aligned_vector<float> d_unused, d_firing, d_bias_memory, d_feedback_memory;
    std::vector<float> d_ones, d_minus_ones;
};

online_rule::online_rule(snn::network& net,
                         const online_settings& settings,
                         role part,
                         std::size_t steps)
    : d_network(net), d_settings(settings), d_role(part), d_steps(steps),
      d_plan(net, snn::precision::f32),
      d_runner(d_plan, {.adjust = std::bind_front(&online_rule::adjust, this)}),
      d_earlier(net.populations.size() + 1)
{
    settings.validate();
    if (part == role::frozen)
        return;
    check_network(net, settings, steps);
    for (auto& group : net.populations) {
        const bool is_output = &group == &net.populations.back();
        const double rate = part == role::encoder ? settings.encoder_rate
                            : is_output           ? settings.output_rate
                                                  : settings.hidden_rate;
        d_rules.push_back(std::make_unique<population_rule>(
            group, d_settings, rate, is_output && part == role::decoder, steps));
    }
}

online_rule::~online_rule() = default;

void online_rule::begin(random_key key, double pace)
{
    require_between("the pace of learning", pace, 0, 1e3);
    finish();
    d_runner.reset(key);
    for (auto& rule : d_rules)
        rule->begin(pace);
}

void online_rule::step(std::span<const std::uint8_t> input)
{
    require(d_taken < d_steps, "an example has at most {} steps", d_steps);
    for (int source = snn::projection::input; source < std::ssize(d_rules); ++source) {
        const auto fired = d_runner.active(source).indices;
        d_earlier[source + 1].assign(fired.begin(), fired.end());
    }
    d_runner.step(input);
    for (int index = 0; index < std::ssize(d_rules); ++index) {
        d_rules[index]->score(d_taken, d_runner.probabilities(index), d_runner.active(index));
        d_rules[index]->count_firing(d_runner.probabilities(index));
    }
    ++d_taken;
}

void online_rule::adjust(std::size_t population, std::span<float> potentials)
{
    if (d_rules.empty())
        return;
    const auto& links = d_network.populations[population].projections;
    for (std::size_t i = 0; i < links.size(); ++i)
        d_rules[population]->traces().add_spikes(i,
                                                 links[i].delay
                                                     ? d_earlier[links[i].source + 1]
                                                     : d_runner.active(links[i].source).indices,
                                                 d_taken);
    d_rules[population]->adjust(d_taken, d_earlier[population + 1], potentials);
}

void online_rule::teach(std::size_t at_step, std::span<const float> errors)
{
    require(at_step < d_taken && errors.size() == d_network.outputs(),
            "errors are for the {} outputs of a step already taken", d_network.outputs());
    if (!d_rules.empty())
        std::ranges::copy(errors, d_rules.back()->errors(at_step));
}

void online_rule::clamp(std::size_t population, std::span<const std::uint8_t> spikes)
{
    require(d_taken > 0, "there are no spikes to replace yet");
    d_runner.clamp(population, spikes);
    if (!d_rules.empty())
        d_rules[population]->score(d_taken - 1, d_runner.probabilities(population),
                                   d_runner.active(static_cast<int>(population)));
}

void online_rule::learn(std::span<const float> losses)
{
    const std::size_t first = d_signals.size();
    require(first + losses.size() <= d_taken, "{} losses are too many for {} steps",
            first + losses.size(), d_taken);
    for (const float loss : losses)
        require_between("a loss", loss, -1e9, 1e9);
    // (11), started from the first loss, since a start from zero would look like a reward.
    for (const float loss : losses)
        d_signals.push_back(d_signals.empty() ? loss
                                              : std::lerp(loss, d_signals.back(),
                                                          static_cast<float>(d_settings.kappa)));
    for (std::size_t index = 0; !losses.empty() && index < d_rules.size(); ++index)
        d_rules[index]->learn(first, std::span(d_signals).subspan(first));
}

void online_rule::finish()
{
    const std::size_t steps = std::exchange(d_taken, 0);
    d_signals.clear();
    for (std::size_t index = 0; steps > 0 && index < d_rules.size(); ++index)
        d_rules[index]->finish(steps, d_role == role::encoder || index + 1 < d_rules.size());
}

std::vector<std::span<float>> online_rule::state()
{
    std::vector<std::span<float>> all;
    for (const auto& tensor : d_network.tensors())
        all.push_back(tensor.values);
    for (auto& rule : d_rules)
        rule->collect_state(all);
    return all;
}

} // namespace gr::neurojscc::learn

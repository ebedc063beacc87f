// SPDX-License-Identifier: GPL-3.0-or-later
#include "learn/weight_updates.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gr::neurojscc::learn {
namespace {

class by_weight : public weight_updates
{
public:
    by_weight(snn::population& group, const synaptic_traces& traces, double kappa2)
        : d_group(group), d_traces(traces), d_moved(snn::padded(group.size())),
          d_row_memory(parameter_row::memories(kappa2) * d_moved.size()),
          d_memory(traces.rows() * d_row_memory)
    {
    }

    // The runner weighs a spike when it arrives, but Algorithm 1 weighs its whole trace anew.
    void adjust(std::size_t /*step*/, const float* echo, std::span<float> potentials) override
    {
        if (!d_changed)
            return;
        std::copy_n(echo, potentials.size(), potentials.begin());
        d_traces.weigh(potentials);
    }

    void learn(const rule_constants& rule, std::size_t first_step, const lesson& steps) override
    {
        for (std::size_t row = 0; row < d_traces.rows(); ++row)
            update_row(rule, steps,
                       {d_traces.weights(row), &d_memory[row * d_row_memory],
                        d_traces.trace(row) + first_step, d_traces.mean(row), d_moved.data()});
        for (std::size_t i = 0; i < d_group.size(); ++i)
            d_group.bias[i] -= std::exchange(d_moved[i], 0.0f);
        d_changed = true;
    }

    void finish() override { d_changed = false; }
    std::vector<std::span<float>> state() override { return {d_memory}; }

private:
    snn::population& d_group;
    const synaptic_traces& d_traces;
    aligned_vector<float> d_moved;
    std::size_t d_row_memory;
    aligned_vector<float> d_memory;
    bool d_changed = false;
};

// After this many steps a share has faded below what a float can add.
std::size_t lifetime(float memory)
{
    return memory > 0 ? static_cast<std::size_t>(std::log(1e-8f) / std::log(memory)) : 0;
}

// A neuron's eligibility, its update and the change in its weights are all weighted sums of the
// example's traces so far. So only each step's share in them is kept, and their effect on a
// potential follows from the dot products between the steps' traces.
class by_neuron : public weight_updates
{
public:
    by_neuron(snn::population& group, const synaptic_traces& traces, std::size_t steps)
        : d_group(group), d_traces(traces), d_steps(steps), d_stride(snn::padded(group.size())),
          d_overlaps(steps * steps), d_eligibility(steps * d_stride), d_update(steps * d_stride),
          d_change((steps + 1) * d_stride), d_length(d_stride), d_power(d_stride),
          d_weighted(d_stride), d_along(d_stride), d_advantages(d_stride)
    {
    }

    void adjust(std::size_t step, const float* /*echo*/, std::span<float> potentials) override
    {
        d_traces.overlaps({&d_overlaps[step * d_steps], step + 1});
        d_chosen.assign(&d_overlaps[step * d_steps], d_learnt);
        snn::add_rows(d_chosen.view(), d_change.data(), d_stride, potentials);
    }

    void learn(const rule_constants& rule, std::size_t /*first_step*/, const lesson& steps) override
    {
        for (std::size_t i = 0; i < steps.signals.size(); ++i, ++d_learnt) {
            const float* errors = steps.errors + i * d_stride;
            if (rule.has_baseline)
                subtract_baselines(rule, steps.signals[i], errors);
            else
                std::ranges::fill(d_advantages, steps.signals[i]);
            advance(rule, errors);
        }
    }

    void finish() override
    {
        // One more share, the sum of all, carries the traces' means.
        const std::span total(&d_change[d_learnt * d_stride], d_stride);
        std::ranges::fill(total, 0.0f);
        for (std::size_t step = 0; step < d_learnt; ++step)
            for (std::size_t i = 0; i < d_group.size(); ++i) {
                total[i] += d_change[step * d_stride + i];
                d_group.bias[i] -= d_change[step * d_stride + i] * d_traces.along_means(step);
            }
        for (std::size_t row = 0; row < d_traces.rows(); ++row) {
            d_chosen.assign(d_traces.trace(row), d_learnt);
            d_chosen.append(d_learnt, -d_traces.mean(row));
            snn::add_rows(d_chosen.view(), d_change.data(), d_stride, d_traces.weights(row));
        }
        std::ranges::fill(d_length, 0.0f);
        d_learnt = 0;
    }

    std::vector<std::span<float>> state() override { return {d_power, d_weighted}; }

private:
    // (13) and (14), with the squared length of a neuron's whole eligibility for e^2.
    void subtract_baselines(const rule_constants& rule, float signal, const float* errors)
    {
        const float* overlaps = &d_overlaps[d_learnt * d_steps];
        const std::size_t oldest = d_learnt - std::min(d_learnt, lifetime(rule.kappa));
        std::ranges::fill(d_along, 0.0f);
        d_chosen.assign(overlaps + oldest, d_learnt - oldest);
        snn::add_rows(d_chosen.view(), &d_eligibility[oldest * d_stride], d_stride, d_along);

        const float kappa = rule.kappa, alpha = rule.alpha, own = overlaps[d_learnt];
        for (std::size_t i = 0; i < d_stride; ++i) {
            const float fresh = (1 - kappa) * errors[i];
            const float length =
                std::max(1e-28f, kappa * kappa * d_length[i] +
                                     fresh * (2 * kappa * d_along[i] + fresh * own));
            d_length[i] = length;
            d_advantages[i] = signal - d_weighted[i] / (d_power[i] + 1e-36f);
            d_power[i] = alpha * d_power[i] + (1 - alpha) * length;
            d_weighted[i] = alpha * d_weighted[i] + (1 - alpha) * signal * length;
        }
    }

    void advance(const rule_constants& rule, const float* errors)
    {
        const std::size_t now = d_learnt * d_stride;
        std::copy_n(errors, d_stride, &d_eligibility[now]);
        std::fill_n(&d_update[now], d_stride, 0.0f);
        std::fill_n(&d_change[now], d_stride, 0.0f);
        const std::size_t eligible = lifetime(rule.kappa);
        const std::size_t ages = std::min(d_learnt, eligible + lifetime(rule.kappa2));
        for (std::size_t age = 0; age <= ages; ++age) {
            const std::size_t at = now - age * d_stride;
            const float decay = age == 0 ? 1 - rule.kappa : age <= eligible ? rule.kappa : 0;
            advance_shares(rule, decay, d_advantages,
                           {&d_eligibility[at], &d_update[at], &d_change[at]});
        }
    }

    snn::population& d_group;
    const synaptic_traces& d_traces;
    std::size_t d_steps, d_stride;
    std::size_t d_learnt = 0;
    aligned_vector<float> d_overlaps;                        // [step, earlier step]
    aligned_vector<float> d_eligibility, d_update, d_change; // [step, neuron]
    aligned_vector<float> d_length, d_power, d_weighted, d_along, d_advantages;
    sparse_values d_chosen;
};

} // namespace

std::unique_ptr<weight_updates>
updates_by_weight(snn::population& group, const synaptic_traces& traces, double kappa2)
{
    return std::make_unique<by_weight>(group, traces, kappa2);
}

std::unique_ptr<weight_updates>
updates_by_neuron(snn::population& group, const synaptic_traces& traces, std::size_t steps)
{
    return std::make_unique<by_neuron>(group, traces, steps);
}

} // namespace gr::neurojscc::learn

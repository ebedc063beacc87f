// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/snn/runner.h>

#include <memory>

// The paper's Algorithm 1; docs/online-learning.md has the equations.
namespace gr::neurojscc::learn {

// What is subtracted from the learning signal to lower the variance.
enum class baseline { none, neuron, weight };

struct online_settings {
    // Learning rates.
    double encoder_rate = 2;
    double hidden_rate = 0.01; // the decoder's hidden neurons
    double output_rate = 0.002;
    double bias_share = 0.03; // of a neuron's rate, for its bias and feedback weight

    double kappa = 0.7;  // memory of the eligibility traces and the learning signal
    double kappa2 = 0;   // of the updates
    double alpha = 0.98; // of the baseline's averages
    learn::baseline baseline = baseline::neuron;

    bool every_step = true;      // else an example's updates are applied when it ends
    bool teacher_forcing = true; // later steps see the wanted outputs, not those drawn
    bool centre = true;          // synaptic traces on their running mean
    bool normalise = true;       // a neuron's rate by the running power of its traces
    // After each example, this times the relative shortfall in firing is added to a hidden bias.
    double regularisation = 0.02;
    double target_firing = 0.15;

    void validate() const;
    // Changes the settings that a JSON object names, and validates.
    void update(const nlohmann::json& changes);
};

void to_json(nlohmann::json& out, const online_settings& settings);

// Runs one network and teaches it from a loss for each step.
//
// For each example: begin(); then step() and, for taught outputs, teach(); finish(). Losses go to
// learn() in order, as early or as late as they are known. The weights act as updated from the next
// step() on, and the network itself holds them after finish().
class online_rule
{
public:
    static constexpr std::size_t most_steps = 2048;
    static constexpr std::size_t most_bytes = std::size_t{8} << 30;

    enum class role {
        frozen,           // only runs
        encoder,          // every neuron learns from the loss alone
        decoder,          // the outputs are told their gradient
        rewarded_decoder, // they learn from the loss alone, too
    };

    // The network must outlive the rule. An example has at most `steps` steps.
    online_rule(snn::network& net, const online_settings& settings, role part, std::size_t steps);
    online_rule(const online_rule&) = delete;
    online_rule& operator=(const online_rule&) = delete;
    ~online_rule();

    // `pace` multiplies the learning rates.
    void begin(random_key key, double pace = 1);
    void step(std::span<const std::uint8_t> input);
    // The output neurons' `errors` at a step: minus the loss's gradient by their potentials.
    void teach(std::size_t at_step, std::span<const float> errors);
    // Replaces a population's latest spikes, as the rule and the later steps will see them.
    void clamp(std::size_t population, std::span<const std::uint8_t> spikes);
    // The losses of the next steps not yet learnt from.
    void learn(std::span<const float> losses);
    // Steps whose loss never came teach nothing.
    void finish();

    const snn::runner& neurons() const { return d_runner; }
    std::size_t steps_taken() const { return d_taken; }
    // Every number that outlasts an example.
    std::vector<std::span<float>> state();

private:
    class population_rule;

    void adjust(std::size_t population, std::span<float> potentials);

    snn::network& d_network;
    online_settings d_settings;
    role d_role;
    std::size_t d_steps;
    snn::plan d_plan;
    snn::runner d_runner;
    std::vector<std::unique_ptr<population_rule>> d_rules; // none if frozen
    std::vector<std::vector<std::uint32_t>> d_earlier;     // the last step's spikes, by source + 1
    std::vector<float> d_signals;                          // smoothed losses
    std::size_t d_taken = 0;
};

} // namespace gr::neurojscc::learn

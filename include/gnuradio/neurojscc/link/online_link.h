// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/learn/online.h>
#include <gnuradio/neurojscc/link/model.h>

#include <deque>

// The two ends of a link that learns by the online rule. All that passes from the receiver back to
// the sender is one loss for each step. train, the online blocks and Python all use these classes.
namespace gr::neurojscc::link {

// The settings that a model was trained with, if any, changed by a JSON object.
learn::online_settings online_settings_of(const model& link, const std::string& changes);

enum class link_end { sender, receiver };

// Writes a model of which one end has learnt. If the file already holds a link of the same shape,
// the other end is kept from there, so two ends that learn apart can share a file.
void save_end(const model& learnt, link_end end, const std::filesystem::path& path);

// Which example it is, for the random draws, and how fast to learn from it.
struct online_example {
    std::uint64_t seed = 0, epoch = 0, index = 0;
    double pace = 1;
};

class online_sender
{
public:
    // Changes the model's encoders and its density. The model must outlive the sender.
    online_sender(model& link, const learn::online_settings& settings, bool frozen = false);

    void begin(const online_example& example);
    // One step. Returns the lanes that spike, whichever transmitter sends in them.
    std::span<const std::uint8_t> send(std::span<const std::uint8_t> input);
    // The same step, for each transmitter.
    std::span<const std::span<const std::uint8_t>> signals() const { return d_signals; }
    // The losses of the next steps not yet learnt from.
    void learn(std::span<const float> losses);
    // Returns the example's pulses.
    std::size_t finish();

    // Pulses a slot, as a running mean.
    double density() const { return d_density; }
    std::vector<std::span<float>> state();

private:
    model& d_model;
    std::deque<learn::online_rule> d_rules;
    std::vector<std::uint8_t> d_seen, d_sent, d_merged;
    std::vector<std::span<const std::uint8_t>> d_signals;
    std::size_t d_pulses = 0, d_steps = 0;
    float d_density;
};

class online_receiver
{
public:
    // Changes the model's decoder. If `rewarded`, its outputs learn from the loss alone.
    online_receiver(model& link, const learn::online_settings& settings, bool rewarded = false);

    void begin(const online_example& example);
    // One step. Returns the output spikes as they were drawn.
    std::span<const std::uint8_t> receive(std::span<const std::uint8_t> detected);
    // Learns from the paper's loss for that step, in which the label's neuron alone should have
    // fired, and returns it.
    float judge(int label);
    void finish();

    // For another loss.
    learn::online_rule& rule() { return d_rule; }

private:
    const model& d_model;
    learn::online_settings d_settings;
    std::size_t d_output; // the population
    learn::online_rule d_rule;
    std::vector<std::uint8_t> d_heard, d_spikes, d_wanted;
    std::vector<float> d_errors, d_unlearnt;
};

} // namespace gr::neurojscc::link

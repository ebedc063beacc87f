// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gr::neurojscc::link {

// Turns firing rates, which lie between 0 and 1, into the logits of a softmax. Training fits the
// networks to this scale, which is what makes a confidence roughly a probability.
constexpr double logit_scale = 7;

// Decides an example's class from the output spikes so far: the most spikes win. Ties go to the
// earliest first spike, then to the lowest class.
class rate_decoder
{
public:
    explicit rate_decoder(std::size_t classes) : d_counts(classes), d_first_spike(classes)
    {
        reset();
    }

    void reset();
    // The next steps, [steps, classes].
    void add(std::span<const std::uint8_t> spikes);

    int leader() const { return d_leader; }
    // From 1 / classes to 1, for an example that will be `length` steps long.
    double confidence(std::uint64_t length) const;
    std::uint64_t steps() const { return d_steps; }
    // After this many steps the leader no longer changed.
    std::uint64_t settled() const { return d_settled; }
    const std::vector<std::uint64_t>& counts() const { return d_counts; }
    // The leader after each step, for up to `longest_history` steps.
    const std::vector<int>& leaders() const { return d_leaders; }

    static constexpr std::size_t longest_history = 1 << 16;

private:
    std::vector<std::uint64_t> d_counts, d_first_spike;
    std::vector<int> d_leaders;
    int d_leader = 0;
    std::uint64_t d_steps = 0, d_settled = 0;
};

// Decisions counted against the truth.
class scoreboard
{
public:
    // `leaders` is the class in the lead after each step, and its last entry the decision. A truth
    // below zero, for an example with no label, is not scored.
    void add(int truth, std::span<const int> leaders);
    // An example that was sent and never decided: an error.
    void add_lost() { ++d_scored; }

    std::uint64_t scored() const { return d_scored; }
    std::uint64_t correct() const { return d_correct; }
    double accuracy() const;
    // A decision made early stands for the later steps.
    std::vector<double> accuracy_by_step() const;
    // The mean number of steps after which the leader no longer changed.
    double steps_to_decision() const;
    // [truth][decision].
    std::vector<std::vector<std::uint64_t>> confusion(std::size_t classes) const;

private:
    std::uint64_t d_scored = 0, d_correct = 0, d_decided = 0, d_settled = 0;
    std::vector<std::int64_t> d_gained; // right answers gained at each step
    std::vector<std::vector<std::uint64_t>> d_confusion;
};

struct interval {
    double low, high;
};
// Wilson's 95% interval of an accuracy measured on `examples` independent examples.
interval confidence_interval(double accuracy, std::uint64_t examples);

} // namespace gr::neurojscc::link

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/link/decision.h>

#include <algorithm>
#include <cmath>

namespace gr::neurojscc::link {
namespace {
double share(double part, std::uint64_t whole)
{
    return whole ? part / static_cast<double>(whole) : 0;
}
} // namespace

void rate_decoder::reset()
{
    std::ranges::fill(d_counts, 0);
    std::ranges::fill(d_first_spike, UINT64_MAX);
    d_leaders.clear();
    d_leader = 0;
    d_steps = d_settled = 0;
}

void rate_decoder::add(std::span<const std::uint8_t> spikes)
{
    const std::size_t classes = d_counts.size();
    for (; spikes.size() >= classes; spikes = spikes.subspan(classes)) {
        std::size_t best = 0;
        for (std::size_t k = 0; k < classes; ++k) {
            if (spikes[k] && d_counts[k]++ == 0)
                d_first_spike[k] = d_steps;
            if (d_counts[k] > d_counts[best] ||
                (d_counts[k] == d_counts[best] && d_first_spike[k] < d_first_spike[best]))
                best = k;
        }
        if (++d_steps == 1 || static_cast<int>(best) != d_leader)
            d_settled = d_steps;
        d_leader = static_cast<int>(best);
        if (d_leaders.size() < longest_history)
            d_leaders.push_back(d_leader);
        else
            d_leaders.back() = d_leader;
    }
}

double rate_decoder::confidence(std::uint64_t length) const
{
    double odds = 0;
    for (const auto count : d_counts)
        odds += std::exp(-logit_scale * share(static_cast<double>(d_counts[d_leader] - count),
                                              std::max(length, d_steps)));
    return 1 / odds;
}

void scoreboard::add(int truth, std::span<const int> leaders)
{
    if (leaders.empty())
        return;
    const int decision = leaders.back();
    ++d_decided;
    d_settled +=
        leaders.rend() -
        std::find_if(leaders.rbegin(), leaders.rend(), [&](int k) { return k != decision; }) + 1;
    if (truth < 0)
        return;
    ++d_scored;
    d_correct += decision == truth;
    d_gained.resize(std::max(d_gained.size(), leaders.size()));
    for (std::size_t t = 0; t < leaders.size(); ++t)
        d_gained[t] += (leaders[t] == truth) - (t > 0 && leaders[t - 1] == truth);
    if (decision < 0) // the receiver declined to answer
        return;
    d_confusion.resize(std::max<std::size_t>(d_confusion.size(), truth + 1));
    d_confusion[truth].resize(std::max<std::size_t>(d_confusion[truth].size(), decision + 1));
    ++d_confusion[truth][decision];
}

double scoreboard::accuracy() const { return share(static_cast<double>(d_correct), d_scored); }

std::vector<double> scoreboard::accuracy_by_step() const
{
    std::vector<double> accuracies(d_gained.size());
    std::int64_t right = 0;
    for (std::size_t t = 0; t < d_gained.size(); ++t)
        accuracies[t] = share(static_cast<double>(right += d_gained[t]), d_scored);
    return accuracies;
}

double scoreboard::steps_to_decision() const
{
    return share(static_cast<double>(d_settled), d_decided);
}

std::vector<std::vector<std::uint64_t>> scoreboard::confusion(std::size_t classes) const
{
    auto square = d_confusion;
    square.resize(classes);
    for (auto& row : square)
        row.resize(classes);
    return square;
}

interval confidence_interval(double accuracy, std::uint64_t examples)
{
    if (examples == 0)
        return {0, 1};
    constexpr double z = 1.959964;
    const auto n = static_cast<double>(examples);
    const double centre = accuracy + z * z / (2 * n);
    const double half = z * std::sqrt(accuracy * (1 - accuracy) / n + z * z / (4 * n * n));
    return {std::max(0.0, (centre - half) / (1 + z * z / n)),
            std::min(1.0, (centre + half) / (1 + z * z / n))};
}

} // namespace gr::neurojscc::link

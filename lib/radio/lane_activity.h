// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/radio/channel_spec.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace gr::neurojscc::radio {

// Learns how often each lane carries a pulse. The mean of a lane's slots is just that, whatever
// the noise. Encoders tend to favour a few lanes, and knowing which makes spikes easier to tell.
class lane_activity
{
public:
    lane_activity(std::size_t lanes, double density)
        : d_least(static_cast<float>(density / 8) + 1e-6f),
          d_sums(lanes, static_cast<float>(density) * d_steps), d_log_odds(lanes)
    {
        update();
    }

    // A step's slots, with a pulse at 1.
    void add(std::span<const sample> step)
    {
        constexpr float wildest = 4;
        for (std::size_t lane = 0; lane < step.size(); ++lane)
            d_sums[lane] += std::min(std::max(step[lane].real(), -wildest), wildest);
        if (++d_steps % update_steps == 0)
            update();
    }

    std::span<const float> log_odds() const { return d_log_odds; }

private:
    static constexpr int update_steps = 64, memory_steps = 4096;

    void update()
    {
        if (d_steps == memory_steps) {
            d_steps /= 2;
            for (auto& sum : d_sums)
                sum /= 2;
        }
        std::ranges::transform(d_sums, d_log_odds.begin(), [&](float sum) {
            const float rate = std::clamp(sum / static_cast<float>(d_steps), d_least, 0.9f);
            return std::log(rate / (1 - rate));
        });
    }

    int d_steps = 2 * update_steps; // at first, the weight of the model's density
    float d_least;
    std::vector<float> d_sums;
    std::vector<float> d_log_odds;
};

} // namespace gr::neurojscc::radio

// SPDX-License-Identifier: GPL-3.0-or-later
#include "link/online_learner.h"

#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/link/coder.h>
#include <gnuradio/neurojscc/link/decision.h>
#include <gnuradio/neurojscc/link/online_link.h>

#include <algorithm>

namespace gr::neurojscc::link {
namespace {

class online_learner : public learner
{
public:
    online_learner(model start, const recipe& chosen)
        : d_model(std::move(start)), d_recipe(chosen),
          d_sender(d_model, chosen.online, chosen.freeze_encoder),
          d_receiver(d_model, chosen.online), d_channel(chosen.channel_config(d_model)),
          d_detected(d_model.lanes())
    {
    }

    batch_outcome learn(const batch& examples, thread_pool& /*pool*/) override
    {
        const auto count = static_cast<double>(examples.labels.size());
        const double pace = d_recipe.learning_rate * std::min(1.0, 2 * (1 - examples.progress));
        batch_outcome mean;
        for (std::size_t i = 0; i < examples.labels.size(); ++i) {
            const auto [loss, right, pulses] = learn_example(
                {d_recipe.seed, examples.epoch(), i, pace}, examples.inputs[i], examples.labels[i]);
            mean = {mean.loss + loss / count, mean.accuracy + right / count,
                    mean.pulses + pulses / count};
        }
        return mean;
    }

    std::vector<std::span<float>> state() override
    {
        auto all = d_sender.state();
        std::ranges::copy(d_receiver.rule().state(), std::back_inserter(all));
        return all;
    }

    const model& current() const override { return d_model; }

private:
    // From the density so far: that of this example would give its class away.
    double sigma_for(const online_example& example) const
    {
        const double busy = static_cast<double>(d_model.lanes()) / d_recipe.lanes;
        return noise_sigma(d_model.scheme == scheme::ideal ? 0 : d_sender.density() * busy,
                           d_recipe.snr_db_of(example.epoch, example.index));
    }

    batch_outcome
    learn_example(const online_example& example, std::span<const std::uint8_t> input, int label)
    {
        d_sender.begin(example);
        d_receiver.begin(example);
        d_channel.reset(example.seed, example.epoch, example.index, sigma_for(example));
        rate_decoder decision(d_model.classes.size());
        std::vector<float> losses;
        for (std::size_t t = 0; t < d_model.steps(); ++t) {
            d_sender.send(input.subspan(t * d_model.inputs()));
            d_channel.transmit(d_sender.signals(), d_detected);
            decision.add(d_receiver.receive(d_detected));
            losses.push_back(d_receiver.judge(label));
            if (d_recipe.online.every_step)
                d_sender.learn({&losses.back(), 1});
        }
        if (!d_recipe.online.every_step)
            d_sender.learn(losses);
        d_receiver.finish();
        return {std::accumulate(losses.begin(), losses.end(), 0.0) / d_model.steps(),
                decision.leader() == label ? 1.0 : 0.0, static_cast<double>(d_sender.finish())};
    }

    model d_model;
    recipe d_recipe;
    online_sender d_sender;
    online_receiver d_receiver;
    radio::slot_channel d_channel;
    std::vector<std::uint8_t> d_detected;
};

} // namespace

std::unique_ptr<learner> make_online_learner(model start, const recipe& chosen)
{
    require(chosen.pulse_price + chosen.operation_price + chosen.lateness_price == 0,
            "prices need the gradient rule; the online rule has target_firing");
    return std::make_unique<online_learner>(std::move(start), chosen);
}

} // namespace gr::neurojscc::link

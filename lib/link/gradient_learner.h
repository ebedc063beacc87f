// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/learn/optimiser.h>
#include <gnuradio/neurojscc/learn/tape.h>
#include <gnuradio/neurojscc/link/learner.h>

namespace gr::neurojscc::link {

// Trains encoders and decoder together by backpropagation, through the channel. The noise follows
// the batch's own density, and so does the gradient: that is how an encoder learns to spend few
// pulses.
class gradient_learner : public learner
{
public:
    // If `relaxed`, probabilities take the place of all spikes, and the gradient is exact.
    gradient_learner(model start, recipe chosen, bool relaxed = false);

    batch_outcome learn(const batch& examples, thread_pool& pool) override;
    std::vector<std::span<float>> state() override { return d_optimiser.state(); }
    const model& current() const override { return d_model; }

    // Finds the batch's mean loss and its gradient, and changes nothing.
    batch_outcome differentiate(const batch& examples, thread_pool& pool);

    struct side {
        snn::network& net;
        snn::network* gradient; // null if frozen
        learn::tape tape;
    };
    // The decoder, then the encoders.
    std::vector<side>& sides() { return d_sides; }

private:
    // One example's passage.
    struct passage {
        radio::slot_channel channel;
        std::vector<std::vector<float>> sent; // by each transmitter, [steps, lanes]
        double pulses = 0, sigma = 0, loss = 0;
        double by_sigma = 0; // the loss's derivative
        bool right = false;
    };

    void add_side(snn::network& net, bool frozen, bool input_gradient);
    void send(const batch& examples, std::size_t example);
    double head_start_db(double progress) const;
    void receive(const batch& examples, std::size_t example, double density);
    void cross_back(std::size_t example);
    double
    charge(side& encoder, std::size_t example, double for_pulse, double operation_price) const;
    bool trains_encoders() const
    {
        return !d_model.transmitters.empty() && !d_recipe.freeze_encoder;
    }

    model d_model;
    recipe d_recipe;
    bool d_relaxed;
    learn::optimiser d_optimiser;
    std::vector<side> d_sides;
    std::vector<passage> d_passages;
};

} // namespace gr::neurojscc::link

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/thread_pool.h>
#include <gnuradio/neurojscc/link/recipe.h>

#include <memory>

namespace gr::neurojscc::link {

struct batch {
    std::vector<std::vector<std::uint8_t>> inputs; // each [steps, inputs], already augmented
    std::vector<int> labels;
    std::uint64_t update = 0; // counts from 0; with the seed, it fixes every draw
    double progress = 0;      // through the whole training, from 0 to 1
    std::uint64_t updates_in_all = 1;

    // For random draws. The epochs below this are evaluation's.
    std::uint64_t epoch() const { return (std::uint64_t{1} << 32) + update; }
};

struct batch_outcome {
    double loss = 0;     // of an example
    double accuracy = 0; // on these examples, as they were learnt
    double pulses = 0;   // an example
};

// A learning rule at work on one model.
class learner
{
public:
    virtual ~learner() = default;

    virtual batch_outcome learn(const batch& examples, thread_pool& pool) = 0;
    // Every number that learning changes, for a checkpoint to save and restore in place.
    virtual std::vector<std::span<float>> state() = 0;
    virtual const model& current() const = 0;
};

// The learner of a recipe's rule, for a model from create_model().
std::unique_ptr<learner> make_learner(model start, const recipe& chosen);

} // namespace gr::neurojscc::link

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/events/dataset.h>
#include <gnuradio/neurojscc/link/evaluate.h>
#include <gnuradio/neurojscc/link/learner.h>

namespace gr::neurojscc::link {

// Feeds a learner shuffled, augmented batches. Its whole state is the learner's and the number of
// updates made, so a resumed training ends with the same model as an unbroken one.
class trainer
{
public:
    // Holds back the recipe's validation examples.
    trainer(recipe chosen, const events::front_end& front, spike_set examples, std::size_t threads);

    // From a data set's training part and the user's options (docs/training.md). No classes
    // means all.
    static std::unique_ptr<trainer> for_dataset(const events::dataset& data,
                                                nlohmann::json options,
                                                events::front_end_options binning,
                                                std::vector<std::string> classes,
                                                std::size_t threads);

    // What was chosen, in a few lines.
    std::string summary() const;
    std::uint64_t updates_done() const { return d_update; }
    std::uint64_t updates_per_epoch() const { return divide_up(d_training.size(), d_recipe.batch); }
    std::uint64_t updates_in_all() const { return updates_per_epoch() * d_recipe.epochs; }

    // Learns one batch.
    batch_outcome advance();
    // On the examples held back, at the lowest SNR trained for. None if there are none.
    std::optional<evaluation> validate(std::size_t draws = 1);
    // The model as it stands, with its density measured.
    model result();

    void save_checkpoint(const std::filesystem::path& path);
    // Refuses a checkpoint of other data or settings.
    void resume(const std::filesystem::path& path);

private:
    std::shared_ptr<model> snapshot() const;

    recipe d_recipe;
    thread_pool d_pool;
    spike_set d_training, d_validation;
    std::uint64_t d_identity = 0; // a hash of the data and the settings
    std::unique_ptr<learner> d_learner;
    std::vector<std::uint32_t> d_order; // of the epoch `d_ordered_epoch`
    std::uint64_t d_ordered_epoch = UINT64_MAX;
    batch d_batch;
    std::uint64_t d_update = 0;
};

// Moves about `count` examples into a set of their own, at random, each class in proportion. Every
// class keeps at least one example.
spike_set split_off(spike_set& examples, std::size_t count, random_key key);

} // namespace gr::neurojscc::link

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/learn/augment.h>
#include <gnuradio/neurojscc/learn/online.h>
#include <gnuradio/neurojscc/link/model.h>

namespace gr::neurojscc::link {

// What to build and how to train it, with every choice made.
struct recipe {
    // The link.
    link::scheme scheme = scheme::jscc;
    std::string encoder, decoder; // descriptions of their graphs, as JSON
    std::size_t lanes = 0;
    // Of each transmitter's lanes, how many carry pulses. A lane that is seldom used adds noise at
    // the decoder and little else, so at low SNR most are better left idle.
    std::size_t busy_lanes = 0;
    std::vector<std::pair<double, double>> views{{0, 1}}; // each transmitter's share of the width
    bool shared_slots = false; // the transmitters' pulses add up, rather than each having its lanes
    radio::settings radio;
    std::size_t frames = 1; // of an example, in separate coding

    // The conditions.
    double lowest_snr_db = -8, highest_snr_db = -8;
    radio::channel_spec channel;

    // The training.
    std::string rule = "gradient";
    learn::online_settings online;
    std::size_t epochs = 0;
    std::size_t batch = 0;
    double learning_rate = 0;
    double weight_decay = 0;
    double firing = 0; // of hidden neurons, at the start
    double spread = 0; // of their potentials
    learn::augmentation augment;
    bool freeze_encoder = false;
    std::size_t validation = 0; // examples held back
    // Added to the loss for each pulse, each million operations, and a decision's lateness.
    double pulse_price = 0, operation_price = 0, lateness_price = 0;
    std::uint64_t seed = 0;

    // Fills in what the `given` options leave open (docs/training.md) to suit the input and the
    // number of examples, and refuses what cannot work.
    static recipe from_options(const nlohmann::json& given,
                               const events::front_end& front,
                               std::size_t classes,
                               std::size_t examples);

    // An example's energy over the noise at the lowest SNR, however many pulses it is spent on.
    double energy(std::size_t steps) const;
    // The SNR that an example is trained at, drawn from the range.
    double snr_db_of(std::uint64_t epoch, std::uint64_t example) const;
    // The channel that `link` is trained through. Idle lanes that it lacks still take their time.
    radio::slot_channel::config channel_config(const model& link) const;
    std::size_t lanes_each() const { return shared_slots ? lanes : lanes / views.size(); }
};

void to_json(nlohmann::json& out, const recipe& chosen);

// How a preset wants recordings binned, where the user does not say.
void apply_preset(const nlohmann::json& options, events::front_end_options& binning);

// An untrained link, with no data: its neurons start at the options' firing rate for random inputs
// of that rate. Without a `layout` it takes events from a sensor of 34 by 34 pixels.
model untrained_model(nlohmann::json options,
                      std::vector<std::string> classes,
                      std::optional<grid> layout,
                      std::size_t steps);

// The untrained link of a recipe, which may lack its idle lanes. Its neurons start as the recipe
// says for inputs like `samples`.
model create_model(const recipe& chosen,
                   const events::front_end& front,
                   std::vector<std::string> classes,
                   std::span<const spike_raster> samples);
// Gives such a link all its lanes.
model with_idle_lanes(model link, const recipe& chosen);

} // namespace gr::neurojscc::link

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_decimator.h>

#include <string>

namespace gr::neurojscc {

// Floats to spikes. An input item is one sample of each channel, and an output item is one step:
// [down and up, channels * (1 + bands), levels]. Level l spikes if the channel, or that frequency
// band of it, moved by at least 2^l thresholds in the step.
class delta_encoder : virtual public gr::sync_decimator
{
public:
    using sptr = std::shared_ptr<delta_encoder>;

    // A `model` that was trained on signals replaces the other parameters with its own. The stream
    // is then cut into examples of the model's length, each tagged and coded as in training.
    static sptr make(double threshold = 0.1,
                     int channels = 1,
                     int samples_per_step = 1,
                     int levels = 1,
                     int bands = 0,
                     const std::string& model = "");

    // For all channels.
    virtual void set_threshold(double threshold) = 0;
};

} // namespace gr::neurojscc

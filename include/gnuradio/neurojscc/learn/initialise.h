// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/random.h>
#include <gnuradio/neurojscc/snn/network.h>

namespace gr::neurojscc::learn {

// How a population behaves before training.
struct starting_point {
    double firing = 0.1; // mean probability of a spike
    double spread = 1;   // standard deviation of its potentials
};

// Draws random weights, then scales them and sets the biases so that each channel starts as asked
// on these example inputs, whatever their activity. The last population starts as `output`.
void initialise(snn::network& net,
                std::span<const spike_raster> inputs,
                starting_point hidden,
                starting_point output,
                random_key key);

// Moves only the biases, so that every spiking channel fires at this rate.
void set_firing(snn::network& net,
                std::span<const spike_raster> inputs,
                double firing,
                random_key key);

} // namespace gr::neurojscc::learn

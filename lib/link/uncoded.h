// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// At low SNR an uncoded link's decoder hears false pulses in nearly half of its slots. Without
// these two measures its training ends at chance, well short of what the signal allows.

#include <gnuradio/neurojscc/link/recipe.h>

namespace gr::neurojscc::link {

// The examples as they are detected at the recipe's lowest SNR, for a decoder to start from.
std::vector<spike_raster>
as_detected(std::span<const spike_raster> sent, const model& link, const recipe& chosen);

// Makes each neuron's dense weights from the input sum to zero, so that it is deaf to the rate of
// false pulses. In a gradient, that rate would drown the signal.
void centre_input_weights(snn::network& net);

} // namespace gr::neurojscc::link

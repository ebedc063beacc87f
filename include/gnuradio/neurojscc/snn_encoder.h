// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_block.h>

#include <string>

namespace gr::neurojscc {

// A model's spiking encoder: a byte for each input in, a byte for each lane out. An example_start
// tag resets the neurons, and its index picks the example's random draws.
class snn_encoder : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<snn_encoder>;

    // `model` is a path or "demo"; `precision` is "int8" or "f32". Of a model with several
    // transmitters, `transmitter` picks one, and -1 gives the pulses of all.
    static sptr make(const std::string& model = "demo",
                     std::uint64_t seed = 0,
                     const std::string& precision = "int8",
                     int transmitter = -1);

    virtual std::uint64_t steps() const = 0;
    virtual std::uint64_t spikes() const = 0; // put out so far
};

} // namespace gr::neurojscc

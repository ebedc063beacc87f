// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_block.h>

#include <string>

namespace gr::neurojscc {

// A model's spiking decoder: a byte for each lane in, a byte for each class out. An example_start
// tag resets the neurons, and its index picks the example's random draws.
class snn_decoder : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<snn_decoder>;

    // `model` is a path or "demo"; `precision` is "int8" or "f32".
    static sptr make(const std::string& model = "demo",
                     std::uint64_t seed = 0,
                     const std::string& precision = "int8");

    virtual std::uint64_t steps() const = 0;
    virtual std::uint64_t spikes() const = 0; // put out so far
};

} // namespace gr::neurojscc

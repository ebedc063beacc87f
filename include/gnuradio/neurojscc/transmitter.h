// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/ir_modulator.h>

#include <gnuradio/hier_block2.h>

#include <string>

namespace gr::neurojscc {

// A sensor's spikes to frames of samples: snn_encoder and ir_modulator, set up from a model.
class transmitter : virtual public gr::hier_block2
{
public:
    using sptr = std::shared_ptr<transmitter>;

    // `amplitude` and `bursts` are as for ir_modulator; the defaults suit a USRP.
    static sptr make(const std::string& model = "demo",
                     std::uint64_t seed = 0,
                     double amplitude = 0.7,
                     bool bursts = true);

    virtual void set_amplitude(double amplitude) = 0;
    virtual void set_first_sequence(std::uint64_t first_sequence) = 0;
    virtual modulator_status status() const = 0;
};

} // namespace gr::neurojscc

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>

#include <string>

namespace gr::neurojscc {

// What a blind receiver has seen since its flowgraph started.
struct sync_status {
    std::uint64_t found = 0;          // frames of this model
    std::uint64_t lost = 0;           // of those, cut short; and those missing between them
    std::uint64_t resynchronised = 0; // frames found after a loss
    std::uint64_t foreign = 0;        // frames of another model, which are not passed on
    std::uint64_t overflows = 0;      // rx_time tags after the first sample
    bool locked = false;              // within a frame
    double snr_db = 0;                // in the latest frame
    double gain = 0;
    double carrier_offset = 0; // cycles a sample
};

// Finds frames in received samples, tracks them, gathers their echoes, and hands on bare slots in
// which a pulse has unit energy and no phase. Each example gets an example_start tag, and
// ir_estimates tags follow the channel through it.
class ir_sync : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<ir_sync>;

    // `frame` is the transmitter's model, or its JSON frame format.
    static sptr make(const std::string& frame = "demo");

    virtual sync_status status() const = 0;
};

} // namespace gr::neurojscc

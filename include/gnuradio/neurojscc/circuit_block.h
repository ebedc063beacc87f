// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/algorithms/item_type.h>

#include <gnuradio/sync_block.h>

#include <cstdint>
#include <string>
#include <vector>

namespace gr::neurojscc {

// What the blocks of the spiking algorithms share: their cost since they were made.
class circuit_block : virtual public gr::sync_block
{
public:
    virtual std::uint64_t neurons() const = 0;
    virtual std::uint64_t ticks() const = 0;
    virtual std::uint64_t spikes() const = 0;
    // Input values that were NaN or out of range. The stream goes on, and the first draws a
    // warning.
    virtual std::uint64_t invalid() const = 0;
};

} // namespace gr::neurojscc

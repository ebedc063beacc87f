// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/random.h>
#include <gnuradio/neurojscc/core/spikes.h>

namespace gr::neurojscc::learn {

// The most that an example may be changed each time it is shown. Zero turns a change off.
struct augmentation {
    double shift = 0;    // share of the width and height
    double rotation = 0; // radians
    double scale = 0;    // share of the size
    double warp = 0;     // smooth local displacement, as a share of the width and height
    double jitter = 0;   // shift in time, as a share of the length
    double drop = 0;     // share of the spikes removed
    double add = 0;      // random spikes added, as a share of those present

    void validate() const;
};

// Writes a randomly changed copy of an example, a byte for each spike.
void augment(const spike_raster& example,
             const grid& shape,
             const augmentation& most,
             random_key key,
             std::span<std::uint8_t> out);

} // namespace gr::neurojscc::learn

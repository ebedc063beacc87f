// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_block.h>

#include <string>
#include <vector>

namespace gr::neurojscc {

// Spikes to detected spikes, at slot rate: what modulator, channel and detector do together.
// Each example_start tag draws new fades and noise, from the seed and the example's index.
class spike_channel : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<spike_channel>;

    // `taps` are what a pulse adds to its own slot and to those after it. Without them, `profile`
    // is a channel preset's name or a JSON description.
    static sptr make(int lanes,
                     double sigma = 0,
                     std::uint64_t seed = 0,
                     const std::vector<float>& taps = {},
                     const std::string& profile = "awgn");

    virtual void set_sigma(double sigma) = 0;
};

} // namespace gr::neurojscc

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/circuit_block.h>

namespace gr::neurojscc {

// The category of each vector (int), and optionally a byte that is 1 if it matched none so far.
// See algorithms::art_circuit for the settings; a file at `path` brings its own, with its
// templates. The templates are written to `save_path`, if there is one, whenever the flowgraph
// stops.
class spike_art : public circuit_block
{
public:
    using sptr = std::shared_ptr<spike_art>;

    static sptr make(int vlen = 8,
                     const std::string& path = "",
                     item_type type = item_type::float32,
                     bool fuzzy = false,
                     double vigilance = 1,
                     double learning_rate = 0.5,
                     int max_categories = 4096,
                     double resolution = 1,
                     double full_scale = 1,
                     bool learn = true,
                     const std::string& save_path = "");

    virtual int categories() const = 0;
    virtual void set_vigilance(double vigilance) = 0;
    virtual void set_learn(bool learn) = 0;
    virtual void save(const std::string& path) const = 0;
};

} // namespace gr::neurojscc

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/circuit_block.h>

namespace gr::neurojscc {

// The index of the template nearest to each vector (int), and optionally the squared distance to
// each template (float). `templates` are end to end; `resolution` is the squared distance a tick.
class spike_similarity : public circuit_block
{
public:
    using sptr = std::shared_ptr<spike_similarity>;

    static sptr make(int vlen,
                     const std::vector<double>& templates,
                     item_type type = item_type::float32,
                     double resolution = 1);
};

} // namespace gr::neurojscc

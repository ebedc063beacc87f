// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/circuit_block.h>

namespace gr::neurojscc {

// The class of each vector (int), by a vote of the k nearest templates. They come from the file at
// `path`, or else from `templates`, end to end, and their `labels`, which count from 0.
// A `k` of 0 means the file's, or 3; a file also brings its own resolution.
class spike_knn : public circuit_block
{
public:
    using sptr = std::shared_ptr<spike_knn>;

    static sptr make(int vlen,
                     const std::string& path = "",
                     item_type type = item_type::float32,
                     int k = 0,
                     const std::vector<double>& templates = {},
                     const std::vector<int>& labels = {},
                     double resolution = 1);

    virtual int k() const = 0;
    virtual void set_k(int k) = 0;
    virtual void save(const std::string& path) const = 0;
};

} // namespace gr::neurojscc

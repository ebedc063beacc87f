// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_block.h>

#include <string>

namespace gr::neurojscc {

// An snn_decoder that learns by the online rule. Labels come to its port `truth` and are matched
// to examples by index. For each step it sends a dictionary on `signal`: the example's `index`, the
// `step`, and its `loss` unless the example has no label among the model's classes.
class online_decoder : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<online_decoder>;

    // `settings` is a JSON object that changes the rule's settings. If `out` is given, save(out) is
    // called when the flowgraph stops. After `timeout` seconds without its label an example is
    // decoded and teaches nothing.
    static sptr make(const std::string& model = "demo",
                     std::uint64_t seed = 0,
                     const std::string& settings = "{}",
                     const std::string& out = "",
                     double timeout = 2);

    // Writes the model. If the file already holds this link, only its decoder is replaced.
    virtual void save(const std::string& path) const = 0;
    virtual std::uint64_t learnt() const = 0; // examples
    virtual std::uint64_t missed() const = 0; // those with no label
};

} // namespace gr::neurojscc

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_block.h>

#include <string>

namespace gr::neurojscc {

// An snn_encoder that learns by the online rule, from the messages that an online_decoder sends to
// its port `signal`. It waits for an example's signals and applies them before it begins the next,
// so the result does not depend on buffer sizes or timing.
class online_encoder : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<online_encoder>;

    // `settings` is a JSON object that changes the rule's settings. If `out` is given, save(out) is
    // called when the flowgraph stops. An example's last `latency` steps teach nothing, since they
    // may not leave the radio until the next example pushes them out. After `timeout` seconds
    // without its signals an example is given up.
    static sptr make(const std::string& model = "demo",
                     std::uint64_t seed = 0,
                     const std::string& settings = "{}",
                     const std::string& out = "",
                     int latency = 1,
                     double timeout = 5);

    // Writes the model. If the file already holds this link, only its encoders are replaced.
    virtual void save(const std::string& path) const = 0;
    virtual std::uint64_t learnt() const = 0; // examples
    virtual std::uint64_t missed() const = 0; // those given up
};

} // namespace gr::neurojscc

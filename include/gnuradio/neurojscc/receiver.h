// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/ir_sync.h>

#include <gnuradio/hier_block2.h>

#include <string>

namespace gr::neurojscc {

// Received samples to messages on the port "decisions": ir_sync, ir_detector, snn_decoder and
// rate_decision, set up from a model.
class receiver : virtual public gr::hier_block2
{
public:
    using sptr = std::shared_ptr<receiver>;

    // `early` and `unsure` are as for rate_decision.
    static sptr make(const std::string& model = "demo",
                     std::uint64_t seed = 0,
                     double early = 0,
                     double unsure = 0);

    virtual void set_early(double early) = 0;
    virtual void set_unsure(double unsure) = 0;
    virtual sync_status status() const = 0;
};

} // namespace gr::neurojscc

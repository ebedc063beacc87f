// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/sync_block.h>

#include <string>
#include <vector>

namespace gr::neurojscc {

// Scores the messages of rate_decision (port "decisions") against those of event_source (port
// "truth"), matched by index. An example that is passed over by a later decision is lost, and
// counts as an error. After each decision the port "status" gives a dictionary of the figures.
class link_monitor : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<link_monitor>;

    struct report {
        std::uint64_t sent, decided, lost, unsure;
        std::uint64_t scored, correct; // of the examples that had a label
        double accuracy;
        double steps_to_decision;
        double pulses_per_example; // 0 without the stream input
        std::vector<double> accuracy_by_step;
        std::vector<std::string> classes;
        std::vector<std::vector<std::uint64_t>> confusion; // [truth][decision]
    };

    // With `lanes` above 0, a stream input takes the encoder's spikes, to count the pulses.
    static sptr make(int lanes = 0);

    virtual report read() const = 0;
    virtual double accuracy() const = 0;
    // Counts the examples still waiting for a decision as lost; for when the stream has ended.
    virtual void finish() = 0;
    // Forgets the figures so far, as after changing the SNR.
    virtual void reset() = 0;
};

} // namespace gr::neurojscc

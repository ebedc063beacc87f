// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "radio/channel_tracker.h"
#include "radio/lane_activity.h"
#include "radio/output_queue.h"
#include "radio/preamble_search.h"

namespace gr::neurojscc::radio {

struct sync_counters {
    std::uint64_t found = 0;          // frames of this link
    std::uint64_t lost = 0;           // of those, cut short; and those missing between them
    std::uint64_t resynchronised = 0; // frames found after a loss
    std::uint64_t foreign = 0;        // frames of another model
};

// Estimates that hold from a step of the output on.
struct sync_report {
    struct example {
        std::uint64_t index = 0; // the sequence number, counted on past its 16 bits
        std::size_t steps = 0;
    };
    std::uint64_t offset = 0; // samples of output before the step
    std::optional<example> begins;
    channel_estimates channel;
    double snr_db = 0; // for a usual example, with the frame's overhead counted
};

// The blind receiver: finds frames in a stream of samples and hands on their steps as bare slots,
// as if they had come over a channel of flat noise alone. A frame that is lost stops short of its
// steps. Whatever part of a frame its pilots do not vouch for is searched as well, so a gap in the
// samples costs no later frame.
class synchroniser
{
public:
    explicit synchroniser(const frame_format& format);

    void process(std::span<const sample> in, output_queue<sample>& out);
    // Ends the stream.
    void flush(output_queue<sample>& out);
    // Samples are known to be missing here.
    void interrupt();

    // Those since the last call.
    std::vector<sync_report> take_reports() { return std::exchange(d_reports, {}); }
    const sync_counters& counters() const { return d_counters; }
    bool locked() const { return d_slots_left > 0; }
    const frame_layout& layout() const { return d_layout; }

private:
    std::int64_t search_needs() const;
    std::int64_t segment_needs() const;
    bool search_can_wait() const;
    void advance(output_queue<sample>& out);
    void search();
    void begin_frame(const acquired_frame& frame);
    void receive_segment(output_queue<sample>& out);
    template <class Visit>
    void for_each_run_of_lanes(const Visit& visit) const;
    void emit_step(output_queue<sample>& out);

    frame_layout d_layout;
    std::vector<float> d_pulse;
    std::int64_t d_sps;
    preamble_search d_search;
    acquisition d_acquisition;
    channel_tracker d_tracker;
    sample_window d_input;
    std::int64_t d_search_time = 0;

    std::optional<std::uint64_t> d_index; // of the last frame found
    std::optional<sync_report::example> d_unannounced;
    bool d_was_lost = false;
    bool d_estimates_are_new = false;
    std::size_t d_segment = 0;
    std::size_t d_slots_left = 0; // of the frame's steps

    lane_activity d_activity;
    std::vector<float> d_log_odds; // of a pulse in each slot of a segment
    std::vector<sample> d_slots;   // a segment's
    std::vector<sample> d_step;    // a value for each lane

    std::vector<sync_report> d_reports;
    sync_counters d_counters;
};

} // namespace gr::neurojscc::radio

// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/synchroniser.h"

namespace gr::neurojscc::radio {

synchroniser::synchroniser(const frame_format& format)
    : d_layout(format), d_pulse(format.radio.pulse_taps()), d_sps(format.radio.sps),
      d_search(format.radio), d_acquisition(d_layout), d_tracker(format.radio),
      d_input(acquisition::slots_before * d_sps), d_activity(format.lanes, format.density),
      d_step(format.lanes)
{
}

void synchroniser::process(std::span<const sample> in, output_queue<sample>& out)
{
    in_pieces(in, [&](std::span<const sample> piece) {
        d_input.append(piece);
        advance(out);
    });
}

void synchroniser::flush(output_queue<sample>& out)
{
    // Enough for a frame that has lost only its closing silence, and for the shortest frame.
    d_input.append_zeros((preamble_search::block_slots + acquisition::slots_before) * d_sps);
    advance(out);
    interrupt();
}

void synchroniser::interrupt()
{
    if (!locked())
        return;
    d_slots_left = 0;
    d_was_lost = true;
    ++d_counters.lost;
}

std::int64_t synchroniser::search_needs() const
{
    return d_search_time + (preamble_search::block_slots + acquisition::slots_after) * d_sps;
}

std::int64_t synchroniser::segment_needs() const
{
    const auto slots = std::min<std::int64_t>(d_slots_left, frame_layout::segment_slots);
    return d_tracker.time_of(frame_layout::segment_slot(d_segment) + slots) + d_tracker.reach();
}

bool synchroniser::search_can_wait() const
{
    constexpr std::int64_t most_kept = 1 << 17; // slots
    return d_slots_left > frame_layout::segment_slots && !d_tracker.in_doubt() &&
           segment_needs() - d_search_time < most_kept * d_sps;
}

// Work is done in the order in which its samples arrive, however they were cut into calls.
void synchroniser::advance(output_queue<sample>& out)
{
    for (;;) {
        const bool segment_first =
            locked() && (search_can_wait() || segment_needs() <= search_needs());
        if ((segment_first ? segment_needs() : search_needs()) > d_input.end())
            break;
        if (segment_first)
            receive_segment(out);
        else
            search();
    }
    auto oldest = d_search_time - acquisition::slots_before * d_sps;
    if (locked())
        oldest =
            std::min(oldest, d_tracker.time_of(d_layout.pilot(d_segment).slot) - d_tracker.reach());
    d_input.forget_before(oldest);
}

void synchroniser::search()
{
    const auto start = d_search.search(d_input, d_search_time);
    d_search_time += preamble_search::block_slots * d_sps;
    if (!start)
        return;
    const auto frame = d_acquisition.acquire(d_input, *start, d_index ? *d_index + 1 : 0);
    if (!frame)
        return;
    d_search_time = std::max(d_search_time, *start + frame_layout::header_slot * d_sps);
    if (frame->header.fingerprint == d_layout.format().fingerprint)
        begin_frame(*frame);
    else
        ++d_counters.foreign;
}

void synchroniser::begin_frame(const acquired_frame& frame)
{
    interrupt();
    // A number that goes back means that the transmitter has started again.
    const auto ahead = static_cast<std::int16_t>(frame.header.sequence - d_index.value_or(0));
    const bool follows = d_index && ahead > 0;
    d_index = follows ? *d_index + ahead : frame.header.sequence;
    const int missing = follows ? ahead - 1 : 0;
    d_counters.lost += missing;
    d_counters.resynchronised += std::exchange(d_was_lost, false) || missing > 0;
    ++d_counters.found;

    d_tracker.start(frame.channel);
    d_unannounced = {*d_index, frame.header.steps};
    d_segment = 0;
    // The silence after the last step is not waited for.
    d_slots_left = (frame.header.steps - 1) * d_layout.step_slots() + d_step.size();
}

// Calls visit(slot in the segment, lane, count) for each stretch of the segment that is not
// silence.
template <class Visit>
void synchroniser::for_each_run_of_lanes(const Visit& visit) const
{
    const std::size_t lanes = d_step.size(), period = d_layout.step_slots();
    for (std::size_t slot = 0; slot < d_slots.size();) {
        const std::size_t place = (d_segment * frame_layout::segment_slots + slot) % period;
        const std::size_t count =
            std::min(d_slots.size() - slot, (place < lanes ? lanes : period) - place);
        if (place < lanes)
            visit(slot, place, count);
        slot += count;
    }
}

void synchroniser::receive_segment(output_queue<sample>& out)
{
    if (!d_tracker.observe(d_input, d_layout.pilot(d_segment))) {
        interrupt();
        return;
    }
    d_search_time = std::max(d_search_time, d_tracker.confirmed_until());
    d_estimates_are_new = true;
    d_slots.resize(std::min<std::size_t>(d_slots_left, frame_layout::segment_slots));
    d_log_odds.assign(d_slots.size(), -INFINITY);
    for_each_run_of_lanes([&](std::size_t slot, std::size_t lane, std::size_t count) {
        std::copy_n(&d_activity.log_odds()[lane], count, &d_log_odds[slot]);
    });
    d_tracker.combine(d_input, frame_layout::segment_slot(d_segment), d_log_odds, d_slots);
    for_each_run_of_lanes([&](std::size_t slot, std::size_t lane, std::size_t count) {
        std::copy_n(&d_slots[slot], count, &d_step[lane]);
        if (lane + count == d_step.size())
            emit_step(out);
    });
    d_slots_left -= d_slots.size();
    ++d_segment;
}

void synchroniser::emit_step(output_queue<sample>& out)
{
    if (std::exchange(d_estimates_are_new, false)) {
        auto channel = d_tracker.estimates();
        const double density = std::max(d_layout.format().density, 1e-9);
        const double snr_db =
            10 * std::log10(density / (channel.sigma * channel.sigma)) + d_layout.overhead_db();
        d_reports.push_back(
            {out.appended(), std::exchange(d_unannounced, {}), std::move(channel), snr_db});
    }
    d_activity.add(d_step);
    shape_slots(d_step, d_pulse, out.append(d_step.size() * d_pulse.size()).data());
}

} // namespace gr::neurojscc::radio

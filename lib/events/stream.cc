// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/binning.h"
#include "events/udp_stream.h"

#include <algorithm>
#include <atomic>

namespace gr::neurojscc::events {
namespace {

class recorded_stream : public event_stream
{
public:
    explicit recorded_stream(recording input) : d_input(std::move(input))
    {
        address = d_input.name;
        sensor = d_input.events().sensor;
    }

    std::span<event> next() override
    {
        const auto events = d_input.events().next();
        auto clock = d_clock; // a local copy can stay in registers
        for (event& e : events)
            e.t = clock(e.t);
        d_clock = clock;
        d_has_ended = events.empty();
        d_events += events.size();
        d_backward_steps = clock.backward_steps;
        return events;
    }

    std::int64_t settled_us() const override
    {
        return d_has_ended ? std::numeric_limits<std::int64_t>::max() : d_clock.last();
    }
    bool has_ended() const override { return d_has_ended; }
    stream_counters counters() const override
    {
        return {{"events", d_events.load()}, {"backward_times", d_backward_steps.load()}};
    }

private:
    recording d_input;
    rising_clock d_clock;
    bool d_has_ended = false;
    std::atomic<std::uint64_t> d_events = 0, d_backward_steps = 0;
};

constexpr std::size_t activity_slots = 1 << 20;

} // namespace

bool is_live(std::string_view data) { return data.starts_with("udp://"); }

std::unique_ptr<event_stream> event_stream::open(const std::string& data,
                                                 const read_options& options)
{
    if (!is_live(data))
        return std::make_unique<recorded_stream>(
            open_recording(std::filesystem::path(data), options));
    options.validate();
    auto stream = listen_for_events(data);
    stream->sensor = options.sensor;
    return stream;
}

activity_trigger::activity_trigger(std::int64_t window_us, std::size_t pixels)
    : d_window_us(window_us), d_pixels(pixels), d_active(activity_slots)
{
}

// Pixels share a slot only on a sensor larger than 1280 x 800.
std::uint8_t& activity_trigger::is_active(const event& e)
{
    return d_active[(e.y * 1283 + e.x) % activity_slots];
}

void activity_trigger::forget_oldest()
{
    if (d_window.front().is_counted) {
        is_active(d_window.front().seen) = 0;
        --d_count;
    }
    d_window.pop_front();
}

std::vector<event> activity_trigger::watch(std::span<event>& events)
{
    constexpr std::size_t longest_window = 1 << 21; // events
    std::vector<event> lead_in;
    while (!events.empty() && lead_in.empty()) {
        const event e = events.front();
        events = events.subspan(1);
        while (!d_window.empty() &&
               (d_window.front().seen.t < e.t - d_window_us || d_window.size() >= longest_window))
            forget_oldest();
        d_window.push_back({e, !std::exchange(is_active(e), 1)});
        d_count += d_window.back().is_counted;
        d_extent = {std::max(d_extent.width, e.x + 1), std::max(d_extent.height, e.y + 1)};
        if (d_count >=
            (d_pixels ? d_pixels : std::clamp<std::size_t>(d_extent.pixels() / 100, 20, 10'000)))
            for (; !d_window.empty(); forget_oldest())
                lead_in.push_back(d_window.front().seen);
    }
    return lead_in;
}

example_cutter::example_cutter(std::unique_ptr<event_stream> stream,
                               std::int64_t duration_us,
                               std::size_t activity,
                               filter keep)
    : d_stream(std::move(stream)), d_duration_us(duration_us),
      d_trigger(duration_us / activity_windows, activity), d_keep(std::move(keep))
{
    require_between("the duration in seconds", duration_us * 1e-6, 1e-6, 86'400);
    require_between("activity", activity, 0, activity_slots);
}

std::optional<example_cutter::slice> example_cutter::next()
{
    if (d_unread.empty())
        d_unread = d_keep ? d_keep(d_stream->next()) : d_stream->next();
    if (!d_is_open) {
        d_lead_in = d_trigger.watch(d_unread);
        if (d_lead_in.empty())
            return {};
        d_is_open = true;
        d_start_us = d_lead_in.front().t;
        return slice{d_lead_in, d_start_us, d_lead_in.back().t, true, false};
    }
    const std::int64_t end_us = d_start_us + d_duration_us;
    const std::span inside(d_unread.begin(), std::ranges::find_if(d_unread, [&](const event& e) {
                               return e.t >= end_us;
                           }));
    d_unread = d_unread.subspan(inside.size());
    const auto settled_us = d_unread.empty() ? std::min(d_stream->settled_us(), end_us) : end_us;
    d_is_open = settled_us < end_us;
    return slice{inside, d_start_us, settled_us, false, !d_is_open};
}

} // namespace gr::neurojscc::events

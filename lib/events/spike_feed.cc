// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/binning.h"

#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/random.h>
#include <gnuradio/neurojscc/events/dataset.h>
#include <gnuradio/neurojscc/events/spike_feed.h>
#include <gnuradio/neurojscc/events/summary.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <numeric>
#include <thread>

namespace gr::neurojscc::events {
namespace {

using seconds = std::chrono::duration<double>;

class set_feed : public spike_feed
{
public:
    set_feed(const front_end& front, spike_set set, const settings& chosen)
        : spike_feed(front, chosen.real_time), d_set(std::move(set)), d_order(d_set.size()),
          d_repeats(chosen.repeat), d_spikes(front.steps * front.shape().size())
    {
        std::iota(d_order.begin(), d_order.end(), 0);
        if (chosen.shuffle)
            random_stream(random_key(chosen.seed, stage::shuffling)).shuffle(std::span(d_order));
    }

    std::vector<std::string> labels() const override
    {
        std::vector<std::string> all(d_order.size());
        std::ranges::transform(d_order, all.begin(), [&](std::size_t i) { return label_of(i); });
        return all;
    }

    stream_counters counters() const override
    {
        return {{"examples", examples_sent()}, {"skipped", d_set.skipped}};
    }

private:
    std::string_view label_of(std::size_t example) const
    {
        const int label = d_set.labels[example];
        return label == spike_set::unlabelled ? std::string_view() : d_set.classes[label];
    }

    bool advance(progress& present) override
    {
        if (examples_sent() == d_order.size() && !d_repeats)
            return false;
        const std::size_t example = d_order[examples_sent() % d_order.size()];
        d_set.examples[example].unpack(d_spikes);
        present = {d_spikes, d_steps,
                   static_cast<double>(examples_sent() * d_steps) * d_step_seconds,
                   label_of(example)};
        return true;
    }

    spike_set d_set;
    std::vector<std::size_t> d_order;
    bool d_repeats;
    std::vector<std::uint8_t> d_spikes;
};

class stream_feed : public spike_feed
{
public:
    stream_feed(const front_end& front, const std::string& data, const settings& chosen)
        : spike_feed(front, chosen.real_time && !is_live(data)),
          d_binning(std::get<event_binning>(front.coding)), d_settings(chosen), d_data(data),
          d_counter(d_binning, front.steps)
    {
        begin_pass();
        d_address = d_cutter->stream().address;
    }

    stream_counters counters() const override
    {
        const std::lock_guard lock(d_mutex);
        auto all = d_cutter->stream().counters();
        all.merge(spike_feed::counters());
        all["outside_events"] = d_outside;
        return all;
    }

    std::string address() const override { return d_address; }

private:
    void begin_pass()
    {
        auto stream = event_stream::open(d_data, d_settings.reading);
        require(stream->sensor || !d_settings.reading.fit_sensor,
                "'{}' does not state its sensor's size, so fitting it needs --sensor", d_data);
        d_mapper =
            std::make_unique<cell_mapper>(d_binning, d_data, stream->sensor, d_settings.reading);
        d_examples_before_pass = examples_sent();
        d_pass_start_us.reset();
        const std::lock_guard lock(d_mutex);
        d_cutter = std::make_unique<example_cutter>(
            std::move(stream), d_binning.duration_us,
            d_settings.activity ? d_settings.activity : d_binning.activity,
            [this](std::span<event> events) { return select(events); });
    }

    std::span<event> select(std::span<event> events)
    {
        if (!d_pass_start_us && !events.empty())
            d_pass_start_us = events.front().t;
        const auto before = d_mapper->outside();
        const auto selected = d_mapper->select(events);
        if (const auto more = d_mapper->outside() - before; more && d_outside.fetch_add(more) == 0)
            d_settings.reading.warn(fmt::format(
                "{} has events outside the sensor of {} x {}, which are dropped; --sensor and "
                "--fit-sensor scale another sensor onto it",
                d_data, d_mapper->source().width, d_mapper->source().height));
        return selected;
    }

    // False if there is to be no other.
    bool next_pass()
    {
        const bool was_idle = examples_sent() == d_examples_before_pass;
        if (was_idle)
            d_settings.reading.warn(fmt::format(
                "'{}' never has enough activity to start an example; see --activity", d_data));
        if (was_idle || !d_settings.repeat)
            return false;
        d_pass_start_seconds = d_end_seconds;
        begin_pass();
        return true;
    }

    bool advance(progress& present) override
    {
        if (present.ready == 0 && d_settings.limit && examples_sent() == d_settings.limit)
            return false;
        if (d_cutter->has_ended() && !next_pass())
            return false;
        const auto slice = d_cutter->next();
        if (!slice)
            return true;
        if (slice->begins) {
            d_counter.begin(slice->start_us);
            present.spikes = d_counter.spikes();
            present.start_seconds =
                d_pass_start_seconds + (slice->start_us - d_pass_start_us.value_or(0)) * 1e-6;
            d_end_seconds = present.start_seconds + d_binning.duration_us * 1e-6;
        }
        d_counter.add(slice->events, *d_mapper, present.ready);
        present.ready = std::max(present.ready, d_counter.step_at(slice->settled_us));
        return true;
    }

    event_binning d_binning;
    settings d_settings;
    std::string d_data;
    std::string d_address;
    spike_counter d_counter;
    std::unique_ptr<cell_mapper> d_mapper;
    mutable std::mutex d_mutex; // for replacing the cutter
    std::unique_ptr<example_cutter> d_cutter;
    std::atomic<std::uint64_t> d_outside = 0;
    std::uint64_t d_examples_before_pass = 0;
    std::optional<std::int64_t> d_pass_start_us;
    double d_pass_start_seconds = 0;
    double d_end_seconds = 0;
};

// If it is, also refuses a recording whose first events show another sensor.
bool is_long_recording(event_binning binning, const std::string& data, read_options options)
{
    constexpr std::size_t enough_to_judge = 1 << 16;
    options.warn = [](const std::string& /*warning*/) {}; // they come again when it plays
    const auto input = open_recording(std::filesystem::path(data), options);
    if (input.content.index() != 0)
        return false;
    auto& reader = input.events();
    const auto head = std::make_shared<std::vector<event>>();
    event_summary seen;
    while (seen.duration_us() <= 2 * binning.duration_us || head->size() < enough_to_judge) {
        const auto piece = reader.next();
        if (piece.empty())
            break;
        seen.add(piece);
        if (head->size() < enough_to_judge)
            head->insert(head->end(), piece.begin(), piece.end());
    }
    if (seen.duration_us() <= 2 * binning.duration_us)
        return false;
    binning.denoise_us = 0;
    visit_selected(binning, events_in_memory(data, head, reader.sensor), options, [](auto&&...) {});
    return true;
}

} // namespace

std::unique_ptr<spike_feed> spike_feed::open(const front_end& front,
                                             const std::vector<std::string>& classes,
                                             const std::string& data,
                                             const settings& chosen)
{
    front.validate();
    const auto* binning = std::get_if<event_binning>(&front.coding);
    require(binning || !is_live(data), "{} sends events, and the model takes {}", data,
            front.describe());
    if (is_live(data) ||
        (binning && is_one_recording(data) && is_long_recording(*binning, data, chosen.reading)))
        return std::make_unique<stream_feed>(front, data, chosen);
    return std::make_unique<set_feed>(
        front, dataset::open(data, chosen.reading).bin(part::test, front, classes, 0, chosen.limit),
        chosen);
}

// Spikes that came binned do not say how long they last, so they are played at 300 ms an example.
spike_feed::spike_feed(const front_end& front, bool real_time)
    : d_steps(front.steps),
      d_step_seconds(front.step_seconds() > 0 ? front.step_seconds() : 0.3 / front.steps),
      d_inputs(front.shape().size()), d_real_time(real_time)
{
}

stream_counters spike_feed::counters() const
{
    return {{"examples", d_examples.load()}, {"skipped", 0}};
}

// A step is due when its time is over.
std::size_t spike_feed::steps_due()
{
    constexpr double longest_wait = 0.02;
    const auto now = [] {
        return seconds(std::chrono::steady_clock::now().time_since_epoch()).count();
    };
    const double next_start = d_present.start_seconds + d_sent * d_step_seconds;
    if (!d_origin) // the quiet before a recording's first example is part of it
        d_origin = now() - (d_examples ? next_start : 0);
    const double origin = *d_origin;
    const double wait = origin + next_start + d_step_seconds - now();
    std::this_thread::sleep_for(seconds(std::min(wait, longest_wait)));
    const double elapsed_steps = (now() - origin - d_present.start_seconds) / d_step_seconds;
    return static_cast<std::size_t>(std::clamp<double>(elapsed_steps, d_sent, d_present.ready));
}

spike_feed::piece spike_feed::read(std::span<std::uint8_t> room)
{
    if (d_sent == d_steps)
        d_sent = d_present.ready = 0;
    if (d_sent == d_present.ready && !d_has_ended)
        d_has_ended = !advance(d_present);
    const std::size_t until =
        d_real_time && d_sent < d_present.ready ? steps_due() : d_present.ready;
    const std::size_t count = std::min(until - d_sent, room.size() / d_inputs);
    if (count == 0)
        return {};
    std::ranges::copy(d_present.spikes.subspan(d_sent * d_inputs, count * d_inputs), room.begin());
    const bool begins = std::exchange(d_sent, d_sent + count) == 0;
    d_examples += begins;
    return {count, begins, d_examples - 1, d_present.label};
}

} // namespace gr::neurojscc::events

// SPDX-License-Identifier: GPL-3.0-or-later
#include "events/binning.h"

#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/events/delta_coder.h>
#include <gnuradio/neurojscc/events/summary.h>

#include <algorithm>

namespace gr::neurojscc::events {
namespace {

constexpr std::int32_t dropped = -(1 << 28);

[[noreturn]] void refuse_sensor(const std::string& name, sensor_size found, sensor_size expected)
{
    fail("'{}' comes from a sensor of {} x {}, and the model's is {} x {}; --fit-sensor scales it",
         name, found.width, found.height, expected.width, expected.height);
}

// A size that was only judged from events may be a little off, or be a part of a larger sensor.
bool contradicts(const event_binning& binning, sensor_size stated)
{
    return binning.sensor_stated ? stated != binning.sensor
                                 : stated.width < 0.9 * binning.sensor.width ||
                                       stated.height < 0.9 * binning.sensor.height;
}

struct axis {
    int sensor;
    bool flips;
    int first;
    int length;
};

std::vector<std::int32_t> map_axis(int source, const axis& target, int pool, std::size_t stride)
{
    std::vector<std::int32_t> shares(source);
    for (int i = 0; i < source; ++i) {
        const auto scaled = (2 * std::int64_t{i} + 1) * target.sensor / (2 * std::int64_t{source});
        const auto at = (target.flips ? target.sensor - 1 - scaled : scaled) - target.first;
        shares[i] = at >= 0 && at < target.length ? at / pool * stride : dropped;
    }
    return shares;
}

// Whether events that state no sensor are far too wide or too narrow for the binning's.
bool suggests_another_sensor(const event_binning& binning,
                             const event_summary& seen,
                             std::uint64_t outside)
{
    constexpr std::uint64_t enough_to_judge = 100;
    const double reach = std::max(static_cast<double>(seen.extent.width) / binning.sensor.width,
                                  static_cast<double>(seen.extent.height) / binning.sensor.height);
    return outside > seen.events / 20 || (!seen.stated_sensor && seen.events >= enough_to_judge &&
                                          reach < binning.least_reach / 2);
}

// Enough to find the earliest time of a recording that is sorted by channel or only roughly.
std::vector<event> read_head(event_reader& reader, std::size_t enough)
{
    std::vector<event> head;
    head.reserve(enough + enough / 8);
    for (std::span<event> piece; head.size() < enough && !(piece = reader.next()).empty();)
        head.insert(head.end(), piece.begin(), piece.end());
    return head;
}

spike_raster bin_events(const event_binning& binning,
                        std::size_t steps,
                        const recording& input,
                        const read_options& options)
{
    spike_counter counter(binning, steps);
    std::int64_t length_us = -1;
    visit_selected(binning, input, options, [&](auto selected, const auto& mapper, auto start_us) {
        if (length_us < 0)
            counter.begin(start_us);
        counter.add(selected, mapper);
        length_us = std::max(length_us, selected.empty() ? 0 : selected.back().t - start_us);
    });
    spike_raster raster(binning.shape().size(), counter.spikes());
    if (length_us < 0)
        options.warn(fmt::format("'{}' has no events", input.name));
    else if (counter.counted() == 0)
        options.warn(fmt::format("'{}' has events, but the crop, polarity and noise filter leave "
                                 "none within the model's duration",
                                 input.name));
    else if (length_us > 4 * binning.duration_us)
        options.warn(fmt::format("'{}' lasts {:.3g} s; only its first {:.3g} s are used",
                                 input.name, length_us * 1e-6, binning.duration_us * 1e-6));
    return raster;
}

spike_raster bin_signal(const delta_coding& coding,
                        std::size_t steps,
                        const std::string& name,
                        const sampled_signal& signal)
{
    const std::size_t channels = coding.thresholds.size(), inputs = coding.shape().size();
    require(signal.channels == channels, "'{}' has {} channels, and the model takes {}", name,
            signal.channels, channels);
    require(signal.sample_rate == coding.sample_rate ||
                signal.sample_rate * coding.sample_rate == 0,
            "'{}' is sampled at {} Hz, and the model takes {} Hz", name, signal.sample_rate,
            coding.sample_rate);
    std::vector<std::uint8_t> spikes(steps * inputs);
    delta_coder coder(coding);
    const auto used = std::min(signal.values.size(), steps * coding.samples_per_step * channels);
    const auto done = coder.process(std::span(signal.values).first(used), spikes);
    if (done < steps)
        coder.end_step(std::span(spikes).subspan(done * inputs, inputs));
    return {inputs, spikes};
}

} // namespace

cell_mapper::cell_mapper(const event_binning& binning,
                         const std::string& name,
                         const std::optional<sensor_size>& stated,
                         const read_options& options)
    : d_source(stated && options.fit_sensor ? *stated : binning.sensor),
      d_denoise_us(binning.denoise_us)
{
    if (stated && !options.fit_sensor && contradicts(binning, *stated))
        refuse_sensor(name, *stated, binning.sensor);
    d_source.validate();
    const auto& [x, y, width, height] = binning.crop;
    const grid shape = binning.shape();
    d_column =
        map_axis(d_source.width, {binning.sensor.width, binning.flip_x, x, width}, binning.pool, 1);
    d_row = map_axis(d_source.height, {binning.sensor.height, binning.flip_y, y, height},
                     binning.pool, shape.width);
    if (binning.polarity == polarity_mode::both)
        d_channel[1] = shape.pixels();
    else if (binning.polarity != polarity_mode::merge)
        d_channel[binning.polarity == polarity_mode::on ? 0 : 1] = dropped;
    if (d_denoise_us)
        d_last_fired.assign(sensor_size{d_source.width + 2, d_source.height + 2}.pixels(),
                            std::numeric_limits<std::int64_t>::min());
}

// A pixel does not vouch for itself, so a hot one is dropped along with the background.
bool cell_mapper::has_active_neighbour(const event& e)
{
    const std::ptrdiff_t row = d_source.width + 2;
    auto* const at = &d_last_fired[(e.y + 1) * row + e.x + 1];
    *at = e.t;
    return std::max({at[-row - 1], at[-row], at[-row + 1], at[-1], at[1], at[row - 1], at[row],
                     at[row + 1]}) >= e.t - d_denoise_us;
}

std::span<event> cell_mapper::select(std::span<event> events)
{
    const auto cell_of = cell_finder();
    const auto source = d_source;
    const bool denoises = d_denoise_us > 0;
    std::size_t kept = 0;
    for (const event& e : events) {
        if (!source.holds(e)) [[unlikely]] {
            ++d_outside;
            continue;
        }
        const bool is_kept = (!denoises || has_active_neighbour(e)) & (cell_of(e) >= 0);
        events[kept] = e;
        kept += is_kept;
    }
    return events.first(kept);
}

spike_counter::spike_counter(const event_binning& binning, std::size_t steps)
    : d_duration_us(binning.duration_us), d_steps(steps), d_inputs(binning.shape().size()),
      d_events_per_spike(binning.events_per_spike), d_spikes(steps * d_inputs),
      d_counts(d_events_per_spike > 1 ? d_spikes.size() : 0)
{
}

void spike_counter::begin(std::int64_t start_us)
{
    d_start_us = start_us;
    if (std::exchange(d_counted, 0) == 0)
        return;
    std::ranges::fill(d_spikes, 0);
    std::ranges::fill(d_counts, 0);
}

std::size_t spike_counter::step_at(std::int64_t t) const
{
    return (std::clamp(t, d_start_us, d_start_us + d_duration_us) - d_start_us) * d_steps /
           d_duration_us;
}

std::int64_t spike_counter::start_of(std::size_t step) const
{
    return d_start_us + (static_cast<std::int64_t>(step) * d_duration_us + d_steps - 1) / d_steps;
}

void spike_counter::add(std::span<const event> events,
                        const cell_mapper& mapper,
                        std::size_t first_step)
{
    const auto cell_of = mapper.cell_finder();
    const int needed = d_events_per_spike;
    for (auto next = events.begin(); next != events.end();) {
        const std::size_t step = step_at(next->t), row = std::max(step, first_step) * d_inputs;
        if (row >= d_spikes.size()) {
            const auto end_us = d_start_us + d_duration_us;
            next =
                std::find_if(next + 1, events.end(), [&](const event& e) { return e.t < end_us; });
            continue;
        }
        const auto from = start_of(step), until = start_of(step + 1);
        std::uint8_t* const spikes = &d_spikes[row];
        std::uint16_t* const counts = needed > 1 ? &d_counts[row] : nullptr;
        const auto first = next;
        do {
            const auto cell = cell_of(*next);
            if (counts)
                spikes[cell] |= ++counts[cell] >= needed;
            else
                spikes[cell] = 1;
            ++next;
        } while (next != events.end() && next->t >= from && next->t < until);
        d_counted += next - first;
    }
}

void visit_selected(const event_binning& binning,
                    const recording& input,
                    const read_options& options,
                    const selection_visitor& visit)
{
    auto& reader = input.events();
    const bool needs_extent = options.fit_sensor && !reader.sensor;
    auto head = needs_extent ? read_all(reader) : read_head(reader, 1 << 17);
    event_summary seen;
    seen.stated_sensor = reader.sensor;
    seen.add(head);
    const std::int64_t start_us = seen.earliest;

    auto source = reader.sensor;
    if (needs_extent && !head.empty() &&
        suggests_another_sensor(binning, seen, std::ranges::count_if(head, [&](const event& e) {
                                    return !binning.sensor.holds(e);
                                })))
        source = likely_sensor(seen.extent);
    cell_mapper mapper(binning, input.name, source, options);
    for (std::span piece(head); !piece.empty(); seen.add(piece = reader.next()))
        visit(mapper.select(piece), mapper, start_us);

    require(seen.events == 0 ||
                seen.earliest > start_us - binning.duration_us / activity_windows - 1000,
            "'{}' is not in order of time: it goes back to {} µs after starting at {} µs",
            input.name, seen.earliest, start_us);
    if (!options.fit_sensor && suggests_another_sensor(binning, seen, mapper.outside()))
        refuse_sensor(input.name, reader.sensor.value_or(likely_sensor(seen.extent)),
                      binning.sensor);
    if (mapper.outside())
        options.warn(fmt::format("'{}': dropped {} events outside the sensor of {} x {}",
                                 input.name, mapper.outside(), mapper.source().width,
                                 mapper.source().height));
}

spike_raster front_end::bin(const recording& input, const read_options& options) const
{
    if (const auto* ready = std::get_if<binned_spikes>(&input.content)) {
        const auto &found = ready->shape, wanted = shape();
        const bool is_flat = found.pixels() == 1 || wanted.pixels() == 1;
        require(ready->raster.steps() == steps && found.size() == wanted.size() &&
                    (is_flat || found == wanted),
                "'{}' has {} steps of {} x {} x {} spikes, and the model takes {} steps of "
                "{} x {} x {}",
                input.name, ready->raster.steps(), found.channels, found.height, found.width, steps,
                wanted.channels, wanted.height, wanted.width);
        return ready->raster;
    }
    const auto* signal = std::get_if<sampled_signal>(&input.content);
    if (const auto* binning = std::get_if<event_binning>(&coding); binning && !signal)
        return bin_events(*binning, steps, input, options);
    const auto* delta = std::get_if<delta_coding>(&coding);
    if (!delta || !signal)
        fail("'{}' holds {}, and the model takes {}", input.name, input.kind(), describe());
    return bin_signal(*delta, steps, input.name, *signal);
}

} // namespace gr::neurojscc::events

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// The steps from events to spikes, which whole recordings and live streams share.

#include <gnuradio/neurojscc/events/front_end.h>

namespace gr::neurojscc::events {

// Where events fall on a front end's grid.
class cell_mapper
{
public:
    // The events come from a sensor of the `stated` size, if that is known. Refuses another sensor
    // than the binning's, unless the options ask to fit it.
    cell_mapper(const event_binning& binning,
                const std::string& name,
                const std::optional<sensor_size>& stated,
                const read_options& options);

    // Moves to the front the events that pass the noise filter, the crop and the polarity.
    std::span<event> select(std::span<event> events);
    // A function that gives the cell of an event on the sensor, or a negative number. Unlike the
    // mapper's members, what it holds can stay in registers through a loop.
    auto cell_finder() const
    {
        return [columns = d_column.data(), rows = d_row.data(), channels = d_channel.data()](
                   const event& e) { return columns[e.x] + rows[e.y] + channels[e.p]; };
    }

    const sensor_size& source() const { return d_source; }
    // How many events lay outside the sensor.
    std::uint64_t outside() const { return d_outside; }

private:
    bool has_active_neighbour(const event& e);

    sensor_size d_source;
    // Each coordinate's share of the cell's index, or so negative that the sum is too.
    std::vector<std::int32_t> d_column;
    std::vector<std::int32_t> d_row;
    std::array<std::int32_t, 2> d_channel{};
    std::int64_t d_denoise_us;
    std::vector<std::int64_t> d_last_fired; // for each pixel, with a border of one
    std::uint64_t d_outside = 0;
};

// Counts one example's events by step and cell.
class spike_counter
{
public:
    spike_counter(const event_binning& binning, std::size_t steps);

    void begin(std::int64_t start_us);
    // Selected events. Those past the end are dropped, and none goes before `first_step`.
    void add(std::span<const event> events, const cell_mapper& mapper, std::size_t first_step = 0);
    // The step that a time falls in, from 0 to the number of steps.
    std::size_t step_at(std::int64_t t) const;

    // [steps, inputs], each 0 or 1.
    std::span<const std::uint8_t> spikes() const { return d_spikes; }
    std::uint64_t counted() const { return d_counted; }

private:
    std::int64_t start_of(std::size_t step) const;

    std::int64_t d_duration_us;
    std::int64_t d_steps;
    std::size_t d_inputs;
    int d_events_per_spike;
    std::int64_t d_start_us = 0;
    std::uint64_t d_counted = 0;
    std::vector<std::uint8_t> d_spikes;
    std::vector<std::uint16_t> d_counts; // only where a spike takes several events
};

using selection_visitor =
    std::function<void(std::span<const event> selected, const cell_mapper&, std::int64_t start_us)>;

// Reads a whole recording and shows the visitor its selected events, piece by piece. Refuses one
// whose events show that it comes from another sensor.
void visit_selected(const event_binning& binning,
                    const recording& input,
                    const read_options& options,
                    const selection_visitor& visit);

// The part of an example's duration over which activity is measured.
constexpr std::int64_t activity_windows = 16;

} // namespace gr::neurojscc::events

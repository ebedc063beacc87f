// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/core/aligned.h>
#include <gnuradio/neurojscc/events/summary.h>

#include <algorithm>
#include <array>

namespace gr::neurojscc::events {

void event_summary::add(std::span<const event> more)
{
    // Locals can stay in registers.
    std::int64_t on = 0, first = earliest, last = latest;
    int right = extent.width - 1, bottom = extent.height - 1;
    for (const event& e : more) {
        on += e.p;
        first = std::min(first, e.t);
        last = std::max(last, e.t);
        right = std::max<int>(right, e.x);
        bottom = std::max<int>(bottom, e.y);
    }
    *this = {events + more.size(),    on_events + on, first, last,
             {right + 1, bottom + 1}, stated_sensor};
}

event_summary summarise(event_reader& reader)
{
    event_summary summary;
    summary.stated_sensor = reader.sensor;
    for (auto piece = reader.next(); !piece.empty(); piece = reader.next())
        summary.add(piece);
    return summary;
}

recording_summary summarise(const recording& input)
{
    recording_summary summary;
    if (const auto* signal = std::get_if<sampled_signal>(&input.content)) {
        summary.kind = "signal";
        summary.shape.channels = signal->channels;
        summary.samples = signal->samples();
        summary.sample_rate = signal->sample_rate;
    } else if (const auto* ready = std::get_if<binned_spikes>(&input.content)) {
        summary.kind = "spikes";
        summary.shape = ready->shape;
        summary.steps = ready->raster.steps();
        summary.spikes = ready->raster.count();
    } else {
        summary.kind = "events";
        summary.format = input.events().format;
        summary.events = summarise(input.events());
    }
    return summary;
}

sensor_size likely_sensor(sensor_size extent)
{
    constexpr std::array<sensor_size, 11> well_known{{{32, 32},
                                                      {34, 34},
                                                      {64, 64},
                                                      {128, 128},
                                                      {240, 180},
                                                      {304, 240},
                                                      {320, 240},
                                                      {346, 260},
                                                      {320, 320},
                                                      {640, 480},
                                                      {1280, 720}}};
    const auto nearly_fills = [](int used, int side) { return used <= side && used >= 0.9 * side; };
    for (const auto& sensor : well_known)
        if (nearly_fills(extent.width, sensor.width) && nearly_fills(extent.height, sensor.height))
            return sensor;
    return extent;
}

event_picture::event_picture(event_reader& reader, const event_summary& summary)
    : by_time(2 * time_bins)
{
    constexpr std::size_t longest_side = 640;
    const auto sensor = summary.stated_sensor.value_or(likely_sensor(summary.extent));
    pool = divide_up(std::max({sensor.width, sensor.height, 1}), longest_side);
    shape = {2, divide_up(sensor.height, pool), divide_up(sensor.width, pool)};
    by_place.resize(shape.size());
    const double bins_per_us = time_bins / (summary.duration_us() + 1.0);
    for (auto piece = reader.next(); !piece.empty(); piece = reader.next())
        for (const event& e : piece) {
            if (!sensor.holds(e))
                continue;
            ++by_place[(e.p * shape.height + e.y / pool) * shape.width + e.x / pool];
            const double bin = static_cast<double>(e.t - summary.earliest) * bins_per_us;
            ++by_time[e.p * time_bins +
                      static_cast<std::size_t>(std::clamp(bin, 0.0, time_bins - 1.0))];
        }
}

} // namespace gr::neurojscc::events

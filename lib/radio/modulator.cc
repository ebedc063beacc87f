// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/modulator.h"

#include <gnuradio/neurojscc/core/error.h>

#include "radio/slot_kernels.h"

namespace gr::neurojscc::radio {

modulator::modulator(const settings& radio, std::size_t lanes)
    : d_shape(radio.pulse_taps()), d_pulse(d_shape.begin(), d_shape.end()), d_lanes(lanes),
      d_step_slots(radio.slots_per_step(lanes))
{
}

void modulator::set_scale(double scale)
{
    require_between("scale", scale, 0, 1e6);
    std::ranges::transform(d_shape, d_pulse.begin(),
                           [=](float tap) { return static_cast<float>(scale * tap); });
}

std::span<sample> modulator::silence(std::size_t slots, output_queue<sample>& out) const
{
    const auto samples = out.append(slots * d_pulse.size());
    std::ranges::fill(std::as_writable_bytes(samples), std::byte{});
    return samples;
}

void modulator::process(std::span<const std::uint8_t> spikes, output_queue<sample>& out)
{
    if (d_step_slots == d_lanes) {
        put_spikes(spikes, spikes.size(), out);
        return;
    }
    for (std::size_t first = 0; first < spikes.size(); first += d_lanes)
        put_spikes(spikes.subspan(first, d_lanes), d_step_slots, out);
}

void modulator::put_spikes(std::span<const std::uint8_t> spikes,
                           std::size_t slots,
                           output_queue<sample>& out)
{
    const auto samples = silence(slots, out);
    find_pulses(spikes, d_fired);
    for (const auto slot : d_fired)
        std::ranges::copy(d_pulse, &samples[slot * d_pulse.size()]);
}

void modulator::put_chips(std::span<const chip> chips,
                          std::int64_t first,
                          std::int64_t end,
                          output_queue<sample>& out) const
{
    const auto samples = silence(end - first, out);
    for (const auto& one : chips)
        std::ranges::transform(d_pulse, &samples[(one.slot - first) * d_pulse.size()],
                               [&](sample tap) { return one.amplitude * tap; });
}

frame_writer::frame_writer(const frame_format& format)
    : d_layout(format), d_slots(format.radio, format.lanes)
{
}

void frame_writer::begin(std::uint64_t sequence, std::size_t steps, output_queue<sample>& out)
{
    require_between("a frame's steps", static_cast<double>(steps), 1, frame_layout::most_steps);
    const frame_header fields{static_cast<std::uint16_t>(sequence),
                              static_cast<std::uint16_t>(steps), d_layout.format().fingerprint};
    d_slots.put_chips(d_layout.preamble(), -frame_layout::edge_slots, frame_layout::header_slot,
                      out);
    d_slots.put_chips(d_layout.header(fields), frame_layout::header_slot, frame_layout::header_end,
                      out);
    d_steps_left = steps;
    d_written = 0;
}

void frame_writer::write(std::span<const std::uint8_t> spikes, output_queue<sample>& out)
{
    for (std::size_t first = 0; first < spikes.size(); first += d_slots.lanes())
        write_step(spikes.subspan(first, d_slots.lanes()), out);
}

void frame_writer::complete(output_queue<sample>& out)
{
    while (d_steps_left)
        write_step({}, out);
}

void frame_writer::write_step(std::span<const std::uint8_t> spikes, output_queue<sample>& out)
{
    constexpr std::size_t segment_slots = frame_layout::segment_slots;
    for (std::size_t left = d_layout.step_slots(); left > 0;) {
        if (d_written % segment_slots == 0) {
            const auto pilot = d_layout.pilot(d_written / segment_slots);
            d_slots.put_chips({&pilot, 1}, pilot.slot - frame_layout::guard_slots,
                              pilot.slot + frame_layout::guard_slots + 1, out);
        }
        const std::size_t slots = std::min(left, segment_slots - d_written % segment_slots);
        const std::size_t lanes = std::min(slots, spikes.size());
        d_slots.put_spikes(spikes.first(lanes), slots, out);
        spikes = spikes.subspan(lanes);
        left -= slots;
        d_written += slots;
    }
    if (--d_steps_left == 0)
        d_slots.put_spikes({}, frame_layout::edge_slots, out);
}

} // namespace gr::neurojscc::radio

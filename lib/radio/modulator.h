// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/radio/channel_spec.h>
#include <gnuradio/neurojscc/radio/frame_layout.h>

#include "radio/output_queue.h"

namespace gr::neurojscc::radio {

// Spikes to bare slots: a pulse for each spike and silence for the rest.
class modulator
{
public:
    modulator(const settings& radio, std::size_t lanes);

    // Whole steps, a byte for each lane.
    void process(std::span<const std::uint8_t> spikes, output_queue<sample>& out);

    // `slots` slots, with pulses where `spikes`, which may be shorter, has them.
    void
    put_spikes(std::span<const std::uint8_t> spikes, std::size_t slots, output_queue<sample>& out);
    // The slots from `first` up to `end`, silent but for the chips.
    void put_chips(std::span<const chip> chips,
                   std::int64_t first,
                   std::int64_t end,
                   output_queue<sample>& out) const;

    // Multiplies every sample; a pulse has unit energy at 1.
    void set_scale(double scale);
    std::size_t lanes() const { return d_lanes; }
    std::size_t samples_per_step() const { return d_step_slots * d_shape.size(); }

private:
    std::span<sample> silence(std::size_t slots, output_queue<sample>& out) const;

    std::vector<float> d_shape;
    std::vector<sample> d_pulse; // scaled
    std::size_t d_lanes;
    std::size_t d_step_slots;
    std::vector<std::uint32_t> d_fired;
};

// Spikes to frames, one for each example.
class frame_writer
{
public:
    explicit frame_writer(const frame_format& format);

    // Writes the preamble and the header. The frame before must be complete.
    void begin(std::uint64_t sequence, std::size_t steps, output_queue<sample>& out);
    // At most steps_left() whole steps. The last one ends the frame.
    void write(std::span<const std::uint8_t> spikes, output_queue<sample>& out);
    // Fills the steps that are left with silence.
    void complete(output_queue<sample>& out);

    std::size_t steps_left() const { return d_steps_left; }
    const frame_layout& layout() const { return d_layout; }
    void set_scale(double scale) { d_slots.set_scale(scale); }

private:
    void write_step(std::span<const std::uint8_t> spikes, output_queue<sample>& out);

    frame_layout d_layout;
    modulator d_slots;
    std::size_t d_steps_left = 0;
    std::size_t d_written = 0; // slots of the example
};

} // namespace gr::neurojscc::radio

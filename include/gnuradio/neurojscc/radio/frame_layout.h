// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/radio/settings.h>

#include <cstdint>
#include <string>

namespace gr::neurojscc::radio {

// What both ends of a link must agree on. Each takes it from its copy of the model.
struct frame_format {
    settings radio{};
    std::size_t lanes = 1;
    std::size_t steps = 1; // of a usual example
    double density = 0.01; // its pulses a slot
    double sigma = 0;      // the noise that the link was made for
    std::uint16_t fingerprint = 0;

    // A JSON object with any of these members.
    static frame_format parse(std::string_view text);
    std::string to_text() const;
};

struct frame_header {
    std::uint16_t sequence = 0;
    std::uint16_t steps = 0;
    std::uint16_t fingerprint = 0;

    bool operator==(const frame_header&) const = default;
};

// A pulse that is not a spike. Its amplitude has a sign.
struct chip {
    std::int64_t slot = 0;
    float amplitude = 0;
};

// Where everything lies in a frame, and how strong it is. Slot 0 is the preamble's first.
//
//     silence | preamble | header | pilot, segment | pilot, segment | ... | silence
//
// The segments, joined, are the example's steps. docs/air-format.md has the details.
class frame_layout
{
public:
    static constexpr int edge_slots = 32; // of silence at each end
    static constexpr int preamble_slots = 64;
    static constexpr int echo_slots = 3; // either side of the strongest path, that are gathered
    static constexpr int guard_slots = 2 * echo_slots;
    static constexpr int header_chips = 140;
    static constexpr int header_spacing = echo_slots + 1;
    static constexpr int header_slot = preamble_slots + guard_slots;
    static constexpr int header_end = header_slot + header_chips * header_spacing;
    static constexpr int segment_slots = 512;
    static constexpr int pilot_period = guard_slots + 1 + guard_slots + segment_slots;
    static constexpr std::size_t most_steps = 65535;

    explicit frame_layout(const frame_format& format);

    const frame_format& format() const { return d_format; }
    std::size_t step_slots() const { return d_step_slots; }
    float header_amplitude() const { return d_header_amplitude; }

    std::vector<chip> preamble() const;
    std::vector<chip> header(const frame_header& fields) const;
    chip pilot(std::size_t segment) const;
    static std::int64_t segment_slot(std::size_t segment);

    std::size_t segments(std::size_t steps) const;
    // From the first silent slot to the last.
    std::size_t frame_samples(std::size_t steps) const;
    // Of preamble, header and pilots, in pulses.
    double overhead_energy(std::size_t steps) const;
    // What that costs a usual example.
    double overhead_db() const;
    // The largest amplitude of any chip or spike.
    float peak_amplitude() const;

private:
    frame_format d_format;
    std::size_t d_step_slots;
    float d_preamble_amplitude;
    float d_header_amplitude;
    float d_pilot_amplitude;
};

} // namespace gr::neurojscc::radio

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/radio/frame_layout.h>

#include <gnuradio/neurojscc/core/aligned.h>

#include "radio/header_code.h"
#include "radio/json_fields.h"

#include <bit>
#include <cmath>

namespace gr::neurojscc::radio {
namespace {

constexpr double preamble_share = 0.35, header_share = 0.38, pilot_share = 0.27;

// The first pilots have twice the amplitude, while the carrier and clock offsets are still rough.
constexpr std::size_t strong_pilots = 8;

// In units of a later pilot's.
double pilot_energy(std::size_t segments)
{
    return static_cast<double>(segments + 3 * std::min(segments, strong_pilots));
}

double payload_energy(const frame_format& format)
{
    return std::max(format.density * static_cast<double>(format.lanes * format.steps), 1.0);
}

double energy_to_spend(const frame_format& format)
{
    constexpr double usual_db = 0.8;
    constexpr double least_over_noise =
        500; // E/N0 at which a first header is read with 3 dB in hand
    const auto costing = [&](double db) {
        return payload_energy(format) * (std::pow(10, db / 10) - 1);
    };
    if (format.radio.overhead_db > 0)
        return costing(format.radio.overhead_db);
    return std::max(costing(usual_db), least_over_noise * 2 * format.sigma * format.sigma);
}

float amplitude_of(double energy) { return static_cast<float>(std::sqrt(energy)); }

} // namespace

frame_format frame_format::parse(std::string_view text)
{
    const auto json = parse_json(text, "frame format");
    json_fields fields(json, "frame format");
    frame_format format;
    fields.read("radio", format.radio);
    fields.read("lanes", format.lanes);
    fields.read("steps", format.steps);
    fields.read("density", format.density);
    fields.read("sigma", format.sigma);
    fields.read("fingerprint", format.fingerprint);
    fields.refuse_others();
    return format;
}

std::string frame_format::to_text() const
{
    return nlohmann::json{{"radio", radio},     {"lanes", lanes}, {"steps", steps},
                          {"density", density}, {"sigma", sigma}, {"fingerprint", fingerprint}}
        .dump();
}

frame_layout::frame_layout(const frame_format& format)
    : d_format(format), d_step_slots(format.radio.slots_per_step(format.lanes))
{
    format.radio.validate();
    require_between("a frame's steps", static_cast<double>(format.steps), 1, most_steps);
    require_between("density", format.density, 0, 1);
    require_between("sigma", format.sigma, 0, 1e3);
    const double energy = energy_to_spend(format);
    d_preamble_amplitude = amplitude_of(preamble_share * energy / preamble_slots);
    d_header_amplitude = amplitude_of(header_share * energy / header_chips);
    d_pilot_amplitude = amplitude_of(pilot_share * energy / pilot_energy(segments(format.steps)));
}

// Rudin and Shapiro's sequence, one of a Golay pair: preamble_search relies on its recursion.
std::vector<chip> frame_layout::preamble() const
{
    std::vector<chip> chips(preamble_slots);
    for (unsigned slot = 0; slot < chips.size(); ++slot) {
        const bool negative = std::popcount(slot & (slot >> 1)) % 2;
        chips[slot] = {slot, negative ? -d_preamble_amplitude : d_preamble_amplitude};
    }
    return chips;
}

std::vector<chip> frame_layout::header(const frame_header& fields) const
{
    const auto signs = encode_header(fields);
    std::vector<chip> chips(header_chips);
    for (int i = 0; i < header_chips; ++i)
        chips[i] = {header_slot + i * header_spacing, signs[i] * d_header_amplitude};
    return chips;
}

chip frame_layout::pilot(std::size_t segment) const
{
    const float strength = segment < strong_pilots ? 2 : 1;
    return {segment_slot(segment) - guard_slots - 1,
            scrambler_sign(segment) * strength * d_pilot_amplitude};
}

std::int64_t frame_layout::segment_slot(std::size_t segment)
{
    return header_end + static_cast<std::int64_t>(segment + 1) * pilot_period - segment_slots;
}

std::size_t frame_layout::segments(std::size_t steps) const
{
    return divide_up(steps * d_step_slots, segment_slots);
}

std::size_t frame_layout::frame_samples(std::size_t steps) const
{
    const std::size_t pilots = segments(steps) * (pilot_period - segment_slots);
    return (2 * edge_slots + header_end + pilots + steps * d_step_slots) * d_format.radio.sps;
}

double frame_layout::overhead_energy(std::size_t steps) const
{
    return preamble_slots * std::pow(d_preamble_amplitude, 2) +
           header_chips * std::pow(d_header_amplitude, 2) +
           pilot_energy(segments(steps)) * std::pow(d_pilot_amplitude, 2);
}

double frame_layout::overhead_db() const
{
    return 10 * std::log10(1 + overhead_energy(d_format.steps) / payload_energy(d_format));
}

float frame_layout::peak_amplitude() const
{
    return std::max({1.0f, d_preamble_amplitude, d_header_amplitude, 2 * d_pilot_amplitude});
}

} // namespace gr::neurojscc::radio

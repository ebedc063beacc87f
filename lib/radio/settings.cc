// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/radio/settings.h>

#include "radio/json_fields.h"

#include <cmath>
#include <numeric>

namespace gr::neurojscc::radio {
namespace {

double energy_of(const std::vector<float>& taps)
{
    return std::inner_product(taps.begin(), taps.end(), taps.begin(), 0.0);
}

// A Gaussian's first derivative, centred in the slot.
std::vector<float> monopulse(int sps, double width)
{
    std::vector<float> taps(sps);
    for (int n = 0; n < sps; ++n) {
        const double t = (n - (sps - 1) / 2.0) / (width * sps / 6);
        taps[n] = static_cast<float>(-t * std::exp(-t * t / 2));
    }
    return taps;
}

} // namespace

detector_kind parse_detector(std::string_view name)
{
    require(name == "coherent" || name == "envelope",
            "detector must be coherent or envelope, not {}", name);
    return name == "coherent" ? detector_kind::coherent : detector_kind::envelope;
}

const char* name_of(detector_kind kind)
{
    return kind == detector_kind::coherent ? "coherent" : "envelope";
}

void settings::validate() const
{
    require_between("sps", sps, 2, 64);
    require_between("pulse_width", pulse_width, 2.0 / sps, 1);
    require(pulse.size() <= static_cast<std::size_t>(sps),
            "a pulse of {} taps does not fit a slot of {} samples", pulse.size(), sps);
    require(pulse.empty() || std::isnormal(energy_of(pulse)),
            "the pulse's taps must be finite and not all zero");
    require_between("step_period", step_period, 0, 1 << 20);
    require_between("threshold", threshold, 0.01, 100);
    require_between("false_alarm", false_alarm, 0, 0.5);
    require_between("overhead_db", overhead_db, 0, 30);
    require_between("max_carrier_offset", max_carrier_offset, 0, 0.05);
}

std::vector<float> settings::pulse_taps() const
{
    validate();
    auto taps = pulse.empty() ? monopulse(sps, pulse_width) : pulse;
    taps.resize(sps);
    const double norm = std::sqrt(energy_of(taps));
    for (auto& tap : taps)
        tap = static_cast<float>(tap / norm);
    return taps;
}

std::size_t settings::slots_per_step(std::size_t lanes) const
{
    require_between("lanes", static_cast<double>(lanes), 1, 1 << 20);
    const auto period = static_cast<std::size_t>(step_period);
    require(period == 0 || period >= lanes, "a step_period of {} slots cannot hold {} lanes",
            period, lanes);
    return std::max(period, lanes);
}

void to_json(nlohmann::json& json, const settings& radio)
{
    json = {{"sps", radio.sps},
            {"pulse_width", radio.pulse_width},
            {"pulse", radio.pulse},
            {"step_period", radio.step_period},
            {"detector", name_of(radio.detector)},
            {"threshold", radio.threshold},
            {"false_alarm", radio.false_alarm},
            {"overhead_db", radio.overhead_db},
            {"max_carrier_offset", radio.max_carrier_offset}};
}

void from_json(const nlohmann::json& json, settings& radio)
{
    json_fields fields(json, "radio settings");
    fields.read("sps", radio.sps);
    fields.read("pulse_width", radio.pulse_width);
    fields.read("pulse", radio.pulse);
    fields.read("step_period", radio.step_period);
    if (std::string detector; fields.read("detector", detector))
        radio.detector = parse_detector(detector);
    fields.read("threshold", radio.threshold);
    fields.read("false_alarm", radio.false_alarm);
    fields.read("overhead_db", radio.overhead_db);
    fields.read("max_carrier_offset", radio.max_carrier_offset);
    fields.refuse_others();
    radio.validate();
}

} // namespace gr::neurojscc::radio

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/radio/channel_spec.h>

#include "radio/json_fields.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <numeric>

template <>
struct nlohmann::adl_serializer<std::complex<float>> {
    static void to_json(json& json, std::complex<float> z) { json = {z.real(), z.imag()}; }
    static void from_json(const json& json, std::complex<float>& z)
    {
        const auto parts = json.is_number() ? std::array{json.get<float>(), 0.0f}
                                            : json.get<std::array<float, 2>>();
        z = {parts[0], parts[1]};
    }
};

namespace gr::neurojscc::radio {
namespace {

constexpr double longest_echo = 1024; // samples
constexpr std::size_t most_paths = 64;

// The delays suit 8 samples a slot, at which the echoes span two slots. The fixed taps are scaled
// so that the default pulse arrives with unit energy.
constexpr std::array<std::pair<const char*, const char*>, 5> presets{{
    {"awgn", "{}"},
    {"multipath", R"({"taps": [0.8378, 0, 0, 0, 0, 0, 0, [0.2932, 0.2932], 0, 0, 0,
                               [-0.2094, 0.1257], 0, 0, 0, 0, [0.1676, -0.0838]]})"},
    {"fading", R"({"delays": [0, 6.4, 13.7], "powers": [0.5, 0.3, 0.2], "doppler": 5e-7})"},
    {"rician", R"({"delays": [0, 9.5], "powers": [0.9, 0.1], "k_factor": 6, "doppler": 5e-7})"},
    {"sdr", R"({"preset": "multipath", "delay": 1234.4, "phase": 2, "carrier_offset": 0.007,
                "clock_offset": 15, "phase_noise": 0.1, "dc": [0.1, -0.05], "bits": 8})"},
}};

channel_spec preset(std::string_view name)
{
    for (const auto& [known, description] : presets)
        if (name == known)
            return parse_channel(description);
    fail("no channel is called {}; there are {}, or give a JSON object", name,
         fmt::join(channel_presets(), ", "));
}

void validate_paths(const channel_spec& channel)
{
    require(channel.taps.empty() || !channel.fades(),
            "a channel has fixed taps or a fading profile, not both");
    require(channel.taps.size() <= longest_echo, "a channel has at most {} taps", longest_echo);
    double energy = 0;
    for (const sample tap : channel.taps)
        energy += std::norm(std::complex<double>(tap));
    if (!channel.taps.empty())
        require_between("the energy of the channel's taps", energy, 1e-12, 1e12);

    require(channel.delays.size() == channel.powers.size(),
            "a fading profile needs as many powers as delays");
    require(channel.delays.size() <= most_paths, "a profile has at most {} paths", most_paths);
    for (const double delay : channel.delays)
        require_between("a path's delay", delay, 0, longest_echo);
    for (const double power : channel.powers)
        require_between("a path's power", power, 1e-12, 1e12);
}

} // namespace

void channel_spec::validate() const
{
    validate_paths(*this);
    require_between("k_factor", k_factor, 0, 1e6);
    require_between("doppler", doppler, 0, 1e-3);
    require_between("gain", gain, 1e-6, 1e6);
    require_between("delay", delay, 0, 1 << 20);
    require_between("phase", phase, -1e3, 1e3);
    require_between("carrier_offset", carrier_offset, -0.5, 0.5);
    require_between("clock_offset", clock_offset, -1000, 1000);
    require_between("phase_noise", phase_noise, 0, 10);
    require_between("dc", std::abs(dc), 0, 1e6);
    require(bits == 0 || (bits >= 2 && bits <= 16), "bits must be 0 or 2 to 16, not {}", bits);
    require_between("full_scale", full_scale, 1e-6, 1e6);
}

void channel_spec::set_exponential_profile(double delay_spread)
{
    constexpr int paths = 16;
    constexpr double decay = 0.5; // nepers of power from one path to the next
    require_between("delay_spread", delay_spread, 0.1, 100);
    delays.clear();
    powers.clear();
    double total = 0, mean = 0, square = 0;
    for (int path = 0; path < paths; ++path) {
        powers.push_back(std::exp(-decay * path));
        total += powers.back();
        mean += powers.back() * path;
        square += powers.back() * path * path;
    }
    const double spread_in_paths = std::sqrt(square / total - mean * mean / (total * total));
    for (int path = 0; path < paths; ++path)
        delays.push_back(path * delay_spread / spread_in_paths);
}

channel_spec channel_spec::with_taps(const std::vector<sample>& fixed) const
{
    auto changed = *this;
    if (!fixed.empty()) {
        changed.taps = fixed;
        changed.delays = changed.powers = {};
    }
    return changed;
}

channel_spec channel_spec::synchronised() const
{
    auto left = *this;
    left.delay = left.phase = left.carrier_offset = left.clock_offset = left.phase_noise = 0;
    left.dc = 0;
    return left;
}

std::string channel_spec::to_text() const { return nlohmann::json(*this).dump(); }

std::vector<std::string> channel_presets()
{
    std::vector<std::string> names;
    names.reserve(presets.size());
    for (const auto& entry : presets)
        names.emplace_back(entry.first);
    return names;
}

channel_spec parse_channel(std::string_view text)
{
    return text.starts_with('{') ? parse_json(text, "channel").get<channel_spec>() : preset(text);
}

// The members that JSON spells as C++ does.
template <class Spec, class Visit>
static void for_each_member(Spec& channel, const Visit& visit)
{
    visit("taps", channel.taps);
    visit("delays", channel.delays);
    visit("powers", channel.powers);
    visit("k_factor", channel.k_factor);
    visit("doppler", channel.doppler);
    visit("gain", channel.gain);
    visit("delay", channel.delay);
    visit("phase", channel.phase);
    visit("carrier_offset", channel.carrier_offset);
    visit("clock_offset", channel.clock_offset);
    visit("phase_noise", channel.phase_noise);
    visit("dc", channel.dc);
    visit("bits", channel.bits);
    visit("full_scale", channel.full_scale);
}

void to_json(nlohmann::json& json, const channel_spec& channel)
{
    json = nlohmann::json::object();
    for_each_member(channel, [&](const char* key, const auto& value) { json[key] = value; });
}

void from_json(const nlohmann::json& json, channel_spec& channel)
{
    if (json.is_string()) {
        channel = parse_channel(json.get<std::string>());
        return;
    }
    json_fields fields(json, "channel");
    if (std::string name; fields.read("preset", name))
        channel = preset(name);
    for_each_member(channel, [&](const char* key, auto& value) { fields.read(key, value); });
    if (double spread = 0; fields.read("delay_spread", spread))
        channel.set_exponential_profile(spread);
    fields.refuse_others();
    channel.validate();
}

} // namespace gr::neurojscc::radio

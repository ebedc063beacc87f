// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <complex>
#include <string>
#include <string_view>
#include <vector>

namespace gr::neurojscc::radio {

using sample = std::complex<float>;

// Everything between two antennas' samples except the noise. Times are in samples and
// frequencies in cycles a sample.
struct channel_spec {
    std::vector<sample> taps{}; // fixed echoes, used as given; none for a single path

    // Or fading paths. The powers are scaled to a sum of 1.
    std::vector<double> delays{};
    std::vector<double> powers{};
    double k_factor = 0; // the first path's steady power over its fading power; 0 is Rayleigh
    double doppler = 0;  // the largest shift

    double gain = 1; // of the signal's amplitude, ahead of the noise

    // What a receiver has to find and track.
    double delay = 0;
    double phase = 0; // radians
    double carrier_offset = 0;
    double clock_offset = 0; // ppm by which the transmitter's clock is fast
    double phase_noise = 0;  // radians rms that the phase walks in 10,000 samples

    // The receiver's converter.
    sample dc{};
    int bits = 0; // 0 leaves the samples as floats
    double full_scale = 4;

    void validate() const;
    bool fades() const { return !delays.empty(); }
    // Paths with an exponential power-delay profile of this rms delay spread.
    void set_exponential_profile(double delay_spread);
    // With these in place of its paths, if there are any.
    channel_spec with_taps(const std::vector<sample>& fixed) const;
    // The channel that is left for a receiver which knows timing and carrier exactly.
    channel_spec synchronised() const;
    // JSON, which parse_channel reads.
    std::string to_text() const;

    bool operator==(const channel_spec&) const = default;
};

std::vector<std::string> channel_presets();
// A preset's name, or a JSON object as for from_json.
channel_spec parse_channel(std::string_view text);

void to_json(nlohmann::json& json, const channel_spec& channel);
// A preset's name, or an object with any of the members above, "preset" to start from, and
// "delay_spread" for an exponential profile. A complex number is [real, imaginary].
void from_json(const nlohmann::json& json, channel_spec& channel);

} // namespace gr::neurojscc::radio

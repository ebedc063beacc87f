// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstddef>
#include <string_view>
#include <vector>

namespace gr::neurojscc::radio {

enum class detector_kind {
    coherent, // the real part of the matched filter's output
    envelope, // its magnitude, which needs no carrier phase
};

detector_kind parse_detector(std::string_view name);
const char* name_of(detector_kind kind);

// How spikes become samples and samples spikes. A model stores these.
struct settings {
    int sps = 8;                // samples in a slot
    double pulse_width = 1;     // six standard deviations of the monopulse's Gaussian, in slots
    std::vector<float> pulse{}; // another shape, at most one slot long, at any scale
    int step_period = 0;        // slots from one step to the next; 0 for no silence between them

    detector_kind detector = detector_kind::coherent;
    double threshold = 0.5; // a pulse has height 1
    // If above 0, the threshold rises with the noise so that an empty slot fires at most this
    // often.
    double false_alarm = 0;

    // Energy of preamble, header and pilots, as a loss in dB against the payload alone. 0 spends
    // 0.8 dB, or more if a frame could not otherwise be found at the model's own SNR.
    double overhead_db = 0;
    double max_carrier_offset = 0.01; // that a blind receiver searches, in cycles a sample

    void validate() const;
    // One slot, with unit energy.
    std::vector<float> pulse_taps() const;
    // Refuses a step period too short for the lanes.
    std::size_t slots_per_step(std::size_t lanes) const;

    bool operator==(const settings&) const = default;
};

void to_json(nlohmann::json& json, const settings& radio);
// Missing keys keep their defaults; unknown keys and bad values are refused.
void from_json(const nlohmann::json& json, settings& radio);

} // namespace gr::neurojscc::radio

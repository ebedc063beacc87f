// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// How a recording becomes the spikes that drive an encoder. A model stores one front end, so that
// training and live use treat their input alike.

#include <gnuradio/neurojscc/events/recording.h>

#include <nlohmann/json_fwd.hpp>

namespace gr::neurojscc::events {

struct region {
    int x = 0;
    int y = 0;
    int width = 0;
    int height = 0;

    bool operator==(const region&) const = default;
};

// `both` gives two channels, darker then brighter. The others give one.
enum class polarity_mode { both, merge, on, off };

polarity_mode polarity_named(std::string_view name);
std::string_view name_of(polarity_mode mode);

// Events are filtered, flipped, cropped, pooled and counted, in that order. The defaults suit
// N-MNIST and the simulator.
struct event_binning {
    sensor_size sensor{34, 34};
    bool sensor_stated = false; // by the recordings, rather than judged from their events
    // The least share of the sensor's width or height that a training recording reached.
    double least_reach = 0;

    // An event is kept only if a neighbouring pixel fired this recently. 0 keeps all.
    std::int64_t denoise_us = 0;
    bool flip_x = false;
    bool flip_y = false;
    region crop{0, 0, 34, 34};
    int pool = 1; // a cell is this many pixels wide and high
    polarity_mode polarity = polarity_mode::both;
    std::int64_t duration_us = 300'000; // from a recording's first event
    int events_per_spike = 1;           // in one cell and step

    // A stream's example starts once this many pixels fire within a sixteenth of the duration.
    int activity = 24;

    grid shape() const;
    bool operator==(const event_binning&) const = default;
};

// Each channel, and each of its frequency bands, is followed by a delta modulator, which moves by
// one threshold at a time. Level l spikes in a step with at least 2^l moves. The grid is
// {down and up, channels * (1 + bands), levels}.
struct delta_coding {
    std::vector<float> thresholds{0.1f}; // one for each channel
    std::size_t samples_per_step = 1;
    std::size_t levels = 1;
    std::size_t bands = 0;
    double sample_rate = 0; // Hz; 0 if unknown

    grid shape() const { return {2, thresholds.size() * (1 + bands), levels}; }
    void validate() const;
    bool operator==(const delta_coding&) const = default;
};

// For input that is spikes already.
struct ready_spikes {
    grid layout;

    grid shape() const { return layout; }
    bool operator==(const ready_spikes&) const = default;
};

struct front_end {
    static constexpr std::size_t most_steps = 1 << 16;
    static constexpr std::size_t most_inputs = 1 << 20;
    static constexpr std::size_t most_spikes = 1 << 28; // steps * inputs

    std::variant<event_binning, delta_coding, ready_spikes> coding;
    std::size_t steps = 80;

    // A step's spikes are ordered by channel, then row, then column.
    grid shape() const;
    // Whether rows and columns are a picture, which may be shifted or turned to augment it.
    bool is_image() const;
    // The length of a step in real time; 0 if unknown.
    double step_seconds() const;
    // One line.
    std::string describe() const;
    void validate() const;

    // One example, [steps, shape().size()]. Binned spikes of that size pass through any front end.
    // Refuses a recording of another kind, sensor or sample rate.
    spike_raster bin(const recording& input, const read_options& options = {}) const;

    bool operator==(const front_end&) const = default;
};

void to_json(nlohmann::json& json, const front_end& value);
// Validates.
void from_json(const nlohmann::json& json, front_end& value);

// What the user asks of a front end. Whatever is left unset is chosen from the training set.
struct front_end_options {
    std::size_t preferred_steps = 80; // gives way to binned input and to short signals
    std::optional<std::size_t> steps;
    std::optional<double> duration; // seconds

    // For events.
    std::optional<region> crop;
    std::optional<int> pool;
    std::optional<polarity_mode> polarity;
    std::optional<int> events_per_spike;
    bool flip_x = false;
    bool flip_y = false;
    double denoise = 0; // seconds

    // For signals.
    std::optional<float> delta;
    std::optional<std::size_t> levels;
    std::optional<std::size_t> bands;
};

} // namespace gr::neurojscc::events

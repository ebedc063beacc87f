// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// What a file or an array can hold: events, a sampled signal, or spikes that are already binned.

#include <gnuradio/neurojscc/core/spikes.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace gr::neurojscc::events {

// Has no padding, so that an array of them is also a plain NumPy array.
struct event {
    std::int64_t t; // µs
    std::int16_t x;
    std::int16_t y;
    std::int32_t p; // 1 for brighter, 0 for darker

    bool operator==(const event&) const = default;
};

struct sensor_size {
    static constexpr int longest_side = 32768;
    static constexpr std::size_t most_pixels = 1 << 23;

    int width = 0;
    int height = 0;

    std::size_t pixels() const { return static_cast<std::size_t>(width) * height; }
    bool holds(const event& e) const { return e.x < width && e.y < height; }
    bool is_possible() const
    {
        return width > 0 && height > 0 && width <= longest_side && height <= longest_side &&
               pixels() <= most_pixels;
    }
    // Refuses a size that is not possible.
    void validate() const;
    bool operator==(const sensor_size&) const = default;
};

using warning_sink = std::function<void(const std::string&)>;

// Prints each different warning once, and only the first few. Any thread may call it.
warning_sink warnings_to_stderr();

struct read_options {
    // The order of a table's columns, such as "x,y,p,t"; other names are passed over. If empty, the
    // header or the values decide.
    std::string columns;
    // Of a table's times: "s", "ms", "us" or "ns". If empty, the header or the values decide.
    std::string time_unit;
    // Replaces what the file states.
    std::optional<sensor_size> sensor;
    // Scales a recording from another sensor onto the model's, where it would be refused.
    bool fit_sensor = false;
    warning_sink warn = warnings_to_stderr();

    void validate() const;
};

// Events in the order stored, a piece at a time. Coordinates are never negative.
class event_reader
{
public:
    static constexpr std::size_t least_room = 16;

    virtual ~event_reader() = default;

    // Fills the start of `room`, which holds at least least_room events, and returns how many it
    // wrote: none only at the end.
    virtual std::size_t read(std::span<event> room) = 0;
    // The same, into the reader's own buffer, which stays valid until the next call.
    std::span<event> next();

    std::string format;
    std::optional<sensor_size> sensor; // if the recording states it

private:
    std::unique_ptr<event[]> d_buffer;
};

struct sampled_signal {
    static constexpr std::size_t most_values = 1 << 28;
    static constexpr std::size_t most_channels = 1024;

    std::size_t channels = 1;
    double sample_rate = 0;    // Hz; 0 if unknown
    std::vector<float> values; // [samples, channels], all finite

    std::size_t samples() const { return values.size() / channels; }
};

struct binned_spikes {
    grid shape;
    spike_raster raster;
};

// Movable only. Its events can be read once.
struct recording {
    std::string name; // for messages
    std::variant<std::unique_ptr<event_reader>, sampled_signal, binned_spikes> content;

    // Refuses a recording that holds something else.
    event_reader& events() const;
    // "events", "a sampled signal" or "binned spikes".
    std::string_view kind() const;
};

// Knows a format by the file's first bytes, or else by its extension.
recording open_recording(const std::filesystem::path& path, const read_options& options = {});

// The same for a file's bytes, which must outlive the recording.
recording open_recording(const std::string& name,
                         std::span<const std::byte> file,
                         const read_options& options = {});

// A NumPy array, given by the dictionary of its .npy header and by its bytes, which must outlive
// the recording.
recording open_array(const std::string& name,
                     std::string_view header,
                     std::span<const std::byte> values,
                     const read_options& options = {});

// Events that are already in memory.
recording events_in_memory(const std::string& name,
                           std::shared_ptr<const std::vector<event>> events,
                           std::optional<sensor_size> sensor = {});

std::vector<event> read_all(event_reader& reader);

} // namespace gr::neurojscc::events

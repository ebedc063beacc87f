// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace gr::neurojscc {

// How a vector of spikes is laid out in space. A plain list of n neurons is {n, 1, 1}.
struct grid {
    std::size_t channels = 1;
    std::size_t height = 1;
    std::size_t width = 1;

    std::size_t pixels() const { return height * width; }
    std::size_t size() const { return channels * pixels(); }
    bool operator==(const grid&) const = default;
};

// Writes the indices of the bytes that are not zero, in order, and returns how many there are.
// `indices` needs room for one for each byte.
std::size_t find_spikes(std::span<const std::uint8_t> spikes, std::uint32_t* indices);

// How many of the bytes are not zero.
std::size_t count_spikes(std::span<const std::uint8_t> spikes);

// One example's spikes, [steps, width], at one bit each.
class spike_raster
{
public:
    spike_raster() = default;
    // Silent.
    spike_raster(std::size_t steps, std::size_t width);
    // From one byte a spike, where anything but zero is a spike.
    spike_raster(std::size_t width, std::span<const std::uint8_t> spikes);

    std::size_t steps() const { return d_steps; }
    std::size_t width() const { return d_width; }
    std::size_t count() const;

    void set(std::size_t step, std::size_t index)
    {
        const std::size_t bit = step * d_width + index;
        d_words[bit / 64] |= std::uint64_t{1} << (bit % 64);
    }
    // To steps() * width() bytes of 0 or 1.
    void unpack(std::span<std::uint8_t> spikes) const;
    // Bit i of the flattened raster is bit i % 64 of word i / 64.
    std::span<const std::uint64_t> words() const { return d_words; }

    bool operator==(const spike_raster&) const = default;

private:
    std::size_t d_steps = 0;
    std::size_t d_width = 0;
    std::vector<std::uint64_t> d_words;
};

// Labelled examples of one size. A step's spikes are ordered by channel, then row, then column.
struct spike_set {
    static constexpr int unlabelled = -1;

    grid shape;
    std::size_t steps = 0;
    std::vector<std::string> classes;
    std::vector<spike_raster> examples;
    std::vector<int> labels; // indices into `classes`
    std::size_t skipped = 0; // examples left out because their class is not in `classes`

    std::size_t size() const { return examples.size(); }
};

} // namespace gr::neurojscc

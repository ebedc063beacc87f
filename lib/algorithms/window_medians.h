// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "comparators.h"

#include <gnuradio/neurojscc/algorithms/median_filter.h>
#include <gnuradio/neurojscc/core/aligned.h>

namespace gr::neurojscc::algorithms {

// The medians of all windows along a band of rows of exact keys. The band moves down an image by
// replacing its oldest row; the order of the rows does not matter to a median.
class window_medians
{
public:
    static constexpr std::size_t byte_levels = 256;

    explicit window_medians(const filter_config& config);

    // The most windows along the band.
    std::size_t capacity() const { return d_capacity; }
    // Starts a band of `count` windows.
    void start(std::size_t count);
    // Where to write the next row's count + window.columns - 1 keys; it holds the oldest row.
    std::byte* open_row();
    void close_row();
    // Writes `count` medians as items.
    void write(void* values);

    // What the kernels work on.
    enum class method {
        fixed_network, // compiled for the window's area, in registers
        network,       // a list of comparators
        sorted_window, // one row: keep the window sorted as it slides
        histogram,     // bytes: cumulative counts for each column
    };
    struct band {
        method way = method::network;
        extent window;
        std::size_t key_bytes = 1;
        std::size_t count = 0;
        std::size_t pitch = 0; // bytes from row to row
        aligned_vector<std::byte> keys;
        aligned_vector<std::byte> medians;
        aligned_vector<std::byte> scratch;
        std::vector<comparator> network;
    };

private:
    std::byte* oldest_row()
    {
        return d_band.keys.data() + d_rows % d_band.window.rows * d_band.pitch;
    }

    band d_band;
    item_type d_type;
    std::size_t d_capacity;
    std::size_t d_rows = 0; // since start()
};

// With sanitizers, the unrolled networks for 5x5 and 7x7 would take minutes to compile.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool has_large_networks = false;
#else
inline constexpr bool has_large_networks = true;
#endif

// The areas of window that have a network compiled for them.
constexpr bool has_fixed_network(std::size_t area)
{
    return area <= 9 || (has_large_networks && (area == 25 || area == 49));
}

// The 3x3 filter of an image with no NaN, and at least this size.
inline constexpr extent small_median_least{6, 66};
void small_median(items image, extent size, void* filtered);

void find_medians(window_medians::band& band);
// Adds a row of the band to its columns' cumulative counts, `times` being 1 or -1.
void count_row(window_medians::band& band, const std::byte* row, int times);

} // namespace gr::neurojscc::algorithms

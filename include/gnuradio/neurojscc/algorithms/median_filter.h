// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// Filters with one median_circuit for each output. Comparators need no range, so both are exact for
// every item type. A NaN that is counted ranks below all numbers.

#include <gnuradio/neurojscc/algorithms/items.h>

#include <memory>
#include <vector>

namespace gr::neurojscc::algorithms {

struct filter_config {
    static constexpr std::size_t max_side = 255;     // of a window with several rows
    static constexpr std::size_t max_window = 65535; // values

    extent window = {3, 3}; // both odd
    item_type type = item_type::float32;
    on_invalid policy = on_invalid::refuse;
};

class window_medians;

// For images, and for vectors as images of one row. Borders repeat the nearest pixel.
class median_filter
{
public:
    explicit median_filter(const filter_config& config);
    median_filter(median_filter&&) noexcept;
    ~median_filter();

    // Takes any number of images, end to end. `filtered` must not overlap them.
    report run(items images, extent size, void* filtered);

private:
    void filter_strip(items image, extent size, std::size_t first, std::size_t end, void* filtered);

    filter_config d_config;
    std::unique_ptr<window_medians> d_medians;
};

// For streams: each output is the median of the latest `window` samples, so it lags by half a
// window. Before the stream began, its first sample is taken to have repeated.
class running_median
{
public:
    running_median(std::size_t window, item_type type, on_invalid policy = on_invalid::refuse);
    running_median(running_median&&) noexcept;
    ~running_median();

    report run(items samples, void* filtered);
    void reset() { d_started = false; }

private:
    filter_config d_config;
    std::unique_ptr<window_medians> d_medians;
    bool d_started = false;
};

} // namespace gr::neurojscc::algorithms

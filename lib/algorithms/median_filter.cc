// SPDX-License-Identifier: GPL-3.0-or-later
#include "coding.h"
#include "window_medians.h"

#include <gnuradio/neurojscc/algorithms/order.h>
#include <gnuradio/neurojscc/core/error.h>

#include <cmath>

namespace gr::neurojscc::algorithms {
namespace {

std::unique_ptr<window_medians> checked_medians(const filter_config& config)
{
    const extent window = config.window;
    const std::size_t most = window.rows == 1 ? filter_config::max_window : filter_config::max_side;
    for (const std::size_t side : {window.rows, window.columns}) {
        require(side % 2 == 1, "a median window must be odd, not {}", side);
        require(side <= most, "a median window's side is at most {}, not {}", most, side);
    }
    return std::make_unique<window_medians>(config);
}

report checked_cost(const filter_config& config, items values)
{
    require_type(values, config.type);
    report spent = median_circuit::cost(config.window.area(), values.size);
    spent.invalid = count_beyond(values, INFINITY);
    require(spent.invalid == 0 || config.policy == on_invalid::count,
            "there is a NaN among the values");
    return spent;
}

// Repeats the first of `count` keys `before` times before them, and the last `after` times after.
void repeat_ends(std::byte* keys,
                 std::size_t key_bytes,
                 std::size_t before,
                 std::size_t count,
                 std::size_t after)
{
    with_width(key_bytes, [=]<class Key>(Key) {
        Key* first = reinterpret_cast<Key*>(keys);
        std::fill_n(first - before, before, first[0]);
        std::fill_n(first + count, after, first[count - 1]);
    });
}

} // namespace

median_filter::median_filter(const filter_config& config)
    : d_config(config), d_medians(checked_medians(config))
{
}
median_filter::median_filter(median_filter&&) noexcept = default;
median_filter::~median_filter() = default;

report median_filter::run(items images, extent size, void* filtered)
{
    require_length(size.rows, "the image");
    require_length(size.columns, "the image");
    const std::size_t count = images.rows(size.area());
    const report spent = checked_cost(d_config, images);
    const bool is_small = d_config.window.rows == 3 && d_config.window.columns == 3 &&
                          size.rows >= small_median_least.rows &&
                          size.columns >= small_median_least.columns && !spent.invalid;
    for (std::size_t i = 0; i < count; ++i) {
        const items image = images.row(i, size.area());
        void* out = static_cast<std::byte*>(filtered) + i * size.area() * size_of(images.type);
        if (is_small)
            small_median(image, size, out);
        for (std::size_t x = 0; !is_small && x < size.columns; x += d_medians->capacity())
            filter_strip(image, size, x, std::min(size.columns, x + d_medians->capacity()), out);
    }
    return spent;
}

// Filters the columns from `first` to before `end`.
void median_filter::filter_strip(
    items image, extent size, std::size_t first, std::size_t end, void* filtered)
{
    const std::size_t bytes = size_of(image.type);
    const std::size_t up = d_config.window.rows / 2, side = d_config.window.columns / 2;
    const std::size_t left = first - std::min(first, side),
                      right = std::min(size.columns, end + side);
    const std::size_t before = side - (first - left), after = side - (right - end);
    d_medians->start(end - first);
    for (std::size_t y = 0; y < size.rows + 2 * up; ++y) {
        const std::size_t source = std::clamp(y, up, up + size.rows - 1) - up;
        std::byte* keys = d_medians->open_row() + before * bytes;
        to_exact_keys(image.slice(source * size.columns + left, right - left), false, keys, bytes);
        repeat_ends(keys, bytes, before, right - left, after);
        d_medians->close_row();
        if (y >= 2 * up)
            d_medians->write(static_cast<std::byte*>(filtered) +
                             ((y - 2 * up) * size.columns + first) * bytes);
    }
}

running_median::running_median(std::size_t window, item_type type, on_invalid policy)
    : d_config{{1, window}, type, policy}, d_medians(checked_medians(d_config))
{
}
running_median::running_median(running_median&&) noexcept = default;
running_median::~running_median() = default;

report running_median::run(items samples, void* filtered)
{
    const report spent = checked_cost(d_config, samples);
    const std::size_t bytes = size_of(samples.type), history = d_config.window.columns - 1;
    for (std::size_t first = 0; first < samples.size; first += d_medians->capacity()) {
        const std::size_t count = std::min(d_medians->capacity(), samples.size - first);
        d_medians->start(count);
        std::byte* keys = d_medians->open_row();
        to_exact_keys(samples.slice(first, count), false, keys + history * bytes, bytes);
        if (!std::exchange(d_started, true))
            repeat_ends(keys + history * bytes, bytes, history, count, 0);
        d_medians->close_row();
        d_medians->write(static_cast<std::byte*>(filtered) + first * bytes);
        std::memmove(keys, keys + count * bytes, history * bytes);
    }
    return spent;
}

} // namespace gr::neurojscc::algorithms

// SPDX-License-Identifier: GPL-3.0-or-later
#include "coding.h"

#include <gnuradio/neurojscc/algorithms/correlation.h>
#include <gnuradio/neurojscc/core/error.h>

namespace gr::neurojscc::algorithms {

piv_circuit::piv_circuit(const config& settings)
    : d_config(settings), d_correlator({{settings.window, settings.window},
                                        {settings.max_shift, settings.max_shift},
                                        settings.subtract_mean,
                                        on_invalid::count})
{
    const extent frame = settings.frame;
    require(settings.overlap < settings.window, "overlap must be less than the window, {}, not {}",
            settings.window, settings.overlap);
    require(std::min(frame.rows, frame.columns) >= settings.window,
            "a window of {} does not fit a frame of {} by {}", settings.window, frame.rows,
            frame.columns);
    const std::size_t step = settings.window - settings.overlap;
    d_grid = {(frame.rows - settings.window) / step + 1,
              (frame.columns - settings.window) / step + 1};
}

items piv_circuit::cut(items frame, std::size_t index, aligned_vector<std::byte>& pixels) const
{
    const std::size_t side = d_config.window, step = side - d_config.overlap;
    const std::size_t width = d_config.frame.columns, row_bytes = side * size_of(frame.type);
    const std::size_t corner = (index / d_grid.columns * width + index % d_grid.columns) * step;
    pixels.resize(side * row_bytes);
    for (std::size_t row = 0; row < side; ++row)
        std::memcpy(&pixels[row * row_bytes], frame.slice(corner + row * width, side).data,
                    row_bytes);
    return {pixels.data(), side * side, frame.type};
}

report piv_circuit::run(items first,
                        items second,
                        std::span<correlation_circuit::peak> peaks,
                        simulator* simulated)
{
    const std::size_t area = d_config.frame.area(), windows = d_grid.area();
    require(first.size == second.size, "the two frames differ in size");
    require_room(peaks.size(), first.rows(area) * windows);
    const std::size_t invalid = check_features(first, d_config.policy, "the first frame") +
                                check_features(second, d_config.policy, "the second frame");
    report spent;
    for (std::size_t i = 0; i < peaks.size(); ++i)
        spent += d_correlator.run(cut(first.row(i / windows, area), i % windows, d_first),
                                  cut(second.row(i / windows, area), i % windows, d_second),
                                  peaks.subspan(i, 1), {}, simulated);
    spent.invalid = invalid; // once each, though windows overlap
    return simulated ? simulated->spent(invalid) : spent;
}

} // namespace gr::neurojscc::algorithms

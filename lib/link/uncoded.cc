// SPDX-License-Identifier: GPL-3.0-or-later
#include "link/uncoded.h"

#include <algorithm>

namespace gr::neurojscc::link {
namespace {

constexpr std::size_t least_inputs = 32; // among fewer, the total is too much of the signal

void centre_columns(std::span<float> matrix, std::size_t columns)
{
    const float share = static_cast<float>(columns) / static_cast<float>(matrix.size());
    std::vector<float> sums(columns);
    for (std::size_t at = 0; at < matrix.size(); at += columns)
        std::ranges::transform(sums, matrix.subspan(at), sums.begin(), std::plus());
    for (std::size_t at = 0; at < matrix.size(); at += columns)
        for (std::size_t i = 0; i < columns; ++i)
            matrix[at + i] -= share * sums[i];
}

} // namespace

std::vector<spike_raster>
as_detected(std::span<const spike_raster> sent, const model& link, const recipe& chosen)
{
    radio::slot_channel channel(link.channel_config(chosen.channel));
    std::vector<spike_raster> detected;
    for (const auto& example : sent) {
        std::vector<std::uint8_t> pulses(example.steps() * example.width()), heard(pulses.size());
        example.unpack(pulses);
        channel.reset(chosen.seed, 0, detected.size(), link.sigma(chosen.lowest_snr_db));
        channel.transmit(pulses, heard);
        detected.emplace_back(example.width(), heard);
    }
    return detected;
}

void centre_input_weights(snn::network& net)
{
    for (auto& group : net.populations)
        for (auto& link : group.projections) {
            if (link.source != snn::projection::input || link.window || link.rows < least_inputs)
                continue;
            const std::size_t size = link.rows * link.columns;
            for (std::size_t at = 0; at < link.weights.size(); at += size)
                centre_columns({&link.weights[at], size}, link.columns);
        }
}

} // namespace gr::neurojscc::link

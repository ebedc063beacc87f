// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/snn/activity.h>
#include <gnuradio/neurojscc/snn/network.h>

namespace gr::neurojscc::snn {

// A dense projection's weights as 8-bit integers, with a scale for each filter and target neuron.
struct byte_weights {
    static constexpr std::size_t line = 64; // a row is whole cache lines

    // Columns go by band, filter and neuron, so that a band's currents can be filtered while they
    // are in the first cache. The last band has the padded() rest of the neurons.
    static constexpr std::size_t band = 256;

    // Rounds weights of [filter, height, width].
    void assign(std::span<const float> weights, std::size_t height, std::size_t width);

    std::size_t rows = 0;
    std::size_t columns = 0;
    std::size_t stride = 0; // an odd number of lines, so that a column fills a cache evenly
    // Each weight plus 128, and one more row, of zero weights. Byte b of a line's 32-bit word w is
    // the line's column 16 b + w, so that sums unpack into floats without a shuffle.
    aligned_vector<std::uint8_t> values;
    aligned_vector<float> scales;
};

// What one projection brings in one step.
struct step_sums {
    const std::uint16_t* sums; // [pieces, stride]
    std::size_t pieces, stride;
    const float* scales;
};

// Sets the currents to the parts' scaled sums, for whole lines from column `first` on. Each part
// has at least one piece.
void to_currents(std::span<const step_sums> parts, std::size_t first, std::span<float> currents);

// The sums of the weight rows that binary spikes pick, for one step or many. They are exact, so
// neither the instruction set nor the number of steps changes them.
class row_sums
{
public:
    void add_up(const byte_weights& weights, activity spikes);
    // A row of `steps` is a step. Where they pick each weight many times, it is fetched only once.
    void add_up(const byte_weights& weights, const sparse_rows& steps);

    step_sums of_step(const byte_weights& weights, std::size_t step) const;

    // A step's spikes, or as many of them as 16-bit sums can take.
    using piece = std::span<const std::uint32_t>;
    static constexpr std::size_t most_rows = 256;

private:
    void clear();
    void append(activity step);
    void sum_pieces(const byte_weights& weights);

    std::vector<piece> d_pieces;
    std::vector<std::size_t> d_first_piece; // of each step, and one past the last
    aligned_vector<std::uint16_t> d_sums;   // [piece, stride]
};

} // namespace gr::neurojscc::snn

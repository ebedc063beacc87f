// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/algorithms/art.h>

#include <optional>

namespace gr::neurojscc::algorithms {

// The templates of one mode of ART, and the input that is being presented to them.
class art_memory
{
public:
    struct match {
        std::size_t category;
        double lag; // ticks of drive below the threshold
    };

    virtual ~art_memory() = default;

    virtual std::size_t size() const = 0;
    virtual std::vector<double> templates() const = 0;
    virtual void append(std::span<const double> weights) = 0;

    virtual void present(items input) = 0;
    // Worked out plainly, for the simulator. Nothing if the category is inhibited.
    virtual std::optional<double> lag(std::size_t category, double vigilance) const = 0;
    // The least lag, at its lowest category, by the fast path.
    virtual std::optional<match> best(double vigilance) = 0;
    // Moves a template toward the input, or makes a new one if `category` is size().
    virtual void learn(std::size_t category) = 0;
};

std::unique_ptr<art_memory> make_nearest_memory(const art_circuit::config& settings);
std::unique_ptr<art_memory> make_fuzzy_memory(const art_circuit::config& settings);

} // namespace gr::neurojscc::algorithms

// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/algorithms/simulator.h>

#include <filesystem>
#include <memory>

namespace gr::neurojscc::algorithms {

class art_memory;

// Adaptive resonance. The categories race as in similarity_circuit, and the first to fire within
// the vigilance window resonates and learns. If none does, an uncommitted neuron fires one tick
// after the window, and becomes a category with the input as its template.
class art_circuit
{
public:
    enum class mode {
        nearest, // by squared distance
        fuzzy,   // complement coded; those that pass the match test race by the choice function
    };

    // In fuzzy mode a choice value T fires at tick max(1, ceil((1 - T) * fuzzy_window)).
    static constexpr std::uint64_t fuzzy_window = 256;

    struct config {
        std::size_t features = 1;
        mode kind = mode::nearest;
        // Nearest: the window, in whole ticks; a match lies within vigilance * resolution in
        // squared distance. Fuzzy: the least overlap, from 0 to 1.
        double vigilance = 1;
        double learning_rate = 0.5;
        std::size_t max_categories = 4096;
        double resolution = 1; // nearest: squared distance a tick
        double choice = 1e-10; // fuzzy: alpha
        double full_scale = 1; // fuzzy: inputs run from 0 to this
        on_invalid policy = on_invalid::refuse;

        std::size_t template_length() const
        {
            return kind == mode::fuzzy ? 2 * features : features;
        }
    };

    // `templates` are earlier categories, as templates() gave them.
    explicit art_circuit(const config& settings, std::span<const double> templates = {});
    art_circuit(art_circuit&&) noexcept;
    ~art_circuit();

    static art_circuit load(const std::filesystem::path& path,
                            on_invalid policy = on_invalid::refuse);
    void save(const std::filesystem::path& path) const;

    const config& settings() const { return d_config; }
    void set_vigilance(double vigilance);
    std::size_t categories() const;
    // A row for each category. In fuzzy mode it is twice as long as an input, and from 0 to 1.
    std::vector<double> templates() const;

    // Takes any number of inputs, end to end. `novel` is 1 where nothing resonated; the category is
    // then a new one, or no_answer if not learning or if max_categories is reached. An invalid
    // input that is counted gets no_answer, is not novel, and costs nothing. One that is refused
    // leaves the whole call without effect.
    report run(items inputs,
               bool learn,
               std::span<std::int32_t> categories,
               std::span<std::uint8_t> novel,
               simulator* simulated = nullptr);

private:
    std::size_t count_invalid(items inputs) const;
    report find(std::int32_t& winner);
    std::int32_t simulate(simulator& simulated);

    config d_config;
    std::unique_ptr<art_memory> d_memory;
};

} // namespace gr::neurojscc::algorithms

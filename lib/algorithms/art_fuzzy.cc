// SPDX-License-Identifier: GPL-3.0-or-later
#include "art_memory.h"
#include "coding.h"
#include "fuzzy_kernels.h"

#include <gnuradio/neurojscc/core/aligned.h>

namespace gr::neurojscc::algorithms {
namespace {

// Far more than the rounding of a sum can add, so that a bound never cuts off the true winner.
constexpr double safety = 1 + 1e-9;

class fuzzy_memory final : public art_memory
{
public:
    explicit fuzzy_memory(const art_circuit::config& settings)
        : d_config(settings), d_pitch(round_up(2 * settings.features, fuzzy_group)),
          d_input(d_pitch), d_row_bytes(d_pitch)
    {
    }

    std::size_t size() const override { return d_divisors.size(); }

    std::vector<double> templates() const override
    {
        std::vector<double> all;
        for (std::size_t category = 0; category < size(); ++category)
            all.insert(all.end(), row(category), row(category) + 2 * d_config.features);
        return all;
    }

    void append(std::span<const double> weights) override
    {
        const std::size_t category = size(), room = round_up(category + 1, fuzzy_panel);
        d_weights.insert(d_weights.end(), weights.begin(), weights.end());
        d_weights.resize((category + 1) * d_pitch);
        d_divisors.push_back(0);
        d_bound_scales.resize(room);
        d_panels.resize(room * d_pitch);
        d_passed.resize(room);
        refresh(category);
    }

    void present(items input) override
    {
        to_doubles(input, d_input.data());
        complement_code(d_input.data(), d_config.features, d_config.full_scale);
    }

    std::optional<double> lag(std::size_t category, double vigilance) const override
    {
        const double shared = overlap(d_input, row(category));
        if (shared / static_cast<double>(d_config.features) < vigilance)
            return {};
        return lag_of(shared / d_divisors[category]);
    }

    // The likeliest category is worked out first, and then few others' bounds can beat it.
    std::optional<match> best(double vigilance) override
    {
        const auto passed = screen(vigilance);
        std::optional<match> found;
        const auto consider = [&](const overlap_bound& next) {
            if (found && lag_of(choice_bound(next)) > found->lag)
                return;
            const auto exact = lag(next.category, vigilance);
            if (exact && (!found || std::pair<double, std::size_t>(*exact, next.category) <
                                        std::pair(found->lag, found->category)))
                found = {next.category, *exact};
        };
        const auto likeliest = std::ranges::max_element(
            passed, {}, [this](const overlap_bound& each) { return choice_bound(each); });
        if (likeliest != passed.end())
            std::iter_swap(passed.begin(), likeliest);
        std::ranges::for_each(passed, consider);
        return found;
    }

    void learn(std::size_t category) override
    {
        if (category == size())
            return append(d_input);
        fuzzy_learn(d_input, d_config.learning_rate, d_weights.data() + category * d_pitch);
        refresh(category);
    }

private:
    static double lag_of(double choice) { return (1 - choice) * art_circuit::fuzzy_window; }
    const double* row(std::size_t category) const { return d_weights.data() + category * d_pitch; }

    double choice_bound(const overlap_bound& each) const
    {
        return each.bound * d_bound_scales[each.category];
    }

    // The categories that might pass the match test.
    std::span<overlap_bound> screen(double vigilance)
    {
        round_up_to_bytes(d_input, d_row_bytes.data());
        const auto least = static_cast<std::int64_t>(
            vigilance * static_cast<double>(d_config.features) * fuzzy_byte_scale / safety);
        std::size_t count =
            screen_overlaps(d_panels.data(), size(), d_row_bytes, least, d_passed.data());
        while (count && d_passed[count - 1].category >= size())
            --count;
        return {d_passed.data(), count};
    }

    void refresh(std::size_t category)
    {
        const std::span weights(row(category), d_pitch);
        d_divisors[category] = d_config.choice + overlap(weights, weights.data());
        d_bound_scales[category] = safety / (fuzzy_byte_scale * d_divisors[category]);
        round_up_to_bytes(weights, d_row_bytes.data());
        std::uint8_t* place = d_panels.data() + category / fuzzy_panel * fuzzy_panel * d_pitch +
                              category % fuzzy_panel * fuzzy_group;
        for (std::size_t i = 0; i < d_pitch; i += fuzzy_group)
            std::memcpy(place + i * fuzzy_panel, &d_row_bytes[i], fuzzy_group);
    }

    art_circuit::config d_config;
    std::size_t d_pitch;
    aligned_vector<double> d_input;
    aligned_vector<std::uint8_t> d_row_bytes;
    aligned_vector<double> d_weights;
    std::vector<double> d_divisors;     // alpha + |w|
    std::vector<double> d_bound_scales; // from a bound on the overlap to one on the choice
    aligned_vector<std::uint8_t> d_panels;
    aligned_vector<overlap_bound> d_passed;
};

} // namespace

std::unique_ptr<art_memory> make_fuzzy_memory(const art_circuit::config& settings)
{
    return std::make_unique<fuzzy_memory>(settings);
}

} // namespace gr::neurojscc::algorithms

// SPDX-License-Identifier: GPL-3.0-or-later
#include "art_memory.h"
#include "template_layer.h"

namespace gr::neurojscc::algorithms {
namespace {

class nearest_memory final : public art_memory
{
public:
    explicit nearest_memory(const art_circuit::config& settings)
        : d_bank(settings.features), d_input(settings.features), d_rate(settings.learning_rate),
          d_resolution(settings.resolution)
    {
    }

    std::size_t size() const override { return d_bank.size(); }
    std::vector<double> templates() const override { return d_bank.weights(); }
    void append(std::span<const double> weights) override { d_bank.set(size(), weights); }
    void present(items input) override { to_doubles(input, d_input.data()); }

    std::optional<double> lag(std::size_t category, double /*vigilance*/) const override
    {
        return d_bank.squared_distance(category, d_input) / d_resolution;
    }

    std::optional<match> best(double /*vigilance*/) override
    {
        if (size() == 0)
            return {};
        d_bank.squared_distances(d_input, [this](std::size_t, std::size_t first, auto distances) {
            d_race.take(1, first, distances);
        });
        const auto [distance, category] = d_race.finish().front();
        return match{static_cast<std::size_t>(category), distance / d_resolution};
    }

    void learn(std::size_t category) override
    {
        for (std::size_t f = 0; category < size() && f < d_input.size(); ++f) {
            const double weight = d_bank.weight(category, f);
            d_input[f] = weight + d_rate * (d_input[f] - weight);
        }
        d_bank.set(category, d_input);
    }

private:
    template_bank d_bank;
    std::vector<double> d_input;
    double d_rate;
    double d_resolution;
    first_spikes d_race;
};

} // namespace

std::unique_ptr<art_memory> make_nearest_memory(const art_circuit::config& settings)
{
    return std::make_unique<nearest_memory>(settings);
}

} // namespace gr::neurojscc::algorithms

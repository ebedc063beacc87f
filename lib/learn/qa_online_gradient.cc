// SPDX-License-Identifier: GPL-3.0-or-later
// The online rule's mean update against the exact gradient, over every pattern of spikes.
#include <gnuradio/neurojscc/learn/online.h>

#include "testing/networks.h"
#include "testing/testing.h"

#include <iostream>

namespace gr::neurojscc::learn {
using namespace testing;
namespace {

// Either side: one hidden neuron and one output, which hear the input and each other.
const char* const side = R"([
    {"name": "hidden", "neurons": 1, "decays": [1, 3], "taps": 2, "feedback": [1],
     "from": [{}, {"source": "out"}]},
    {"name": "out", "neurons": 1, "decays": [1, 3], "taps": 2, "feedback": [1],
     "from": [{"source": "input"}, {"source": "hidden", "delay": 1}]}])";
constexpr double flip = 0.2; // the channel's error rate
constexpr std::array<std::uint8_t, 2> sensed{1, 1}, wanted{1, 0};

// The bits of `pattern` are each step's hidden encoder spike, pulse, detection and hidden decoder
// spike.
struct outcome {
    outcome(unsigned pattern, std::size_t steps)
    {
        for (std::size_t t = 0; t < steps; ++t, pattern >>= 4U) {
            const std::array<unsigned, 6> all{sensed[t],          pattern & 1U,
                                              pattern >> 1U & 1U, pattern >> 2U & 1U,
                                              pattern >> 3U & 1U, wanted[t]};
            for (std::size_t i = 0; i < all.size(); ++i)
                spikes[i / 3][i % 3].push_back({static_cast<double>(all[i])});
        }
    }
    std::array<spike_history, 2> spikes{spike_history(3), spike_history(3)};
};

struct tiny_link {
    std::size_t steps;
    std::array<snn::network, 2> nets{random_network(side, {}, 1), random_network(side, {}, 2)};

    unsigned patterns() const { return 1U << (4 * steps); }

    double likelihood(const outcome& drawn, int end, int population, std::size_t t) const
    {
        const double potential = plain_potential(nets[end], drawn.spikes[end], population, t, 0);
        return 1 / (1 + std::exp(drawn.spikes[end][population + 1][t][0] != 0 ? -potential
                                                                              : potential));
    }

    // An outcome's probability, and its loss as in (8).
    std::pair<double, double> weigh(const outcome& drawn) const
    {
        double probability = 1, loss = 0;
        for (std::size_t t = 0; t < steps; ++t) {
            probability *= likelihood(drawn, 0, 0, t) * likelihood(drawn, 0, 1, t) *
                           (drawn.spikes[0][2][t] == drawn.spikes[1][0][t] ? 1 - flip : flip) *
                           likelihood(drawn, 1, 0, t);
            loss -= std::log(likelihood(drawn, 1, 1, t));
        }
        return {probability, loss};
    }

    double mean_loss() const
    {
        double sum = 0;
        for (unsigned pattern = 0; pattern < patterns(); ++pattern) {
            const auto [probability, loss] = weigh(outcome(pattern, steps));
            sum += probability * loss;
        }
        return sum;
    }

    std::vector<float*> parameters()
    {
        std::vector<float*> all;
        for (auto& net : nets)
            for (const auto& tensor : net.tensors())
                for (float& value : tensor.values)
                    all.push_back(&value);
        return all;
    }
};

// Shows one outcome to one end. With no memory in the traces, each step's signal is the whole loss.
void replay(online_rule& rule, const spike_history& spikes, bool taught, double loss, double pace)
{
    rule.begin(random_key(), pace);
    const std::size_t steps = spikes[0].size();
    for (std::size_t t = 0; t < steps; ++t) {
        const auto spike = [&](int source) {
            return std::array{static_cast<std::uint8_t>(spikes[source][t][0])};
        };
        rule.step(spike(0));
        if (taught)
            rule.teach(t, std::array{spike(2)[0] - rule.neurons().probabilities(1)[0]});
        rule.clamp(0, spike(1));
        rule.clamp(1, spike(2));
    }
    rule.learn(std::vector(steps, static_cast<float>(loss)));
    rule.finish();
}

struct moments {
    std::vector<double> mean;
    double variance = 0; // summed over the encoder's parameters
};

moments enumerate_updates(tiny_link link, baseline kind)
{
    const online_settings plain{.encoder_rate = 1,
                                .hidden_rate = 1,
                                .output_rate = 1,
                                .bias_share = 1,
                                .kappa = 0,
                                .kappa2 = 0,
                                .alpha = 0.9999,
                                .baseline = kind,
                                .centre = false,
                                .normalise = false,
                                .regularisation = 0};
    const tiny_link start = link;
    online_rule encoder(link.nets[0], plain, online_rule::role::encoder, link.steps);
    online_rule decoder(link.nets[1], plain, online_rule::role::decoder, link.steps);
    const auto show = [&](unsigned pattern, double pace) {
        const outcome drawn(pattern, link.steps);
        const auto [probability, loss] = start.weigh(drawn);
        replay(encoder, drawn.spikes[0], false, loss, pace);
        replay(decoder, drawn.spikes[1], true, loss, pace);
        return probability;
    };
    // The baselines learn from outcomes at their own frequencies, while the weights stand still.
    random_stream draws{random_key(5)};
    for (int shown = 0; shown < 1500;)
        if (const auto pattern = static_cast<unsigned>(draws.below(link.patterns()));
            draws.uniform() < link.steps * start.weigh(outcome(pattern, link.steps)).first) {
            show(pattern, 0);
            ++shown;
        }

    auto state = encoder.state();
    std::ranges::copy(decoder.state(), std::back_inserter(state));
    std::vector<std::vector<float>> saved;
    saved.reserve(state.size());
    for (const auto values : state)
        saved.emplace_back(values.begin(), values.end());
    const auto now = link.parameters();
    std::vector<double> before, squares(now.size());
    for (const float* value : now)
        before.push_back(*value);

    moments found{std::vector<double>(now.size())};
    for (unsigned pattern = 0; pattern < link.patterns(); ++pattern) {
        for (std::size_t i = 0; i < state.size(); ++i)
            std::ranges::copy(saved[i], state[i].begin());
        const double probability = show(pattern, 1);
        for (std::size_t i = 0; i < now.size(); ++i) {
            found.mean[i] += probability * (*now[i] - before[i]);
            squares[i] += probability * std::pow(*now[i] - before[i], 2);
        }
    }
    for (std::size_t i = 0; i < now.size() / 2; ++i)
        found.variance += squares[i] - found.mean[i] * found.mean[i];
    return found;
}

std::vector<double> exact_gradient(tiny_link link)
{
    std::vector<double> gradient;
    for (float* value : link.parameters()) {
        const float middle = *value, above = middle + 0.01f, below = middle - 0.01f;
        *value = above;
        const double high = link.mean_loss();
        *value = below;
        gradient.push_back((high - link.mean_loss()) / (above - below));
        *value = middle;
    }
    return gradient;
}

} // namespace

class qa_online_gradient : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_online_gradient);
    CPPUNIT_TEST(the_mean_update_is_minus_the_gradient_and_baselines_lower_its_variance);
    CPPUNIT_TEST_SUITE_END();

    void the_mean_update_is_minus_the_gradient_and_baselines_lower_its_variance()
    {
        for (const std::size_t steps : {1, 2}) {
            tiny_link link{steps};
            for (float* value : link.parameters())
                *value = std::abs(*value) < 0.4f ? 4 * *value : *value;
            const auto gradient = exact_gradient(link);
            const auto of_encoder = std::span(gradient).first(gradient.size() / 2);
            const auto size = [](double value) { return std::abs(value); };
            CPPUNIT_ASSERT(size(std::ranges::max(of_encoder, {}, size)) > 0.005);
            double plain_variance = 0;
            for (const auto kind : {baseline::none, baseline::neuron, baseline::weight}) {
                const auto [mean, variance] = enumerate_updates(link, kind);
                double worst = 0;
                for (std::size_t i = 0; i < mean.size(); ++i)
                    worst = std::max(worst, std::abs(mean[i] + gradient[i]));
                std::cout << fmt::format("\n{} steps, baseline {}: error {:.1e}, variance {:.4f}",
                                         steps, static_cast<int>(kind), worst, variance);
                CPPUNIT_ASSERT_LESS(1e-4, worst);
                if (kind == baseline::none)
                    plain_variance = variance;
                else
                    CPPUNIT_ASSERT_LESS(plain_variance / 2, variance);
            }
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(qa_online_gradient);

} // namespace gr::neurojscc::learn

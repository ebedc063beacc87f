// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/learn/online.h>

#include "testing/networks.h"
#include "testing/testing.h"

#include <map>

namespace gr::neurojscc::learn {
using namespace testing;
namespace {

const char* const graph = R"([
    {"name": "hidden", "neurons": 19, "cosines": 3, "taps": 4, "feedback": [1],
     "from": [{}, {"source": "hidden"}, {"source": "out"}]},
    {"name": "out", "neurons": 3, "decays": [1, 3], "taps": 3, "feedback": [1],
     "from": [{}, {"source": "input", "delay": 1}]}])";
constexpr grid sensor{7, 1, 1};
constexpr std::size_t steps = 20;

// Algorithm 1, one parameter at a time.
class plain_rule
{
public:
    plain_rule(snn::network start, const online_settings& settings)
        : net(std::move(start)), d_rule(settings)
    {
    }

    void learn(const spike_history& past, std::size_t t, double loss, double pace)
    {
        d_signal = t == 0 ? loss : std::lerp(loss, d_signal, d_rule.kappa);
        std::vector<std::vector<double>> errors(2);
        for (int index = 0; index < 2; ++index)
            for (std::size_t i = 0; i < net.populations[index].size(); ++i)
                errors[index].push_back(
                    past[index + 1][t][i] -
                    1 / (1 + std::exp(-plain_potential(net, past, index, t, i))));
        for (int index = 0; index < 2; ++index)
            for (std::size_t i = 0; i < errors[index].size(); ++i)
                learn_neuron(past, t, index, i, errors[index][i], pace);
    }

    // After the first example, its averages centre and normalise the traces.
    void calibrate()
    {
        for (auto& [address, own] : d_memories)
            own.mean = own.sum / steps;
        d_powers = {d_energies[0] / steps, d_energies[1] / steps};
    }

    snn::network net;

private:
    struct memory {
        double eligibility = 0, update = 0, power = 0, weighted = 0, sum = 0, mean = 0;
    };

    void learn_neuron(const spike_history& past,
                      std::size_t t,
                      int index,
                      std::size_t i,
                      double error,
                      double pace)
    {
        auto& group = net.populations[index];
        const double rate = pace * (index == 1 ? d_rule.output_rate : d_rule.hidden_rate);
        std::vector<float*> weights;
        double length = 0;
        for (auto& link : group.projections)
            for (std::size_t row = 0; row < group.filters.size() * link.rows; ++row) {
                double trace = 0;
                const auto& taps = group.filters[row / link.rows];
                for (std::size_t lag = 0; lag < taps.size() && lag + link.delay <= t; ++lag)
                    trace +=
                        taps[lag] * past[link.source + 1][t - lag - link.delay][row % link.rows];
                weights.push_back(&link.weights[row * link.columns + i]);
                auto& own = d_memories[weights.back()];
                own.sum += trace;
                d_energies[index] += i == 0 ? trace * trace : 0;
                length += std::pow(follow(own, t, error * (trace - own.mean)), 2);
            }
        const double shared = advantage(d_neurons[&group.bias[i]], length);
        for (float* weight : weights) {
            auto& own = d_memories[weight];
            const double signal = d_rule.baseline == baseline::weight
                                      ? advantage(own, own.eligibility * own.eligibility)
                                      : shared;
            const double change = rate / (1 + d_powers[index]) * direction(own, signal, index);
            *weight += static_cast<float>(change);
            group.bias[i] -= static_cast<float>(change * own.mean);
        }
        const double echo = t > 0 ? past[index + 1][t - 1][i] : 0;
        for (const auto& [value, trace] :
             {std::pair{&group.bias[i], 1.0}, {&group.feedback[i], echo}}) {
            auto& own = d_memories[value];
            const double signal = advantage(own, std::pow(follow(own, t, error * trace), 2));
            *value += static_cast<float>(rate * d_rule.bias_share * direction(own, signal, index));
        }
    }

    double follow(memory& own, std::size_t t, double score) const
    {
        if (t == 0)
            own.eligibility = own.update = 0;
        return own.eligibility = std::lerp(score, own.eligibility, d_rule.kappa);
    }

    // A parameter that has never been eligible has the signal's plain mean for its baseline.
    double advantage(memory& own, double square) const
    {
        const double level = own.power > 0 ? own.weighted / own.power : 0;
        own.power = std::lerp(square + 1e-28, own.power, d_rule.alpha);
        own.weighted = std::lerp(d_signal * (square + 1e-28), own.weighted, d_rule.alpha);
        return d_signal - level;
    }

    double direction(memory& own, double signal, int index) const
    {
        own.update = std::lerp(signal * own.eligibility, own.update, d_rule.kappa2);
        return index == 1 ? own.eligibility : -own.update;
    }

    online_settings d_rule;
    double d_signal = 0;
    std::map<const float*, memory> d_memories, d_neurons;
    std::array<double, 2> d_energies{}, d_powers{};
};

// Runs one example through both, with the fast rule's hidden spikes, and compares the potentials.
void learn_together(online_rule& fast, plain_rule& plain, std::uint64_t example)
{
    fast.begin(random_key(example));
    spike_history past(3);
    for (std::size_t t = 0; t < steps; ++t) {
        const auto input = random_spikes(sensor.size(), 0.3f, 100 * example + t);
        const auto wanted = random_spikes(3, 0.5f, 7 * example + t);
        fast.step(input);
        past[0].emplace_back(input.begin(), input.end());
        past[1].emplace_back(plain.net.populations[0].size());
        for (const auto fired : fast.neurons().active(0).indices)
            past[1][t][fired] = 1;
        past[2].emplace_back(wanted.begin(), wanted.end());
        for (int index = 0; index < 2; ++index)
            for (std::size_t i = 0; i < plain.net.populations[index].size(); ++i)
                CPPUNIT_ASSERT_DOUBLES_EQUAL(plain_potential(plain.net, past, index, t, i),
                                             fast.neurons().potentials(index)[i], 2e-3);
        std::array<float, 3> errors{};
        std::ranges::transform(wanted, fast.neurons().probabilities(1), errors.begin(),
                               std::minus());
        fast.teach(t, errors);
        fast.clamp(1, wanted);
        const float loss = 2 * random_key(example).uniform(t);
        fast.learn({&loss, 1});
        plain.learn(past, t, loss, example == 0 ? 0 : 1);
    }
    fast.finish();
}

} // namespace

class qa_online : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_online);
    CPPUNIT_TEST(an_update_at_every_step_matches_the_plain_equations);
    CPPUNIT_TEST(what_the_rule_cannot_teach_is_refused);
    CPPUNIT_TEST_SUITE_END();

    static std::vector<float> check_against_plain(baseline kind, double kappa2)
    {
        const online_settings settings{.hidden_rate = 4,
                                       .output_rate = 1,
                                       .bias_share = 0.1,
                                       .kappa = 0.3,
                                       .kappa2 = kappa2,
                                       .alpha = 0.9,
                                       .baseline = kind,
                                       .regularisation = 0};
        const auto start = random_network(graph, sensor, 3);
        auto net = start;
        online_rule fast(net, settings, online_rule::role::decoder, steps);
        plain_rule plain(start, settings);
        learn_together(fast, plain, 0);
        plain.calibrate();
        learn_together(fast, plain, 1);

        std::vector<float> learnt;
        for (std::size_t k = 0; k < net.tensors().size(); ++k) {
            const auto values = net.tensors()[k].values, expected = plain.net.tensors()[k].values;
            const auto before = start.tensors()[k].values;
            float moved = 0;
            for (std::size_t i = 0; i < values.size(); ++i) {
                CPPUNIT_ASSERT_DOUBLES_EQUAL(expected[i], values[i], 5e-4);
                moved = std::max(moved, std::abs(values[i] - before[i]));
            }
            CPPUNIT_ASSERT(moved > 0.01);
            learnt.insert(learnt.end(), values.begin(), values.end());
        }
        return learnt;
    }

    void an_update_at_every_step_matches_the_plain_equations()
    {
        for (const auto kind : {baseline::neuron, baseline::weight})
            for (const double kappa2 : {0.0, 0.6}) {
                const auto first = check_against_plain(kind, kappa2);
                for_each_instruction_set(
                    [&] { CPPUNIT_ASSERT(check_against_plain(kind, kappa2) == first); });
            }
    }

    void what_the_rule_cannot_teach_is_refused()
    {
        constexpr auto part = online_rule::role::encoder;
        auto tangled = random_network(tangled_graph, {2, 7, 6}, 1);
        assert_refused("dense projections", [&] { online_rule(tangled, {}, part, steps); });
        auto net = random_network(graph, sensor, 1);
        assert_refused("at most 2048 steps", [&] { online_rule(net, {}, part, 5000); });
        assert_refused("kappa", [&] { online_rule(net, {.kappa = 1}, part, steps); });

        online_rule rule(net, {}, part, 1);
        rule.begin(random_key());
        assert_refused("too many", [&] { rule.learn(std::array{1.0f}); });
        rule.step(random_spikes(sensor.size(), 0.5f, 1));
        assert_refused("a loss", [&] { rule.learn(std::array{NAN}); });
        assert_refused("at most 1 steps",
                       [&] { rule.step(random_spikes(sensor.size(), 0.5f, 1)); });
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(qa_online);

} // namespace gr::neurojscc::learn

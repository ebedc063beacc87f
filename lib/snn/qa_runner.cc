// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/snn/runner.h>

#include "testing/networks.h"
#include "testing/testing.h"

namespace gr::neurojscc::snn {
using namespace testing;

class qa_runner : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_runner);
    CPPUNIT_TEST(every_instruction_set_follows_the_plain_equations);
    CPPUNIT_TEST(spikes_depend_on_neither_processor_nor_buffer_size);
    CPPUNIT_TEST(no_output_depends_on_a_later_input);
    CPPUNIT_TEST(many_spikes_do_not_overflow_integer_sums);
    CPPUNIT_TEST(a_wide_network_does_the_same_in_one_call_as_step_by_step);
    CPPUNIT_TEST(a_team_does_what_its_members_would_alone);
    CPPUNIT_TEST(a_description_survives_a_round_trip);
    CPPUNIT_TEST(bad_descriptions_are_refused);
    CPPUNIT_TEST_SUITE_END();

    static constexpr grid sensor{2, 7, 6};
    static constexpr std::size_t steps = 14;
    const network d_net = random_network(tangled_graph, sensor, 1);
    const std::vector<std::uint8_t> d_inputs = random_spikes(steps * sensor.size(), 0.2f, 2);

    std::vector<std::uint8_t>
    run(precision weights, std::span<const std::uint8_t> inputs, std::size_t buffer) const
    {
        const plan shared(d_net, weights);
        runner state(shared);
        std::vector<std::uint8_t> outputs(steps * d_net.outputs());
        state.process(inputs, outputs); // reset() must erase this
        state.reset(random_key(3));
        for (std::size_t t = 0; t < steps; t += buffer)
            state.process(
                inputs.subspan(t * sensor.size(), buffer * sensor.size()),
                std::span(outputs).subspan(t * d_net.outputs(), buffer * d_net.outputs()));
        return outputs;
    }

    void compare_with_plain(precision weights, bool relaxed, double tolerance) const
    {
        const plan shared(d_net, weights);
        runner state(shared, {.relaxed = relaxed});
        const random_key key(3);
        state.reset(key);
        spike_history past(d_net.populations.size() + 1);
        for (std::size_t t = 0; t < steps; ++t) {
            state.step(std::span(d_inputs).subspan(t * sensor.size()));
            for (int source = -1; source < std::ssize(d_net.populations); ++source) {
                auto& levels = past[source + 1].emplace_back(d_net.shape_of(source).size());
                const auto [indices, values] = state.active(source);
                for (std::size_t i = 0; i < indices.size(); ++i)
                    levels[indices[i]] = values ? values[i] : 1;
            }
            for (int index = 0; index < std::ssize(d_net.populations); ++index)
                for (std::uint32_t i = 0; i < d_net.populations[index].size(); ++i) {
                    const double potential = state.potentials(index)[i];
                    const float probability = state.probabilities(index)[i];
                    const bool drawn = key.at(index).at(t).uniform(i) < probability;
                    CPPUNIT_ASSERT_DOUBLES_EQUAL(plain_potential(d_net, past, index, t, i),
                                                 potential, tolerance);
                    CPPUNIT_ASSERT_DOUBLES_EQUAL(1 / (1 + std::exp(-potential)), probability,
                                                 1e-5 * probability);
                    CPPUNIT_ASSERT_EQUAL(relaxed ? probability : 1.0 * drawn,
                                         past[index + 1][t][i]);
                }
        }
    }

    void every_instruction_set_follows_the_plain_equations()
    {
        for_each_instruction_set([&] {
            compare_with_plain(precision::f32, false, 1e-4);
            compare_with_plain(precision::f32, true, 1e-4);
            compare_with_plain(precision::int8, false, 0.15); // potentials spread by about 3
        });
    }

    void spikes_depend_on_neither_processor_nor_buffer_size()
    {
        for (const auto weights : {precision::f32, precision::int8}) {
            const auto expected = run(weights, d_inputs, steps);
            CPPUNIT_ASSERT(count_spikes(expected) > 100);
            for_each_instruction_set([&] {
                for (const std::size_t buffer : {1, 7})
                    CPPUNIT_ASSERT(run(weights, d_inputs, buffer) == expected);
            });
        }
    }

    void no_output_depends_on_a_later_input()
    {
        const auto expected = run(precision::int8, d_inputs, steps);
        for (std::size_t t = 0; t < steps; ++t) {
            auto changed = d_inputs;
            std::fill(changed.begin() + t * sensor.size(), changed.end(), 1);
            const auto differs =
                std::ranges::mismatch(expected, run(precision::int8, changed, steps)).in1;
            CPPUNIT_ASSERT_EQUAL(t, (differs - expected.begin()) / d_net.outputs());
        }
    }

    static void many_spikes_do_not_overflow_integer_sums()
    {
        auto net = random_network(R"([{"neurons": 300, "filters": [[1]]}])", {1000, 1, 1}, 1);
        std::ranges::fill(net.populations[0].projections[0].weights, 0.5f);
        const plan shared(net, precision::int8);
        for_each_instruction_set([&] {
            runner state(shared, {.count_operations = true});
            state.step(std::vector<std::uint8_t>(1000, 1));
            for (std::size_t i = 0; i < 300; ++i)
                CPPUNIT_ASSERT_DOUBLES_EQUAL(500 + net.populations[0].bias[i],
                                             state.potentials(0)[i], 1e-3);
            CPPUNIT_ASSERT_EQUAL(std::uint64_t{300'000}, state.operations());
        });
    }

    // Its sizes leave a part of a band and of a line, and its steps range from silent to full.
    static void a_wide_network_does_the_same_in_one_call_as_step_by_step()
    {
        constexpr std::size_t inputs = 700, length = 301;
        const auto net = random_network(R"([{"name": "a", "neurons": 531, "cosines": 3,
            "from": [{"source": "input"}, {"source": "a", "delay": 1}]}])",
                                        {inputs, 1, 1}, 1);
        std::vector<std::uint8_t> spikes;
        for (std::size_t t = 0; t < length; ++t)
            std::ranges::copy(random_spikes(inputs, std::array{0.05f, 0.0f, 0.4f, 1.0f}[t % 4], t),
                              std::back_inserter(spikes));
        const plan bytes(net, precision::int8), exact(net, precision::f32);
        CPPUNIT_ASSERT(bytes.shared_steps() > 1 && bytes.shared_steps() < length);

        std::vector<std::vector<float>> expected;
        runner single(bytes), reference(exact);
        std::vector<std::uint8_t> fired(net.outputs());
        for (std::size_t t = 0; t < length; ++t) {
            const auto input = std::span(spikes).subspan(t * inputs, inputs);
            single.process(input, fired);
            reference.step(input);
            reference.clamp(0, fired);
            expected.emplace_back(single.potentials(0).begin(), single.potentials(0).end());
            for (std::size_t i = 0; i < fired.size(); ++i)
                CPPUNIT_ASSERT_DOUBLES_EQUAL(reference.potentials(0)[i], expected[t][i], 0.25);
        }
        for_each_instruction_set([&] {
            runner whole(bytes);
            std::size_t seen = 0;
            whole.run(spikes, [&](const runner&, std::size_t t) {
                CPPUNIT_ASSERT_EQUAL(seen++, t);
                CPPUNIT_ASSERT(std::ranges::equal(expected[t], whole.potentials(0)));
            });
            CPPUNIT_ASSERT_EQUAL(length, seen);
        });
    }

    // The routes are known ahead, delayed, from the same step, and of real values.
    static void a_team_does_what_its_members_would_alone()
    {
        constexpr std::size_t inputs = 500, length = 45, members = 11;
        const auto net = random_network(R"([
            {"name": "a", "neurons": 531, "cosines": 4, "from": [{"source": "input"},
                {"source": "input", "delay": 1}, {"source": "a", "delay": 1}]},
            {"name": "b", "neurons": 520, "cosines": 4, "activation": "sigmoid"},
            {"neurons": 510, "cosines": 4}])",
                                        {inputs, 1, 1}, 1);
        const auto spikes = random_spikes(members * length * inputs, 0.3f, 5);
        const plan shared(net, precision::int8);
        runner together(shared, {.count_operations = true}), alone = together;
        std::vector<random_key> keys(members);
        for (std::size_t m = 0; m < members; ++m)
            keys[m] = random_key(m);
        std::vector<std::size_t> order;
        std::vector<std::vector<float>> found(members * length);
        together.run_examples(keys, spikes, [&](const runner& state, std::size_t row) {
            order.push_back(row);
            found[row].assign(state.potentials(2).begin(), state.potentials(2).end());
        });
        CPPUNIT_ASSERT(!std::ranges::is_sorted(order)); // they did keep in step
        for (std::size_t row = 0; row < found.size(); ++row) {
            if (row % length == 0)
                alone.reset(keys[row / length]);
            alone.step(std::span(spikes).subspan(row * inputs));
            CPPUNIT_ASSERT(std::ranges::equal(found[row], alone.potentials(2)));
        }
        CPPUNIT_ASSERT_EQUAL(alone.operations(), together.operations());
    }

    void a_description_survives_a_round_trip()
    {
        const auto again = network::from_description(d_net.description(), sensor, 0);
        CPPUNIT_ASSERT_EQUAL(d_net.description(), again.description());
        CPPUNIT_ASSERT_EQUAL(d_net.parameter_count(), again.parameter_count());
    }

    static void bad_descriptions_are_refused()
    {
        for (const auto& bad : std::vector<std::pair<const char*, const char*>>{
                 {"[]", "1 to 64 populations"},
                 {R"([{"neuron": 3}])", "'neuron' is not a known key"},
                 {R"([{"neurons": -3}])", "neurons must be between"},
                 {R"([{"neurons": 3, "decays": "slow"}])", "wrong type"},
                 {R"([{"neurons": 3, "from": [{"source": "other"}]}])", "called 'other'"},
                 {R"([{"name": "a", "neurons": 3, "from": [{"source": "a", "delay": 0}]}])",
                  "cycle"},
                 {R"([{"neurons": 3, "from": [{"kernel": 9, "padding": 0}]}])", "does not fit"},
                 {R"([{"neurons": 1000000}, {"neurons": 1000000}])", "weights are over the limit"}})
            assert_refused(bad.second, [&] { random_network(bad.first, sensor, 1); });
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_runner);

} // namespace gr::neurojscc::snn

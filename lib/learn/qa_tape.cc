// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/learn/tape.h>

#include "learn/back_product.h"
#include "learn/byte_product.h"
#include "learn/elementwise.h"
#include "testing/gradients.h"
#include "testing/networks.h"
#include "testing/testing.h"

namespace gr::neurojscc::learn {
using namespace testing;

class qa_tape : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_tape);
    CPPUNIT_TEST(gradients_match_finite_differences_in_a_tangled_graph);
    CPPUNIT_TEST(gradients_match_finite_differences_with_real_values);
    CPPUNIT_TEST(threads_do_not_change_the_gradient);
    CPPUNIT_TEST(strips_of_a_wide_layer_have_the_right_gradient);
    CPPUNIT_TEST(rounded_products_stay_near_the_exact_one);
    CPPUNIT_TEST(the_gradient_in_bytes_stays_near_the_one_in_floats);
    CPPUNIT_TEST(products_of_bytes_are_exact);
    CPPUNIT_TEST(a_batch_that_cannot_fit_is_refused);
    CPPUNIT_TEST_SUITE_END();

    static constexpr grid sensor{2, 7, 6};
    static constexpr std::size_t steps = 6, examples = 5;

    // A loss that weighs each output by a fixed random number.
    struct experiment {
        snn::network net, gradient = net;
        bool relaxed;
        thread_pool pool;
        tape record{
            net,
            {.examples = examples, .steps = steps, .input_gradient = true, .relaxed = relaxed}};
        std::vector<float> inputs = [] {
            const auto spikes = random_spikes(examples * steps * sensor.size(), 0.2f, 2);
            return std::vector<float>(spikes.begin(), spikes.end());
        }();
        std::vector<float> input_gradient{};

        double loss()
        {
            double sum = 0;
            std::vector<float> outputs(steps * net.outputs());
            for (std::size_t e = 0; e < examples; ++e) {
                record.forward(e,
                               std::span<const float>(inputs).subspan(e * steps * sensor.size(),
                                                                      steps * sensor.size()),
                               random_key(e));
                record.read_outputs(e, outputs);
                for (std::uint32_t i = 0; i < outputs.size(); ++i) {
                    const float weight = random_key(e).uniform(i) - 0.5f;
                    sum += weight * outputs[i];
                    record.gradient(net.output_index(), e, i / net.outputs())[i % net.outputs()] =
                        weight;
                }
            }
            return sum;
        }

        void differentiate()
        {
            record.prepare(pool);
            loss();
            pool.run(record.chunks(),
                     [&](std::size_t chunk, std::size_t) { record.backward(chunk); });
            record.collect(pool, gradient);
            input_gradient.clear();
            for (std::size_t i = 0; i < examples * steps; ++i)
                std::ranges::copy(record.gradient(snn::projection::input, i / steps, i % steps),
                                  std::back_inserter(input_gradient));
        }
    };

    static void check(const char* graph)
    {
        for_each_instruction_set([&] {
            experiment trial{
                .net = random_network(graph, sensor, 1), .relaxed = true, .pool = thread_pool(2)};
            for (auto& group : trial.net.populations)
                if (group.kind == snn::activation::rectified) // differences must not span the kink
                    for (float& bias : group.bias)
                        bias = std::copysign(1.0f, bias);
            trial.differentiate();
            trial.differentiate(); // nothing may be left over from the first
            assert_gradient(trial.net, trial.gradient, [&] { return trial.loss(); });
            assert_gradient("inputs", trial.inputs, trial.input_gradient,
                            [&] { return trial.loss(); });
        });
    }

    static void gradients_match_finite_differences_in_a_tangled_graph() { check(tangled_graph); }

    static void gradients_match_finite_differences_with_real_values()
    {
        check(R"([{"neurons": 4, "activation": "sigmoid", "from": [{"kernel": 3, "delay": 1}]},
                  {"neurons": 9, "activation": "linear", "filters": [[1]]},
                  {"neurons": 40, "activation": "rectified", "filters": [[0.1]]}])");
    }

    static void threads_do_not_change_the_gradient()
    {
        const auto gradient_with = [](std::size_t threads) {
            experiment trial{
                .net = random_network(R"([{"neurons": 999}, {"neurons": 131}])", sensor, 1),
                .relaxed = false,
                .pool = thread_pool(threads)};
            trial.differentiate();
            std::vector<float> all;
            for (const auto& tensor : trial.gradient.tensors())
                all.insert(all.end(), tensor.values.begin(), tensor.values.end());
            return all;
        };
        CPPUNIT_ASSERT(gradient_with(1) == gradient_with(3));
    }

    static void strips_of_a_wide_layer_have_the_right_gradient()
    {
        experiment trial{
            .net = random_network(R"([{"neurons": 5501, "from": [{"delay": 1}]}])", sensor, 1),
            .relaxed = true,
            .pool = thread_pool(2)};
        trial.differentiate();
        assert_gradient(trial.net, trial.gradient, [&] { return trial.loss(); });
    }

    static void rounded_products_stay_near_the_exact_one()
    {
        constexpr std::size_t batch = 5, filters = 2, rows = 41, columns = 35, out_width = 48,
                              in_width = 48;
        random_stream draws{random_key(1)};
        aligned_vector<float> weights(filters * rows * columns), in(batch * filters * in_width);
        std::ranges::generate(weights, [&] { return draws.normal(); });
        std::ranges::generate(in, [&] { return 1e-6 * draws.normal(); });
        using enum back_product::accuracy;
        for (const auto least : {f32, bfloat16, int8}) {
            back_product product({batch, filters, rows, columns, out_width, in_width, true, least});
            product.pack(weights.data());
            aligned_vector<float> out(batch * out_width, 1e-5f);
            product.apply(in.data(), out.data());
            for (std::size_t i = 0; i < batch * rows; ++i) {
                double exact = 1e-5;
                for (std::size_t k = 0; k < filters; ++k) {
                    const float* row = &weights[(k * rows + i % rows) * columns];
                    exact = std::inner_product(row, row + columns,
                                               &in[(i / rows * filters + k) * in_width], exact);
                }
                // The products spread by 8e-6.
                CPPUNIT_ASSERT_DOUBLES_EQUAL(exact, out[i / rows * out_width + i % rows],
                                             least == f32 ? 1e-10 : 3e-7);
            }
        }
    }

    static void products_of_bytes_are_exact()
    {
        constexpr std::size_t batch = 19, width = 6, depth = 48;
        random_stream draws{random_key(1)};
        aligned_vector<std::int8_t> in(batch * depth), weights(width * depth);
        for (auto* values : {&in, &weights})
            std::ranges::generate(*values,
                                  [&] { return static_cast<int>(draws.below(255)) - 127; });
        for_each_instruction_set([&] {
            std::vector<float> out(batch * width);
            multiply_bytes(in, weights, depth, out.data());
            for (std::size_t i = 0; i < out.size(); ++i) {
                const auto* row = &in[i / width * depth];
                CPPUNIT_ASSERT_EQUAL(
                    std::inner_product(row, row + depth, &weights[i % width * depth], 0),
                    static_cast<int>(out[i]));
            }
        });
    }

    // The weights are zero, so that rounding them changes no spike.
    static void the_gradient_in_bytes_stays_near_the_one_in_floats()
    {
        auto net = random_network(R"([{"name": "a", "neurons": 300, "cosines": 3,
            "from": [{"source": "input"}, {"source": "a", "delay": 1}]}])",
                                  sensor, 1);
        for (auto& link : net.populations[0].projections)
            std::ranges::fill(link.weights, 0.0f);
        const auto gradient_in = [&](snn::precision weights) {
            constexpr std::size_t batch = 21, length = 40;
            thread_pool pool(2);
            tape record(net, {.examples = batch, .steps = length, .weights = weights});
            record.prepare(pool);
            random_stream draws{random_key(4)};
            for (std::size_t e = 0; e < batch; ++e) {
                record.forward(e, random_spikes(length * sensor.size(), 0.2f, e), random_key(e));
                for (std::size_t t = 0; t < length; ++t)
                    std::ranges::generate(record.gradient(0, e, t), [&] { return draws.normal(); });
            }
            pool.run(record.chunks(),
                     [&](std::size_t chunk, std::size_t) { record.backward(chunk); });
            auto sums = net;
            record.collect(pool, sums);
            return sums.populations[0].projections;
        };
        const auto exact = gradient_in(snn::precision::f32);
        for_each_instruction_set([&] {
            const auto rounded = gradient_in(snn::precision::int8);
            for (std::size_t i = 0; i < exact.size(); ++i) {
                auto error = rounded[i].weights;
                std::ranges::transform(error, exact[i].weights, error.begin(), std::minus());
                CPPUNIT_ASSERT(sum_of_squares(error) > 0);
                CPPUNIT_ASSERT(sum_of_squares(error) <
                               0.02 * 0.02 * sum_of_squares(exact[i].weights));
            }
        });
    }

    static void a_batch_that_cannot_fit_is_refused()
    {
        const auto net = random_network(tangled_graph, sensor, 1);
        assert_refused("smaller batch", [&] { tape(net, {.examples = 4096, .steps = 65536}); });
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_tape);

} // namespace gr::neurojscc::learn

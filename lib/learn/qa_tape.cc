// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/learn/tape.h>

#include "learn/back_product.h"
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
        constexpr std::size_t batch = 5, rows = 41, columns = 70, out_width = 48, in_width = 80;
        random_stream draws{random_key(1)};
        aligned_vector<float> weights(rows * columns), in(batch * in_width);
        std::ranges::generate(weights, [&] { return draws.normal(); });
        std::ranges::generate(in, [&] { return 1e-6 * draws.normal(); });
        using enum back_product::accuracy;
        for (const auto least : {f32, bfloat16, int8}) {
            back_product product({batch, rows, columns, out_width, in_width, true, least});
            product.pack(weights.data());
            aligned_vector<float> out(batch * out_width, 1e-5f);
            product.apply(in.data(), out.data());
            for (std::size_t i = 0; i < batch * rows; ++i) {
                const float* row = &weights[i % rows * columns];
                const double exact =
                    std::inner_product(row, row + columns, &in[i / rows * in_width], 1e-5);
                // The products spread by 8e-6.
                CPPUNIT_ASSERT_DOUBLES_EQUAL(exact, out[i / rows * out_width + i % rows],
                                             least == f32 ? 1e-10 : 3e-7);
            }
        }
    }

    static void a_batch_that_cannot_fit_is_refused()
    {
        const auto net = random_network(tangled_graph, sensor, 1);
        assert_refused("smaller batch", [&] { tape(net, {.examples = 4096, .steps = 65536}); });
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_tape);

} // namespace gr::neurojscc::learn

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/link/trainer.h>

#include "link/gradient_learner.h"
#include "testing/gradients.h"
#include "testing/networks.h"
#include "testing/testing.h"

namespace gr::neurojscc::link {
using namespace testing;
using nlohmann::json;

class qa_link : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_link);
    CPPUNIT_TEST(the_gradient_crosses_the_channel_and_its_density);
    CPPUNIT_TEST(the_gradient_reaches_several_transmitters);
    CPPUNIT_TEST(training_depends_on_neither_threads_nor_interruptions);
    CPPUNIT_TEST(idle_lanes_change_nothing);
    CPPUNIT_TEST(a_saved_model_comes_back_whole);
    CPPUNIT_TEST(ties_go_to_the_earliest_spike_then_the_lowest_class);
    CPPUNIT_TEST(scores_follow_the_leader_step_by_step);
    CPPUNIT_TEST(a_split_keeps_the_classes_in_proportion);
    CPPUNIT_TEST_SUITE_END();

    static constexpr grid scene{2, 4, 6};
    static constexpr std::size_t steps = 5;
    const events::front_end d_front{events::ready_spikes{scene}, steps};

    static spike_set examples(std::size_t count)
    {
        spike_set set{scene, steps, {"dim", "middling", "bright"}, {}, {}, 0};
        for (std::size_t i = 0; i < count; ++i) {
            set.labels.push_back(static_cast<int>(i % 3));
            set.examples.emplace_back(
                scene.size(), random_spikes(steps * scene.size(), 0.1f + 0.2f * set.labels[i], i));
        }
        return set;
    }

    recipe small_recipe(const char* changes) const
    {
        auto options =
            json::parse(R"({"lanes": 20, "busy_lanes": 6, "batch": 4, "epochs": 3, "spread": 1,
            "encoder": [{"name": "hidden", "neurons": 9, "feedback": [1]}, {"name": "lanes", "from": [{}, {"source": "lanes"}]}],
            "decoder": [{"name": "hidden", "neurons": 7, "from": [{}, {"source": "classes"}]}, {"name": "classes"}]})");
        options.update(json::parse(changes));
        return recipe::from_options(options, d_front, 3, 30);
    }

    model untrained(const recipe& chosen) const
    {
        return create_model(chosen, d_front, examples(0).classes, examples(9).examples);
    }

    void check_gradient(const char* changes) const
    {
        const auto chosen = small_recipe(changes);
        gradient_learner learner(untrained(chosen), chosen, true);
        const auto set = examples(chosen.batch);
        batch all{.inputs = {}, .labels = set.labels, .progress = 1};
        for (const auto& example : set.examples)
            example.unpack(all.inputs.emplace_back(steps * scene.size()));
        thread_pool pool(1);
        for (auto& side : learner.sides()) {
            learner.differentiate(all, pool);
            assert_gradient(side.net, snn::network(*side.gradient),
                            [&] { return learner.differentiate(all, pool).loss; });
        }
    }

    void the_gradient_crosses_the_channel_and_its_density()
    {
        check_gradient(R"({"snr": -8})");
        check_gradient(
            R"({"snr": [-10, 0], "channel": "multipath", "pulse_price": 0.01, "operation_price": 100, "lateness_price": 0.5})");
    }

    void the_gradient_reaches_several_transmitters()
    {
        check_gradient(R"({"snr": -3, "transmitters": 2})");
        check_gradient(
            R"({"snr": 0, "transmitters": 2, "shared_slots": true, "channel": "fading"})");
    }

    void training_depends_on_neither_threads_nor_interruptions()
    {
        const temporary_folder folder;
        const auto checkpoint = folder.path() / "checkpoint";
        const auto finish = [](trainer& training) {
            while (training.updates_done() < training.updates_in_all())
                training.advance();
            return training.result().fingerprint();
        };
        const auto chosen = small_recipe("{}");
        trainer unbroken(chosen, d_front, examples(30), 1),
            resumed(chosen, d_front, examples(30), 3);
        const auto start = unbroken.result().fingerprint();
        for (int update = 0; update < 9; ++update)
            unbroken.advance();
        unbroken.save_checkpoint(checkpoint);
        resumed.resume(checkpoint);
        CPPUNIT_ASSERT_EQUAL(finish(unbroken), finish(resumed));
        CPPUNIT_ASSERT(finish(unbroken) != start);

        assert_refused("other data or settings", [&] {
            trainer(small_recipe(R"({"snr": 0})"), d_front, examples(30), 1).resume(checkpoint);
        });
        assert_refused("other data or settings",
                       [&] { trainer(chosen, d_front, examples(33), 1).resume(checkpoint); });
    }

    void idle_lanes_change_nothing()
    {
        const auto chosen = small_recipe(R"({"transmitters": 2})");
        const auto narrow = std::make_shared<const model>(untrained(chosen));
        const auto wide = std::make_shared<const model>(with_idle_lanes(*narrow, chosen));
        thread_pool pool(1);
        const auto before = evaluate(narrow, examples(30), {.snr_db = 100}, pool);
        const auto after = evaluate(wide, examples(30), {.snr_db = 100}, pool);
        CPPUNIT_ASSERT_EQUAL(std::size_t{20}, wide->lanes());
        CPPUNIT_ASSERT(before.density > 0 &&
                       before.scores.accuracy_by_step() == after.scores.accuracy_by_step());
        CPPUNIT_ASSERT_DOUBLES_EQUAL(before.density * 12, after.density * 20, 1e-9);
    }

    void a_saved_model_comes_back_whole()
    {
        const temporary_folder folder;
        const model original =
            untrained(small_recipe(R"({"transmitters": 2, "radio": {"sps": 4}})"));
        original.save(folder.path() / "model");
        const model loaded = model::load(folder.path() / "model");
        CPPUNIT_ASSERT_EQUAL(original.description(), loaded.description());
        CPPUNIT_ASSERT_EQUAL(original.fingerprint(), loaded.fingerprint());
    }

    static void ties_go_to_the_earliest_spike_then_the_lowest_class()
    {
        rate_decoder decision(3);
        decision.add(std::vector<std::uint8_t>{0, 0, 0, /**/ 0, 1, 1, /**/ 1, 0, 0, /**/ 1, 0, 1,
                                               /**/ 1, 0, 0});
        CPPUNIT_ASSERT((decision.leaders() == std::vector{0, 1, 1, 2, 0}));
        CPPUNIT_ASSERT_EQUAL(std::uint64_t{5}, decision.settled());
        CPPUNIT_ASSERT_DOUBLES_EQUAL(
            1 / (1 + std::exp(-logit_scale / 5) + std::exp(-2 * logit_scale / 5)),
            decision.confidence(5), 1e-12);
    }

    static void scores_follow_the_leader_step_by_step()
    {
        scoreboard scores;
        scores.add(1, std::vector{0, 1, 1});
        scores.add(0, std::vector{0, 0, 1});
        scores.add(0, std::vector{0}); // decided early
        scores.add_lost();
        CPPUNIT_ASSERT((scores.accuracy_by_step() == std::vector{0.5, 0.75, 0.5}));
        CPPUNIT_ASSERT_EQUAL(0.5, scores.accuracy());
        CPPUNIT_ASSERT_EQUAL(2.0, scores.steps_to_decision());
        CPPUNIT_ASSERT(
            (scores.confusion(2) == std::vector<std::vector<std::uint64_t>>{{1, 1}, {0, 1}}));
        CPPUNIT_ASSERT_DOUBLES_EQUAL(0.8256, confidence_interval(0.9, 100).low, 1e-4);
    }

    static void a_split_keeps_the_classes_in_proportion()
    {
        auto kept = examples(60);
        const auto moved = split_off(kept, 12, random_key(1));
        for (const int label : {0, 1, 2})
            CPPUNIT_ASSERT(std::ranges::count(moved.labels, label) == 4 &&
                           std::ranges::count(kept.labels, label) == 16);
        for (const auto& example : moved.examples)
            CPPUNIT_ASSERT(std::ranges::find(kept.examples, example) == kept.examples.end());
    }
};
CPPUNIT_TEST_SUITE_REGISTRATION(qa_link);

} // namespace gr::neurojscc::link

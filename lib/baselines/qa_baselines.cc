// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/baselines/ldpc.h>
#include <gnuradio/neurojscc/baselines/separate_coder.h>

#include "testing/networks.h"
#include "testing/testing.h"

#include <iostream>

namespace gr::neurojscc::baselines {
using namespace testing;

class qa_baselines : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_baselines);
    CPPUNIT_TEST(codewords_meet_every_check);
    CPPUNIT_TEST(the_waterfall_lies_between_six_and_seven_decibels);
    CPPUNIT_TEST(every_instruction_set_decodes_alike);
    CPPUNIT_TEST(frames_are_compressed_by_two_into_the_same_slots);
    CPPUNIT_TEST(sparse_spikes_cross_a_noisy_channel_almost_unchanged);
    CPPUNIT_TEST_SUITE_END();

    static constexpr std::size_t n = ldpc_code::length, k = ldpc_code::message_bits;

    static std::vector<std::uint8_t> encoded(const std::vector<std::uint8_t>& messages)
    {
        std::vector<std::uint8_t> words(messages.size() / k * n);
        ldpc_code::standard().encode(messages, words);
        return words;
    }

    static void flip(std::vector<std::uint8_t>& bits, double error_rate)
    {
        const auto errors = random_spikes(bits.size(), static_cast<float>(error_rate), 9);
        std::ranges::transform(bits, errors, bits.begin(), std::bit_xor());
    }

    // On-off keying with hard decisions. Half the slots hold a pulse and half the bits are the
    // message's, so Eb is 1; N0 is twice the noise's variance.
    static std::vector<std::uint8_t> sent_at(const std::vector<std::uint8_t>& messages, double db)
    {
        auto words = encoded(messages);
        flip(words, std::erfc(0.5 * std::pow(10.0, db / 20)) / 2);
        std::vector<std::uint8_t> decoded(messages.size());
        ldpc_code::standard().decode(words, decoded);
        return decoded;
    }

    void codewords_meet_every_check()
    {
        auto words = encoded(random_spikes(5 * k, 0.5f, 1));
        CPPUNIT_ASSERT_EQUAL(std::size_t{0}, ldpc_code::standard().failed_checks(words));
        words[n + 3] ^= 1U;
        CPPUNIT_ASSERT(ldpc_code::standard().failed_checks(words) >= 2);
        assert_refused("whole words", [&] { ldpc_code::standard().decode(words, words); });
    }

    void the_waterfall_lies_between_six_and_seven_decibels()
    {
        constexpr std::size_t words = 400;
        const auto messages = random_spikes(words * k, 0.5f, 2);
        std::vector<double> lost;
        for (const double db : {5.5, 6.0, 6.5, 7.0, 7.5}) {
            const auto decoded = sent_at(messages, db);
            double wrong = 0;
            for (std::size_t at = 0; at < messages.size(); at += k)
                wrong += !std::equal(&messages[at], &messages[at] + k, &decoded[at]);
            lost.push_back(wrong / words);
            std::cout << fmt::format("\nEb/N0 {:.1f} dB: {} of {} words wrong", db, wrong, words);
        }
        CPPUNIT_ASSERT(lost[0] > 0.8 && lost[1] > 0.2 && lost[3] < 0.02 && lost[4] < 0.005);
    }

    void every_instruction_set_decodes_alike()
    {
        const auto messages = random_spikes(19 * k, 0.5f, 3);
        const auto first = sent_at(messages, 6.0);
        for_each_instruction_set([&] { CPPUNIT_ASSERT(sent_at(messages, 6.0) == first); });
    }

    void frames_are_compressed_by_two_into_the_same_slots()
    {
        const grid scene{1, 26, 26};
        const frame_plan plan(scene, 80, frame_plan::usual_frames(scene, 80));
        CPPUNIT_ASSERT_EQUAL(plan.slots, 2 * plan.patches * frame_plan::code_bits);
        CPPUNIT_ASSERT(plan.codewords * n <= plan.slots &&
                       plan.patches * frame_plan::code_bits <= plan.codewords * k);
        assert_refused("equal frames", [&] { frame_plan(scene, 80, 3); });
        assert_refused("cannot hold a codeword", [&] { frame_plan(scene, 80, 40); });
    }

    void sparse_spikes_cross_a_noisy_channel_almost_unchanged()
    {
        const grid scene{1, 26, 26};
        constexpr std::size_t steps = 16, updates = 300;
        const std::array examples{random_spikes(20 * steps * scene.size(), 0.03f, 4)};
        source_code_learner learner(frame_plan(scene, 20 * steps, 20), random_key(1));
        thread_pool pool(1);
        for (std::size_t update = 0; update < updates; ++update)
            learner.learn(examples, update, 1.0 * update / updates, pool);

        auto code = learner.current();
        code.frames = 1;
        separate_coder coder(code, scene, steps);
        const auto spikes = random_spikes(steps * scene.size(), 0.03f, 5);
        auto slots = spikes;
        coder.send(spikes, slots);
        flip(slots, 0.04);
        std::vector<float> levels(spikes.size());
        coder.receive(slots, levels);
        std::size_t wrong = 0;
        for (std::size_t i = 0; i < spikes.size(); ++i)
            wrong += (levels[i] > 0.5f) != spikes[i];
        CPPUNIT_ASSERT_LESS(count_spikes(spikes) / 5, wrong);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(qa_baselines);

} // namespace gr::neurojscc::baselines

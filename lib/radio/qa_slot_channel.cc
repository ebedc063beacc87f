// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/radio/slot_channel.h>

#include "radio/decision_rule.h"
#include "radio/multipath.h"
#include "testing/testing.h"

#include <boost/math/distributions/non_central_chi_squared.hpp>

#include <numeric>

namespace gr::neurojscc::radio {
using testing::assert_refused;

class qa_slot_channel : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_slot_channel);
    CPPUNIT_TEST(flat_noise_flips_at_the_gaussian_tail);
    CPPUNIT_TEST(spikes_do_not_depend_on_pieces_or_instruction_set);
    CPPUNIT_TEST(spikes_are_drawn_with_the_stated_probabilities);
    CPPUNIT_TEST(gradients_match_finite_differences);
    CPPUNIT_TEST(the_envelope_follows_the_rice_distribution);
    CPPUNIT_TEST(presets_deliver_unit_energy);
    CPPUNIT_TEST(bad_descriptions_are_refused);
    CPPUNIT_TEST_SUITE_END();

    static constexpr std::size_t lanes = 21, steps = 3, slots = lanes * steps;
    using bytes = std::vector<std::uint8_t>;

    static std::vector<slot_channel::config> variety()
    {
        const auto fading = parse_channel(R"({"preset": "fading", "doppler": 1e-4})");
        return {
            {.lanes = lanes},
            {.lanes = lanes, .slot_taps = {1, 0.4f, -0.2f}},
            {lanes, {.step_period = lanes + 1, .false_alarm = 0.01}, parse_channel("multipath")},
            {lanes, {.detector = detector_kind::envelope}, fading},
            {lanes, {}, {}, {{0, 15}, {10, 11}}},
            {lanes, {}, fading, {{0, 10}, {10, 11}}},
        };
    }

    // Spikes for each transmitter, within its own lanes.
    static std::vector<bytes> spikes_for(const slot_channel::config& setup)
    {
        random_stream random(random_key(7));
        std::vector<bytes> all;
        for (const auto range : setup.transmitters.empty() ? std::vector<lane_range>{{0, lanes}}
                                                           : setup.transmitters) {
            auto& x = all.emplace_back(slots);
            for (std::size_t i = 0; i < slots; ++i)
                x[i] = i % lanes - range.first < range.count && random.uniform() < 0.15;
        }
        return all;
    }

    template <class T, class Arrays>
    static auto views(Arrays& arrays, std::size_t first = 0, std::size_t count = slots)
    {
        std::vector<std::span<T>> spans;
        spans.reserve(arrays.size());
        for (auto& array : arrays)
            spans.emplace_back(&array[first], count);
        return spans;
    }

    static std::vector<std::vector<float>> as_floats(const std::vector<bytes>& spikes)
    {
        std::vector<std::vector<float>> all;
        all.reserve(spikes.size());
        for (const auto& x : spikes)
            all.emplace_back(x.begin(), x.end());
        return all;
    }

    static void flat_noise_flips_at_the_gaussian_tail()
    {
        slot_channel channel({.lanes = 1000});
        bytes x(4'000'000), y(x.size());
        for (std::size_t i = 0; i < x.size(); i += 2)
            x[i] = 1;
        for (const double sigma : {0.0, 0.12, 0.16, 0.39}) {
            channel.reset(1, 0, 0, sigma);
            channel.transmit(x, y);
            const double errors = std::inner_product(x.begin(), x.end(), y.begin(), 0, std::plus{},
                                                     std::not_equal_to{});
            const double expected = 0.5 * std::erfc(0.5 / sigma / std::sqrt(2)) * x.size();
            CPPUNIT_ASSERT_DOUBLES_EQUAL(expected, errors, 4 * std::sqrt(expected));
        }
    }

    static void spikes_do_not_depend_on_pieces_or_instruction_set()
    {
        for (const auto& setup : variety()) {
            const auto x = spikes_for(setup);
            slot_channel channel(setup);
            bytes whole(slots), pieces(slots);
            channel.reset(1, 2, 3, 0.4);
            channel.transmit(views<const std::uint8_t>(x), whole);
            testing::for_each_instruction_set([&] {
                channel.reset(1, 2, 3, 0.4);
                for (std::size_t first = 0; first < slots; first += lanes)
                    channel.transmit(views<const std::uint8_t>(x, first, lanes),
                                     {&pieces[first], lanes});
                CPPUNIT_ASSERT(whole == pieces);
            });
        }
    }

    static void spikes_are_drawn_with_the_stated_probabilities()
    {
        constexpr int examples = 2000;
        for (const auto& setup : variety()) {
            const auto x = spikes_for(setup);
            const auto real = as_floats(x);
            slot_channel channel(setup);
            bytes y(slots);
            std::vector<float> p(slots), excess(slots), variance(slots);
            for (int example = 0; example < examples; ++example) {
                channel.reset(1, 0, example, 0.3);
                channel.transmit(views<const std::uint8_t>(x), y);
                channel.probabilities(views<const float>(real), p);
                for (std::size_t i = 0; i < slots; ++i) {
                    excess[i] += y[i] - p[i];
                    variance[i] += p[i] * (1 - p[i]);
                }
            }
            for (std::size_t i = 0; i < slots; ++i)
                CPPUNIT_ASSERT_DOUBLES_EQUAL(0, excess[i], 1 + 4.5 * std::sqrt(variance[i]));
        }
    }

    static void gradients_match_finite_differences()
    {
        for (const auto& setup : variety()) {
            auto x = as_floats(spikes_for(setup));
            x[0][1] = 0.3f;
            x[0][2] = 0.8f;
            std::vector<float> dp(slots), p(slots);
            for (std::size_t i = 0; i < slots; ++i)
                dp[i] = random_key(5).uniform(i) - 0.5f;
            slot_channel channel(setup);
            const auto loss = [&](double sigma) {
                channel.reset(1, 0, 0, sigma);
                channel.probabilities(views<const float>(x), p);
                return std::inner_product(p.begin(), p.end(), dp.begin(), 0.0);
            };
            auto dx = x;
            channel.reset(1, 0, 0, 0.3);
            const double by_sigma = channel.backward(views<const float>(x), dp, views<float>(dx));
            CPPUNIT_ASSERT_DOUBLES_EQUAL((loss(0.301) - loss(0.299)) / 0.002, by_sigma, 2e-3);

            const std::size_t own_lanes = setup.transmitters.empty() ? lanes : 10;
            for (std::size_t i = 0; i < slots; ++i) {
                if (i % lanes >= own_lanes)
                    continue;
                const float kept = std::exchange(x[0][i], 0.75f);
                const double above = loss(0.3);
                x[0][i] = 0.25f;
                CPPUNIT_ASSERT_DOUBLES_EQUAL((above - loss(0.3)) / 0.5, dx[0][i], 1e-5);
                x[0][i] = kept;
            }
        }
    }

    static void the_envelope_follows_the_rice_distribution()
    {
        const decision_rule rule({.detector = detector_kind::envelope});
        for (const double sigma : {0.015, 0.05, 0.2, 1.0})
            for (const double mean : {0.01, 0.3, 0.49, 0.52, 1.0}) {
                const boost::math::non_central_chi_squared power(2, std::pow(mean / sigma, 2));
                CPPUNIT_ASSERT_DOUBLES_EQUAL(1 - cdf(power, std::pow(0.5 / sigma, 2)),
                                             rule.probability({0, mean}, sigma), 1e-5);
            }
    }

    static void presets_deliver_unit_energy()
    {
        constexpr int draws = 2000;
        for (const auto& name : channel_presets()) {
            const auto channel = parse_channel(name);
            multipath paths(channel);
            double energy = 0;
            for (int draw = 0; draw < draws; ++draw) {
                paths.reset(random_key(draw));
                paths.seek(0, 1);
                energy += paths.received(settings{}.pulse_taps()).energy() / draws;
            }
            CPPUNIT_ASSERT_DOUBLES_EQUAL_MESSAGE(name, 1, energy, channel.fades() ? 0.05 : 1e-3);
        }
    }

    static void bad_descriptions_are_refused()
    {
        assert_refused("awgn, multipath", [] { parse_channel("tunnel"); });
        assert_refused("not valid JSON", [] { parse_channel("{"); });
        assert_refused("unknown key dopler", [] { parse_channel(R"({"dopler": 0})"); });
        assert_refused("gain has the wrong type", [] { parse_channel(R"({"gain": "1"})"); });
        assert_refused("as many powers", [] { parse_channel(R"({"delays": [0]})"); });
        assert_refused("sps", [] { settings{.sps = 1}.validate(); });
        assert_refused("all zero", [] { settings{.pulse = {0, 0}}.validate(); });
        assert_refused("cannot hold", [] { slot_channel({8, {.step_period = 7}}); });
        assert_refused("lane 4", [] { slot_channel({8, {}, {}, {{0, 4}}}); });
        assert_refused("sigma", [] { slot_channel({8}).reset(0, 0, 0, NAN); });
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(qa_slot_channel);

} // namespace gr::neurojscc::radio

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/events/dataset.h>
#include <gnuradio/neurojscc/events/delta_coder.h>
#include <gnuradio/neurojscc/events/simulator.h>
#include <gnuradio/neurojscc/events/summary.h>

#include "events/udp_stream.h"
#include "testing/testing.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <numeric>

namespace gr::neurojscc::events {
namespace {
using testing::assert_refused;

std::vector<std::uint8_t>
delta_code(const delta_coding& coding, std::span<const float> samples, std::size_t chunk)
{
    const std::size_t channels = coding.thresholds.size(), width = coding.shape().size();
    std::vector<std::uint8_t> spikes(samples.size() / channels / coding.samples_per_step * width);
    delta_coder coder(coding);
    for (std::size_t steps = 0; !samples.empty();) {
        const auto piece = samples.first(std::min(chunk * channels, samples.size()));
        steps += coder.process(piece, std::span(spikes).subspan(steps * width));
        samples = samples.subspan(piece.size());
    }
    return spikes;
}

// The definition, for a coding with no bands.
std::vector<std::uint8_t> plain_delta_code(const delta_coding& coding,
                                           std::span<const float> samples)
{
    const std::size_t channels = coding.thresholds.size();
    std::vector<std::uint8_t> spikes;
    std::vector<float> reference(channels);
    std::vector<int> moves(2 * channels);
    for (std::size_t i = 0; i < samples.size(); ++i) {
        const std::size_t c = i % channels;
        const float level = (samples[i] - samples[c]) / coding.thresholds[c];
        for (; level <= reference[c] - 1; --reference[c])
            ++moves[c];
        for (; level >= reference[c] + 1; ++reference[c])
            ++moves[channels + c];
        if ((i + 1) % (channels * coding.samples_per_step) != 0)
            continue;
        for (const int count : std::exchange(moves, std::vector<int>(2 * channels)))
            for (std::size_t bit = 0; bit < coding.levels; ++bit)
                spikes.push_back(count >= 1 << bit);
    }
    return spikes;
}

std::vector<float> noise(std::size_t count)
{
    random_stream random{random_key(count)};
    std::vector<float> samples(count);
    std::ranges::generate(samples, [&] { return random.normal(); });
    return samples;
}

bool decode(packet_decoder& decoder,
            const std::vector<std::uint32_t>& words,
            std::int64_t pause_us,
            std::vector<event>& events)
{
    return decoder.decode({reinterpret_cast<const std::uint8_t*>(words.data()), words.size() * 4},
                          pause_us, events);
}

} // namespace

class qa_events : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_events);
    CPPUNIT_TEST(a_front_end_survives_json);
    CPPUNIT_TEST(an_impossible_front_end_is_refused);
    CPPUNIT_TEST(delta_coding_follows_its_definition_in_any_chunks);
    CPPUNIT_TEST(a_tone_is_strongest_in_a_band_that_rises_with_it);
    CPPUNIT_TEST(samples_that_are_not_finite_repeat_the_last);
    CPPUNIT_TEST(a_new_threshold_keeps_the_reference);
    CPPUNIT_TEST(the_simulator_repeats_a_key_and_varies_with_it);
    CPPUNIT_TEST(synthetic_digits_are_learnable_but_not_trivial);
    CPPUNIT_TEST(a_limit_takes_equal_shares_and_other_classes_are_counted);
    CPPUNIT_TEST(packets_wrap_restart_and_are_refused_whole);
    CPPUNIT_TEST(a_hot_pixel_does_not_fire_the_trigger);
    CPPUNIT_TEST_SUITE_END();

    static void a_front_end_survives_json()
    {
        const event_binning binning{
            {640, 480},         true,    0.5, 900, true, false, {3, 4, 50, 60}, 2,
            polarity_mode::off, 1234567, 3,   17};
        for (const auto& front : {front_end{binning, 7}, front_end{ready_spikes{{2, 3, 4}}, 9},
                                  front_end{delta_coding{{0.1f, 3e-7f}, 5, 4, 3, 360}, 11}})
            CPPUNIT_ASSERT(nlohmann::json::parse(nlohmann::json(front).dump()).get<front_end>() ==
                           front);
    }

    static void an_impossible_front_end_is_refused()
    {
        const auto refused = [](const char* key, const nlohmann::json& value, const char* cause) {
            nlohmann::json stored = front_end();
            stored[key] = value;
            assert_refused(cause, [&] { stored.get<front_end>(); });
        };
        refused("steps", 0, "steps");
        refused("steps", -1, "steps");
        refused("pool", 0, "pool");
        refused("pool", 1e300, "whole number");
        refused("crop_x", (std::int64_t{1} << 32), "whole number");
        refused("crop_x", 1, "within the sensor");
        refused("sensor_width", 1 << 30, "limits");
        refused("duration_us", 79, "duration");
        refused("polarity", "up", "polarity");
        refused("flip_x", "yes", "damaged");
        refused("kind", "frames", "unknown kind");
    }

    static void delta_coding_follows_its_definition_in_any_chunks()
    {
        for (const std::size_t channels : {1, 3, 17}) {
            delta_coding coding{std::vector<float>(channels, 0.3f), 7, 5};
            coding.thresholds[0] = 0.9f;
            const auto samples = noise(channels * 7 * 40);
            auto banded = coding;
            banded.bands = 6;
            const auto with_bands = delta_code(banded, samples, 280);
            testing::for_each_instruction_set([&] {
                for (const std::size_t chunk : {1, 5, 1000}) {
                    CPPUNIT_ASSERT(delta_code(coding, samples, chunk) ==
                                   plain_delta_code(coding, samples));
                    CPPUNIT_ASSERT(delta_code(banded, samples, chunk) == with_bands);
                }
            });
        }
    }

    static void a_tone_is_strongest_in_a_band_that_rises_with_it()
    {
        constexpr std::size_t bands = 18, levels = 16;
        std::size_t last_band = 0;
        for (const double frequency : {0.01, 0.03, 0.1, 0.3}) {
            std::vector<float> tone(4000);
            for (std::size_t i = 0; i < tone.size(); ++i)
                tone[i] = std::sin(2 * std::numbers::pi * frequency * i);
            const auto spikes = delta_code({{0.5f}, 100, levels, bands}, tone, 4000);
            std::array<int, 1 + bands> strength{};
            for (std::size_t i = 0; i < spikes.size(); ++i)
                strength[i / levels % (1 + bands)] += spikes[i];
            const std::size_t band =
                std::max_element(strength.begin() + 1, strength.end()) - strength.begin();
            CPPUNIT_ASSERT(band > std::exchange(last_band, band) + 2);
        }
    }

    static void samples_that_are_not_finite_repeat_the_last()
    {
        const std::vector<float> faulty{NAN, 0, 1, INFINITY, NAN, 0}, held{0, 0, 1, 1, 1, 0};
        const delta_coding coding{{0.5f}, 1, 2, 2};
        CPPUNIT_ASSERT(delta_code(coding, faulty, 6) == delta_code(coding, held, 6));
    }

    static void a_new_threshold_keeps_the_reference()
    {
        delta_coder coder({{1.0f}, 1, 3});
        std::vector<std::uint8_t> spikes(12);
        coder.process(std::vector{10.0f, 14.0f}, spikes);
        coder.set_threshold(0.5f);
        coder.process(std::vector{13.0f, 13.0f}, spikes);
        CPPUNIT_ASSERT((spikes == std::vector<std::uint8_t>{1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}));
    }

    static void the_simulator_repeats_a_key_and_varies_with_it()
    {
        const auto events = simulate_digit(3, random_key(1));
        CPPUNIT_ASSERT(events == simulate_digit(3, random_key(1)));
        CPPUNIT_ASSERT(events != simulate_digit(3, random_key(2)));
        CPPUNIT_ASSERT(std::ranges::is_sorted(events, {}, &event::t));
        event_summary summary;
        summary.add(events);
        CPPUNIT_ASSERT(summary.extent == simulated_sensor &&
                       summary.latest < simulated_duration_us);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(0.5, static_cast<double>(summary.on_events) / summary.events,
                                     0.1);
    }

    // The nearest class mean, which allows for no shift or slant, should do middling well.
    static void synthetic_digits_are_learnable_but_not_trivial()
    {
        const auto data = dataset::open("synthetic");
        const front_end front{
            event_binning{.polarity = polarity_mode::merge, .events_per_spike = 4}, 1};
        const auto train = data.bin(part::train, front, data.classes(), 1, 500);
        const auto test = data.bin(part::test, front, data.classes(), 1);
        std::vector means(10, std::vector<double>(train.shape.size()));
        std::vector<std::uint8_t> image(train.shape.size());
        for (std::size_t i = 0; i < train.size(); ++i) {
            train.examples[i].unpack(image);
            for (std::size_t j = 0; j < image.size(); ++j)
                means[train.labels[i]][j] += image[j] / 50.0;
        }
        int right = 0;
        for (std::size_t i = 0; i < test.size(); ++i) {
            test.examples[i].unpack(image);
            const auto nearest = std::ranges::min_element(means, {}, [&](const auto& mean) {
                return std::inner_product(mean.begin(), mean.end(), image.begin(), 0.0, std::plus(),
                                          [](double a, double b) { return (a - b) * (a - b); });
            });
            right += nearest - means.begin() == test.labels[i];
        }
        CPPUNIT_ASSERT_MESSAGE(std::to_string(right), right > 200 && right < 450);
    }

    static void a_limit_takes_equal_shares_and_other_classes_are_counted()
    {
        const auto data = dataset::open("synthetic");
        const auto set = data.bin(part::test, {}, {"7", "0"}, 2, 4);
        CPPUNIT_ASSERT((set.labels == std::vector{1, 0, 1, 0}));
        CPPUNIT_ASSERT_EQUAL(std::size_t{400}, set.skipped);
        assert_refused("none of the model's classes", [&] { data.bin(part::test, {}, {"cat"}); });
        assert_refused("no class 'cat'", [&] { data.choose_front_end({}, {"0", "cat"}); });
    }

    static void packets_wrap_restart_and_are_refused_whole()
    {
        packet_decoder decoder;
        std::vector<event> events;
        constexpr std::uint32_t on_at_3_4 = 3 << 16 | 1 << 15 | 4;
        constexpr std::int64_t wrap = std::int64_t{1} << 32;
        CPPUNIT_ASSERT(decode(decoder, {on_at_3_4, 0xfffffffe, 0, 9000}, 0, events));
        CPPUNIT_ASSERT(!decode(decoder, {on_at_3_4, 9001, on_at_3_4}, 0, events));
        CPPUNIT_ASSERT(decode(decoder, {0, 0}, 500, events));
        CPPUNIT_ASSERT(decode(decoder, {1U << 31 | on_at_3_4}, 70, events));
        CPPUNIT_ASSERT((events == std::vector<event>{{wrap - 2, 3, 4, 1},
                                                     {wrap + 9000, 0, 0, 0},
                                                     {wrap + 9500, 0, 0, 0},
                                                     {wrap + 9570, 3, 4, 1}}));
        CPPUNIT_ASSERT_EQUAL(std::uint64_t{1}, decoder.clock().backward_steps);
    }

    static void a_hot_pixel_does_not_fire_the_trigger()
    {
        std::vector<event> events;
        events.reserve(5004);
        for (int t = 0; t < 5000; ++t)
            events.push_back(t % 2000 ? make_event(t, 9, 9, 1) : make_event(t, t / 2000, 0, 1));
        for (int x = 10; x < 14; ++x)
            events.push_back(make_event(6000, x, 0, 1));
        activity_trigger trigger(100, 3);
        std::span unread(events);
        CPPUNIT_ASSERT_EQUAL(std::size_t{3}, trigger.watch(unread).size());
        CPPUNIT_ASSERT_EQUAL(std::size_t{1}, unread.size());
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(qa_events);

} // namespace gr::neurojscc::events

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/radio/slot_channel.h>

#include "radio/detector.h"
#include "radio/modulator.h"
#include "radio/waveform_channel.h"
#include "testing/testing.h"

#include <numeric>

namespace gr::neurojscc::radio {
namespace {

using samples = std::vector<sample>;
using bytes = std::vector<std::uint8_t>;
using std::numbers::pi;

template <class Out, class Stage>
std::vector<Out> run(Stage stage, const samples& in, std::size_t piece = 1 << 16)
{
    output_queue<Out> out;
    for (std::size_t first = 0; first < in.size(); first += piece)
        stage.process({&in[first], std::min(piece, in.size() - first)}, out);
    stage.flush(out);
    return {out.waiting().begin(), out.waiting().end()};
}

bytes random_spikes(std::size_t count, float density)
{
    bytes spikes(count);
    for (std::size_t i = 0; i < count; ++i)
        spikes[i] = random_key(1).uniform(i) < density;
    return spikes;
}

samples modulate(const settings& radio, std::size_t lanes, const bytes& spikes)
{
    output_queue<sample> out;
    modulator(radio, lanes).process(spikes, out);
    return {out.waiting().begin(), out.waiting().end()};
}

} // namespace

class qa_waveform : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_waveform);
    CPPUNIT_TEST(without_noise_the_spikes_return_exactly);
    CPPUNIT_TEST(no_result_depends_on_pieces);
    CPPUNIT_TEST(the_noise_is_white_and_gaussian);
    CPPUNIT_TEST(offsets_turn_a_tone_as_stated);
    CPPUNIT_TEST(the_phase_walks_at_the_stated_rate);
    CPPUNIT_TEST(fading_has_clarkes_spectrum_and_its_distribution);
    CPPUNIT_TEST(an_exponential_profile_has_its_delay_spread);
    CPPUNIT_TEST(the_slot_channel_errs_as_the_waveform_chain_does);
    CPPUNIT_TEST_SUITE_END();

    static void without_noise_the_spikes_return_exactly()
    {
        testing::for_each_instruction_set([] {
            for (const std::size_t lanes : {1, 7, 1023})
                for (const settings& radio :
                     {settings{}, settings{.sps = 2}, settings{.sps = 13, .pulse_width = 0.5},
                      settings{.step_period = 1030, .detector = detector_kind::envelope}}) {
                    const auto spikes = random_spikes(lanes * 9, 0.3f);
                    const channel_spec spec{.taps = {{0, 0.3f}}};
                    const auto wave =
                        run<sample>(waveform_channel(spec, 0, 1), modulate(radio, lanes, spikes));
                    CPPUNIT_ASSERT(run<std::uint8_t>(detector(radio, lanes, spec, 1), wave) ==
                                   spikes);
                }
        });
    }

    static void no_result_depends_on_pieces()
    {
        const auto sent = modulate({}, 50, random_spikes(2000, 0.1f));
        for (const char* name : {"sdr", R"({"preset": "fading", "doppler": 1e-4})"})
            testing::for_each_instruction_set([&] {
                const waveform_channel channel(parse_channel(name), 0.3, 1);
                const detector receiver({}, 50, parse_channel(name), 1);
                const auto wave = run<sample>(channel, sent);
                for (const std::size_t piece : {1, 7, 4096}) {
                    CPPUNIT_ASSERT(run<sample>(channel, sent, piece) == wave);
                    CPPUNIT_ASSERT(run<std::uint8_t>(receiver, wave, piece) ==
                                   run<std::uint8_t>(receiver, wave));
                }
            });
    }

    static void the_noise_is_white_and_gaussian()
    {
        constexpr double count = 2e6;
        testing::for_each_instruction_set([] {
            const auto noise = run<sample>(waveform_channel({}, 2, 5), samples(count));
            const auto mean = [&](auto of) {
                return std::transform_reduce(noise.begin() + 1, noise.end(), noise.begin(), 0.0,
                                             std::plus{}, of) /
                       count;
            };
            CPPUNIT_ASSERT_DOUBLES_EQUAL(
                0, mean([](sample a, sample b) { return a.real() * b.real(); }), 0.012);
            CPPUNIT_ASSERT_DOUBLES_EQUAL(
                0, mean([](sample a, sample) { return a.real() * a.imag(); }), 0.012);
            for (const double sigmas : {0.0, 1.0, 2.0, 3.0, 4.0}) {
                const double tail = 0.5 * std::erfc(sigmas / std::sqrt(2)),
                             slack = 4 * std::sqrt(tail / count);
                CPPUNIT_ASSERT_DOUBLES_EQUAL(
                    tail, mean([=](sample a, sample) { return 1.0 * (a.real() > 2 * sigmas); }),
                    slack);
                CPPUNIT_ASSERT_DOUBLES_EQUAL(
                    tail, mean([=](sample a, sample) { return 1.0 * (a.imag() < -2 * sigmas); }),
                    slack);
            }
        });
    }

    static void offsets_turn_a_tone_as_stated()
    {
        constexpr double frequency = 0.12;
        samples tone(100'000);
        for (std::size_t n = 0; n < tone.size(); ++n)
            tone[n] = std::polar(1.0, 2 * pi * frequency * n);
        const channel_spec spec{.gain = 2,
                                .delay = 100.25,
                                .phase = 1,
                                .carrier_offset = -0.01,
                                .clock_offset = 500,
                                .dc = {0.5f, 0},
                                .bits = 8};
        const auto wave = run<sample>(waveform_channel(spec, 0, 1), tone);
        CPPUNIT_ASSERT_DOUBLES_EQUAL((tone.size() + 100.25) / (1 + 500e-6), wave.size(), 1.5);
        for (std::size_t n = 120; n + 20 < wave.size(); ++n) {
            const double cycles = frequency * (n * (1 + 500e-6) - 100.25) - 0.01 * n;
            const sample expected(0.5 + std::polar(2.0, 2 * pi * cycles + 1));
            CPPUNIT_ASSERT_DOUBLES_EQUAL(0, std::abs(wave[n] - expected), 0.035);
            CPPUNIT_ASSERT_EQUAL(std::round(wave[n].real() * 32), wave[n].real() * 32);
        }
    }

    static void the_phase_walks_at_the_stated_rate()
    {
        constexpr std::size_t stride = 10'000, strides = 400;
        const auto wave = run<sample>(waveform_channel({.phase_noise = 0.1}, 0, 1),
                                      samples(stride * (strides + 1), 1));
        double variance = 0;
        for (std::size_t i = 0; i < strides; ++i)
            variance += std::pow(std::arg(wave[(i + 1) * stride] / wave[i * stride]), 2) / strides;
        CPPUNIT_ASSERT_DOUBLES_EQUAL(0.1, std::sqrt(variance), 0.012);
    }

    static void fading_has_clarkes_spectrum_and_its_distribution()
    {
        constexpr double doppler = 1e-3;
        const auto gains = [](double k_factor) {
            const channel_spec spec{
                .delays = {0}, .powers = {3}, .k_factor = k_factor, .doppler = doppler};
            return run<sample>(waveform_channel(spec, 0, 1), samples(1'500'000, 1));
        };
        const auto share_below = [](const samples& wave, float power) {
            return static_cast<double>(std::ranges::count_if(
                       wave, [=](sample z) { return std::norm(z) < power; })) /
                   wave.size();
        };
        // The spectrum's transform is Bessel's J0.
        const auto rayleigh = gains(0);
        for (const std::size_t lag : {0, 200, 383, 600, 1100}) {
            const std::span<const sample> all(rayleigh);
            const double correlation =
                inner(all.first(all.size() - lag), all.subspan(lag)).real() / all.size();
            CPPUNIT_ASSERT_DOUBLES_EQUAL(std::cyl_bessel_j(0.0, 2 * pi * doppler * lag),
                                         correlation, 0.06);
        }
        CPPUNIT_ASSERT_DOUBLES_EQUAL(1 - std::exp(-0.1), share_below(rayleigh, 0.1f), 0.012);
        const decision_rule above_half({.detector = detector_kind::envelope});
        CPPUNIT_ASSERT_DOUBLES_EQUAL(1 - above_half.probability(std::sqrt(0.8), std::sqrt(0.1)),
                                     share_below(gains(4), 0.25f), 0.012);
    }

    static void an_exponential_profile_has_its_delay_spread()
    {
        multipath paths(parse_channel(R"({"delay_spread": 6})"));
        double power = 0, mean = 0, square = 0;
        for (int draw = 0; draw < 2000; ++draw) {
            paths.reset(random_key(draw));
            paths.seek(0, 1);
            const auto taps = paths.taps();
            for (int delay = taps.first; const sample tap : taps.values) {
                power += std::norm(tap);
                mean += std::norm(tap) * delay;
                square += std::norm(tap) * delay * delay;
                ++delay;
            }
        }
        CPPUNIT_ASSERT_DOUBLES_EQUAL(6, std::sqrt(square / power - std::pow(mean / power, 2)), 0.2);
    }

    static void the_slot_channel_errs_as_the_waveform_chain_does()
    {
        constexpr std::size_t lanes = 100, example = 10 * lanes;
        constexpr double sigma = 0.2;
        const auto spikes = random_spikes(600 * example, 0.1f);
        const auto sent = modulate({}, lanes, spikes);
        const auto errors = [&](const bytes& got, std::uint8_t of) {
            return std::transform_reduce(spikes.begin(), spikes.end(), got.begin(), 0.0,
                                         std::plus{},
                                         [=](auto x, auto y) { return x == of && y != of; });
        };
        for (const auto& name : channel_presets()) {
            auto spec = parse_channel(name).synchronised();
            spec.doppler = 1e-4; // for many independent fades
            const auto wave = run<sample>(waveform_channel(spec, sigma, 1), sent);
            for (const settings& radio :
                 {settings{}, settings{.detector = detector_kind::envelope, .false_alarm = 0.01}}) {
                detector receiver(radio, lanes, spec, 1);
                receiver.set_sigma(sigma);
                const auto detected = run<std::uint8_t>(receiver, wave);
                slot_channel channel({lanes, radio, spec});
                bytes modelled(spikes.size());
                for (std::size_t first = 0; first < spikes.size(); first += example) {
                    channel.reset(1, 0, first, sigma);
                    channel.transmit(std::span(&spikes[first], example),
                                     {&modelled[first], example});
                }
                for (const std::uint8_t of : {0, 1}) {
                    const double expected = errors(modelled, of);
                    CPPUNIT_ASSERT_DOUBLES_EQUAL_MESSAGE(name, expected, errors(detected, of),
                                                         5 * std::sqrt(2 * expected) +
                                                             (spec.fades() ? 0.12 * expected : 0));
                }
            }
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(qa_waveform);

} // namespace gr::neurojscc::radio

// SPDX-License-Identifier: GPL-3.0-or-later
#include "radio/modulator.h"
#include "radio/synchroniser.h"
#include "radio/waveform_channel.h"
#include "testing/testing.h"

#include <numeric>

namespace gr::neurojscc::radio {
namespace {

using samples = std::vector<sample>;

// Frames of random spikes, and what a blind receiver makes of them.
struct link {
    frame_format format{
        .lanes = 300, .steps = 60, .density = 0.02, .sigma = 0.2, .fingerprint = 77};

    std::size_t slots() const { return format.lanes * format.steps; }
    std::size_t frame_samples() const { return frame_layout(format).frame_samples(format.steps); }
    bool spike(std::uint64_t example, std::size_t slot) const
    {
        return random_key(example).uniform(slot) < format.density;
    }

    samples send(std::uint64_t first, std::size_t count) const
    {
        frame_writer writer(format);
        output_queue<sample> out;
        std::vector<std::uint8_t> spikes(slots());
        for (auto example = first; example < first + count; ++example) {
            for (std::size_t slot = 0; slot < spikes.size(); ++slot)
                spikes[slot] = spike(example, slot);
            writer.begin(example, format.steps, out);
            writer.write(spikes, out);
        }
        return {out.waiting().begin(), out.waiting().end()};
    }

    struct reception {
        std::vector<std::uint64_t> whole; // the indices of the examples that arrived in full
        double pulse_snr_db = 0;          // of their slots' real parts, interference included
        samples output;
        channel_estimates last;
        sync_counters counters;
    };

    reception receive(const samples& in, std::size_t piece = 1 << 16) const
    {
        synchroniser receiver(format);
        output_queue<sample> out;
        for (std::size_t first = 0; first < in.size(); first += piece)
            receiver.process({&in[first], std::min(piece, in.size() - first)}, out);
        receiver.flush(out);
        reception result{
            {}, 0, {out.waiting().begin(), out.waiting().end()}, {}, receiver.counters()};

        auto reports = receiver.take_reports();
        if (!reports.empty())
            result.last = reports.back().channel;
        std::erase_if(reports, [](const sync_report& report) { return !report.begins; });
        const auto pulse = format.radio.pulse_taps();
        double pulses = 0, height = 0, noise = 0;
        for (std::size_t i = 0; i < reports.size(); ++i) {
            const auto end = i + 1 < reports.size() ? reports[i + 1].offset : result.output.size();
            if (end - reports[i].offset != slots() * pulse.size())
                continue;
            result.whole.push_back(reports[i].begins.value_or(sync_report::example{}).index);
            for (std::size_t slot = 0; slot < slots(); ++slot) {
                const sample* first = &result.output[reports[i].offset + slot * pulse.size()];
                const double value =
                    std::inner_product(pulse.begin(), pulse.end(), first, sample{}).real();
                const bool sent = spike(result.whole.back(), slot);
                pulses += sent;
                (sent ? height : noise) += sent ? value : value * value;
            }
        }
        const double empty = static_cast<double>(result.whole.size() * slots()) - pulses;
        result.pulse_snr_db = 10 * std::log10(std::pow(height / pulses, 2) / (noise / empty));
        return result;
    }
};

samples through(const channel_spec& spec, double sigma, const samples& in)
{
    waveform_channel channel(spec, sigma, 3);
    output_queue<sample> out;
    channel.process(in, out);
    channel.flush(out);
    return {out.waiting().begin(), out.waiting().end()};
}

using indices = std::vector<std::uint64_t>;

} // namespace

class qa_synchroniser : public CppUnit::TestFixture
{
    CPPUNIT_TEST_SUITE(qa_synchroniser);
    CPPUNIT_TEST(the_header_survives_wrong_chips_and_its_crc_catches_the_rest);
    CPPUNIT_TEST(frames_have_the_stated_length_and_overhead);
    CPPUNIT_TEST(unknown_offsets_cost_little_and_are_estimated);
    CPPUNIT_TEST(other_pulses_and_padded_steps_are_received);
    CPPUNIT_TEST(fading_is_followed);
    CPPUNIT_TEST(the_output_does_not_depend_on_pieces);
    CPPUNIT_TEST(a_gap_loses_only_its_own_frame);
    CPPUNIT_TEST(rubbish_gives_nothing_and_the_next_frame_arrives);
    CPPUNIT_TEST(another_model_is_counted_and_not_passed_on);
    CPPUNIT_TEST(indices_count_on_past_sixteen_bits);
    CPPUNIT_TEST(expected_headers_are_read_below_the_codes_threshold);
    CPPUNIT_TEST_SUITE_END();

    static void the_header_survives_wrong_chips_and_its_crc_catches_the_rest()
    {
        const frame_header fields{40000, 80, 0xbeef};
        auto chips = encode_header(fields);
        for (std::size_t i = 3; i < chips.size(); i += 17)
            chips[i] = -chips[i];
        CPPUNIT_ASSERT(decode_header(chips).fields == fields);
        for (std::size_t i = 40; i < 70; ++i)
            chips[i] = random_key(1).uniform(i) - 0.5f;
        CPPUNIT_ASSERT(!decode_header(chips).fields);
    }

    static void frames_have_the_stated_length_and_overhead()
    {
        const link pair;
        const frame_layout layout(pair.format);
        const auto wave = pair.send(0, 1);
        CPPUNIT_ASSERT_EQUAL(pair.frame_samples(), wave.size());
        double pulses = 0;
        for (std::size_t slot = 0; slot < pair.slots(); ++slot)
            pulses += pair.spike(0, slot);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(pulses + layout.overhead_energy(pair.format.steps),
                                     inner(wave, wave).real(), 0.05);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(0.8, layout.overhead_db(), 1e-4);
    }

    static void unknown_offsets_cost_little_and_are_estimated()
    {
        const link pair;
        const auto wave = pair.send(500, 3);
        testing::for_each_instruction_set([&] {
            for (const double sign : {-1.0, 1.0}) {
                const double gain = sign < 0 ? 0.01 : 10;
                const channel_spec spec{.taps = {0.8f, 0, 0, 0, 0, 0, 0, 0, {0, 0.6f}},
                                        .gain = gain,
                                        .delay = 777.5,
                                        .phase = 2,
                                        .carrier_offset = 0.01 * sign,
                                        .clock_offset = 20 * sign,
                                        .phase_noise = 0.1,
                                        .dc = {1, 2}};
                const auto got = pair.receive(through(spec, 0.2 * gain, wave));
                CPPUNIT_ASSERT(got.whole == (indices{500, 501, 502}));
                CPPUNIT_ASSERT_DOUBLES_EQUAL(20 * std::log10(1 / 0.2), got.pulse_snr_db, 0.5);
                CPPUNIT_ASSERT_DOUBLES_EQUAL(1, got.last.gain / gain, 0.1);
                CPPUNIT_ASSERT_DOUBLES_EQUAL(0.2, got.last.sigma, 0.02);
                CPPUNIT_ASSERT_DOUBLES_EQUAL(spec.carrier_offset, got.last.carrier_offset, 3e-6);
                CPPUNIT_ASSERT_DOUBLES_EQUAL(spec.clock_offset, got.last.clock_offset, 3);
            }
        });
    }

    static void other_pulses_and_padded_steps_are_received()
    {
        for (const settings& radio :
             {settings{.sps = 4}, settings{.sps = 21, .pulse_width = 0.7},
              settings{.sps = 6, .pulse = {1, 3, 3, 1}}, settings{.step_period = 700}}) {
            link pair;
            pair.format.radio = radio;
            const channel_spec spec{.delay = 50.3, .carrier_offset = 0.004, .clock_offset = -10};
            const auto got = pair.receive(through(spec, 0.2, pair.send(0, 2)));
            CPPUNIT_ASSERT(got.whole == (indices{0, 1}));
            CPPUNIT_ASSERT_DOUBLES_EQUAL(20 * std::log10(1 / 0.2), got.pulse_snr_db, 1);
        }
    }

    static void fading_is_followed()
    {
        const link pair;
        const auto spec = parse_channel(R"({"preset": "fading", "doppler": 3e-6})");
        const auto got = pair.receive(through(spec, 0.05, pair.send(0, 20)));
        CPPUNIT_ASSERT(got.whole.size() >= 19);
        CPPUNIT_ASSERT_GREATER(18.0, got.pulse_snr_db);
    }

    static void the_output_does_not_depend_on_pieces()
    {
        const link pair;
        const auto wave = through(parse_channel("sdr"), 0.2, pair.send(0, 2));
        const auto whole = pair.receive(wave);
        CPPUNIT_ASSERT_EQUAL(std::size_t{2}, whole.whole.size());
        for (const std::size_t piece : {1, 7, 4096})
            CPPUNIT_ASSERT(pair.receive(wave, piece).output == whole.output);
    }

    static void a_gap_loses_only_its_own_frame()
    {
        const link pair;
        const std::size_t frame = pair.frame_samples();
        const auto wave = through(parse_channel("sdr"), 0.2, pair.send(0, 4));
        for (const auto& [first, count] : {std::pair{frame * 5 / 4, std::size_t{100}},
                                           {frame * 5 / 4, frame / 2},
                                           {frame + 1500, 3000}}) {
            auto cut = wave;
            cut.erase(cut.begin() + first, cut.begin() + first + count);
            const auto got = pair.receive(cut);
            CPPUNIT_ASSERT(got.whole == (indices{0, 2, 3}));
            CPPUNIT_ASSERT_EQUAL(std::uint64_t{1}, got.counters.lost);
            CPPUNIT_ASSERT_EQUAL(std::uint64_t{1}, got.counters.resynchronised);
        }
    }

    static void rubbish_gives_nothing_and_the_next_frame_arrives()
    {
        constexpr std::size_t length = 100'000;
        const link pair;
        const auto frame = pair.send(9, 1);
        samples tone(length, 1);
        spin(tone, 0, 0.7);
        for (auto wave :
             {samples(length), samples(length, {3, -1}), tone, samples(length, NAN),
              samples(length, {INFINITY, 1e38f}), through({}, 5, samples(20 * length))}) {
            CPPUNIT_ASSERT(pair.receive(wave).output.empty());
            wave.insert(wave.end(), frame.begin(), frame.end());
            const auto got = pair.receive(wave);
            CPPUNIT_ASSERT(got.whole == indices{9});
            CPPUNIT_ASSERT_GREATER(40.0, got.pulse_snr_db);
        }
    }

    static void another_model_is_counted_and_not_passed_on()
    {
        const link ours,
            theirs{{.lanes = 100, .steps = 9, .density = 0.1, .sigma = 0.2, .fingerprint = 78}};
        const auto got = ours.receive(through({}, 0.2, theirs.send(0, 3)));
        CPPUNIT_ASSERT(got.output.empty());
        CPPUNIT_ASSERT_EQUAL(std::uint64_t{3}, got.counters.foreign);
    }

    static void indices_count_on_past_sixteen_bits()
    {
        const link pair{{.lanes = 1, .steps = 1}};
        const auto got = pair.receive(pair.send(65534, 4));
        CPPUNIT_ASSERT(got.whole == (indices{65534, 65535, 65536, 65537}));
    }

    static void expected_headers_are_read_below_the_codes_threshold()
    {
        const link pair;
        const double energy = frame_layout(pair.format).overhead_energy(pair.format.steps);
        const double sigma = std::sqrt(energy / (2 * 200)); // the header then has 0.8 dB a bit
        const auto got = pair.receive(through({.carrier_offset = 0.003}, sigma, pair.send(0, 20)));
        CPPUNIT_ASSERT(got.whole.size() >= 19);
        CPPUNIT_ASSERT_DOUBLES_EQUAL(-20 * std::log10(sigma), got.pulse_snr_db, 1.2);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(qa_synchroniser);

} // namespace gr::neurojscc::radio

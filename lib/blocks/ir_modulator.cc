// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/ir_modulator.h>

#include <gnuradio/neurojscc/core/error.h>
#include <gnuradio/neurojscc/core/spikes.h>
#include <gnuradio/neurojscc/frames.h>

#include "blocks/examples.h"
#include "blocks/queued_block.h"
#include "radio/modulator.h"

namespace gr::neurojscc {
namespace {

class counting_modulator : public queued_block<ir_modulator, std::uint8_t, gr_complex>
{
public:
    modulator_status status() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_status;
    }

protected:
    void count(std::span<const std::uint8_t> spikes, std::size_t lanes)
    {
        d_status.steps += spikes.size() / lanes;
        d_status.pulses += count_spikes(spikes);
    }

    modulator_status d_status;
};

// The factor that gives the strongest pulse this peak.
double scale_for(double amplitude, const radio::settings& radio, float strongest)
{
    require_between("amplitude", amplitude, 0, 1e3);
    const auto [lowest, highest] = std::ranges::minmax(radio.pulse_taps());
    return amplitude > 0 ? amplitude / (strongest * std::max(-lowest, highest)) : 1;
}

class bare_modulator : public counting_modulator
{
public:
    bare_modulator(int lanes, const radio::settings& radio)
        : gr::block("ir_modulator", spike_signature("lanes", lanes), sample_signature()),
          d_radio(radio), d_modulator(radio, lanes)
    {
    }

    void set_amplitude(double amplitude) override
    {
        const std::lock_guard lock(d_mutex);
        d_modulator.set_scale(scale_for(amplitude, d_radio, 1));
    }
    void set_first_sequence(std::uint64_t /*first_sequence*/) override
    {
        fail("only frames have sequence numbers");
    }

private:
    void restart() override {}
    void finish() override {}

    std::size_t items_to_fill(std::size_t values) const override
    {
        return values / d_modulator.samples_per_step();
    }

    void take(std::span<const std::uint8_t> input, const std::vector<gr::tag_t>& tags) override
    {
        for (const auto& tag : tags)
            tag_output(d_queue.appended() +
                           (tag.offset - nitems_read(0)) * d_modulator.samples_per_step(),
                       tag.key, tag.value);
        d_modulator.process(input, d_queue);
        count(input, d_modulator.lanes());
        d_status.samples = d_status.steps * d_modulator.samples_per_step();
    }

    radio::settings d_radio;
    radio::modulator d_modulator;
};

// Steps without a tag are cut into examples of the usual length.
class framing_modulator : public counting_modulator
{
public:
    framing_modulator(int lanes, const radio::frame_format& format, bool bursts)
        : gr::block("ir_modulator", spike_signature("lanes", lanes), sample_signature()),
          d_format(format), d_writer(format), d_bursts(bursts)
    {
        constexpr std::size_t most_samples = 1 << 28; // a burst waits in memory until it is whole
        const std::size_t samples = d_writer.layout().frame_samples(format.steps);
        require(!bursts || samples <= most_samples, "a burst of {} samples is over the limit of {}",
                samples, most_samples);
    }

    void set_amplitude(double amplitude) override
    {
        const std::lock_guard lock(d_mutex);
        d_writer.set_scale(
            scale_for(amplitude, d_format.radio, d_writer.layout().peak_amplitude()));
    }
    void set_first_sequence(std::uint64_t first_sequence) override
    {
        const std::lock_guard lock(d_mutex);
        d_first_sequence = first_sequence;
    }

private:
    void restart() override
    {
        d_next = {};
        d_steps_due = 0;
        d_held.clear();
        d_on_air = false;
    }

    std::size_t items_to_fill(std::size_t values) const override
    {
        return values * d_format.steps / d_writer.layout().frame_samples(d_format.steps);
    }

    void take(std::span<const std::uint8_t> input, const std::vector<gr::tag_t>& tags) override
    {
        const std::size_t lanes = d_format.lanes;
        for (const auto& piece : split_at_examples(tags, nitems_read(0), input.size() / lanes)) {
            if (piece.start) {
                finish();
                d_next = *piece.start;
            }
            for (auto left = input.subspan(piece.first * lanes, piece.count * lanes);
                 !left.empty();) {
                if (d_steps_due == 0)
                    open_example();
                const std::size_t steps = std::min(d_steps_due, left.size() / lanes);
                d_held.insert(d_held.end(), left.begin(), left.begin() + steps * lanes);
                left = left.subspan(steps * lanes);
                d_steps_due -= steps;
                if (!d_bursts || d_steps_due == 0)
                    send_held();
            }
        }
    }

    // An example that ends early is filled up with silence, as its header has given its length.
    void finish() override
    {
        if (std::exchange(d_steps_due, 0) > 0)
            send_held();
    }

    void open_example()
    {
        d_example = std::exchange(d_next, {d_next.index + 1, 0, {}});
        d_example.steps = d_example.steps
                              ? std::min(d_example.steps, radio::frame_layout::most_steps)
                              : d_format.steps;
        d_steps_due = d_example.steps;
    }

    void send_held()
    {
        if (!std::exchange(d_on_air, true)) {
            if (d_bursts)
                tag_output(d_queue.appended(), pmt::intern("tx_sob"), pmt::PMT_T);
            d_writer.begin(d_first_sequence + d_example.index, d_example.steps, d_queue);
        }
        d_writer.write(d_held, d_queue);
        count(d_held, d_format.lanes);
        d_held.clear();
        if (d_steps_due > 0)
            return;
        d_writer.complete(d_queue);
        ++d_status.frames;
        d_status.samples += d_writer.layout().frame_samples(d_example.steps);
        d_on_air = false;
        if (d_bursts)
            tag_output(d_queue.appended() - 1, pmt::intern("tx_eob"), pmt::PMT_T);
    }

    radio::frame_format d_format;
    radio::frame_writer d_writer;
    bool d_bursts;
    std::uint64_t d_first_sequence = 0;
    example_start d_example, d_next;
    std::size_t d_steps_due = 0; // of the example, from the input
    std::vector<std::uint8_t> d_held;
    bool d_on_air = false;
};

} // namespace

ir_modulator::sptr ir_modulator::make(int lanes,
                                      int sps,
                                      double pulse_width,
                                      const std::vector<float>& pulse,
                                      int step_period,
                                      const std::string& frame,
                                      double amplitude,
                                      bool bursts)
{
    sptr block;
    if (frame.empty()) {
        require(!bursts, "bursts need a frame");
        block = gnuradio::make_block_sptr<bare_modulator>(
            lanes, radio::settings{sps, pulse_width, pulse, step_period});
    } else {
        const auto format = frame_format_of(frame);
        require(std::cmp_equal(lanes, format.lanes) && sps == format.radio.sps,
                "the frame is for {} lanes of {} samples, not {} of {}", format.lanes,
                format.radio.sps, lanes, sps);
        block = gnuradio::make_block_sptr<framing_modulator>(lanes, format, bursts);
    }
    block->set_amplitude(amplitude);
    size_output_buffer(*block, sizeof(gr_complex), waveform_buffer);
    return block;
}

} // namespace gr::neurojscc

// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/neurojscc/receiver.h>
#include <gnuradio/neurojscc/transmitter.h>

#include <gnuradio/neurojscc/frames.h>
#include <gnuradio/neurojscc/ir_detector.h>
#include <gnuradio/neurojscc/rate_decision.h>
#include <gnuradio/neurojscc/snn_decoder.h>
#include <gnuradio/neurojscc/snn_encoder.h>

namespace gr::neurojscc {
namespace {

class transmitter_impl : public transmitter
{
public:
    transmitter_impl(const snn_encoder::sptr& encoder, const ir_modulator::sptr& modulator)
        : gr::hier_block2("transmitter", encoder->input_signature(), modulator->output_signature()),
          d_modulator(modulator)
    {
        connect(self(), 0, encoder, 0);
        connect(encoder, 0, modulator, 0);
        connect(modulator, 0, self(), 0);
    }

    void set_amplitude(double amplitude) override { d_modulator->set_amplitude(amplitude); }
    void set_first_sequence(std::uint64_t first_sequence) override
    {
        d_modulator->set_first_sequence(first_sequence);
    }
    modulator_status status() const override { return d_modulator->status(); }

private:
    ir_modulator::sptr d_modulator;
};

class receiver_impl : public receiver
{
public:
    receiver_impl(const ir_sync::sptr& sync,
                  const ir_detector::sptr& detector,
                  const snn_decoder::sptr& decoder,
                  const rate_decision::sptr& decision)
        : gr::hier_block2("receiver", sync->input_signature(), gr::io_signature::make(0, 0, 0)),
          d_sync(sync), d_decision(decision)
    {
        message_port_register_hier_out(pmt::intern("decisions"));
        connect(self(), 0, sync, 0);
        connect(sync, 0, detector, 0);
        connect(detector, 0, decoder, 0);
        connect(decoder, 0, decision, 0);
        msg_connect(decision, "decisions", self(), "decisions");
    }

    void set_early(double early) override { d_decision->set_early(early); }
    void set_unsure(double unsure) override { d_decision->set_unsure(unsure); }
    sync_status status() const override { return d_sync->status(); }

private:
    ir_sync::sptr d_sync;
    rate_decision::sptr d_decision;
};

} // namespace

transmitter::sptr
transmitter::make(const std::string& model, std::uint64_t seed, double amplitude, bool bursts)
{
    const auto format = frame_format_of(model);
    return gnuradio::make_block_sptr<transmitter_impl>(
        snn_encoder::make(model, seed),
        ir_modulator::make(static_cast<int>(format.lanes), format.radio.sps, 1, {}, 0,
                           format.to_text(), amplitude, bursts));
}

receiver::sptr
receiver::make(const std::string& model, std::uint64_t seed, double early, double unsure)
{
    const auto format = frame_format_of(model);
    const auto& radio = format.radio;
    return gnuradio::make_block_sptr<receiver_impl>(
        ir_sync::make(format.to_text()),
        ir_detector::make(static_cast<int>(format.lanes), radio.sps, radio.pulse_width, radio.pulse,
                          0, name_of(radio.detector), radio.threshold, radio.false_alarm),
        snn_decoder::make(model, seed), rate_decision::make(model, early, unsure));
}

} // namespace gr::neurojscc

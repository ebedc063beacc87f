// SPDX-License-Identifier: GPL-3.0-or-later
// The demo model's link at slot rate, from a project of its own.
#include <gnuradio/neurojscc/event_source.h>
#include <gnuradio/neurojscc/link/model.h>
#include <gnuradio/neurojscc/link_monitor.h>
#include <gnuradio/neurojscc/rate_decision.h>
#include <gnuradio/neurojscc/snn_decoder.h>
#include <gnuradio/neurojscc/snn_encoder.h>
#include <gnuradio/neurojscc/spike_channel.h>

#include <gnuradio/top_block.h>

#include <iostream>

int main()
{
    namespace nj = gr::neurojscc;
    const auto model = nj::link::model::load("demo");
    const auto source = nj::event_source::make("demo", "synthetic", /*repeat=*/false,
                                               /*real_time=*/false, /*shuffle=*/false,
                                               /*seed=*/0, /*limit=*/100);
    const auto encoder = nj::snn_encoder::make("demo");
    const auto channel = nj::spike_channel::make(static_cast<int>(model.lanes()), model.sigma(-8));
    const auto decoder = nj::snn_decoder::make("demo");
    const auto decision = nj::rate_decision::make("demo");
    const auto monitor = nj::link_monitor::make();

    const auto top = gr::make_top_block("slot link");
    top->connect(source, 0, encoder, 0);
    top->connect(encoder, 0, channel, 0);
    top->connect(channel, 0, decoder, 0);
    top->connect(decoder, 0, decision, 0);
    top->msg_connect(source, "truth", monitor, "truth");
    top->msg_connect(decision, "decisions", monitor, "decisions");
    top->run();

    const auto score = monitor->read();
    std::cout << score.correct << " of " << score.scored << " right at -8 dB\n";
}

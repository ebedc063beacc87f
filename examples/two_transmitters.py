#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Two sensors, each seeing half of the scene, report to one receiver.

Both encoders and the decoder are trained together. In the flowgraph each transmitter has a
modulator of its own, and their waveforms add up in the air. They share the receiver's clock.
"""

import argparse

from gnuradio import blocks, gr
from gnuradio import neurojscc as nj


def accuracy(model, data, on_air):
    top, air, monitor = gr.top_block(), blocks.add_cc(), nj.link_monitor()
    source, decision = nj.event_source(model, data, limit=200), nj.rate_decision(model)
    for port, index in enumerate(on_air):
        encoder = nj.snn_encoder(model, transmitter=index)
        top.connect(source, encoder, nj.ir_modulator(model.lanes), (air, port))
    detector = nj.ir_detector(model.lanes, steps=model.steps)
    top.connect(air, nj.ir_channel(model.sigma()), detector, nj.snn_decoder(model), decision)
    top.msg_connect(source, "truth", monitor, "truth")
    top.msg_connect(decision, "decisions", monitor, "decisions")
    top.run()
    return monitor.accuracy()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="synthetic")
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--shared-slots", action="store_true", help="both use the same slots")
    args = parser.parse_args()

    model = nj.train(
        nj.Dataset(args.data), transmitters=2, shared_slots=args.shared_slots, epochs=args.epochs
    )
    for name, on_air in (("both", [0, 1]), ("left only", [0]), ("right only", [1])):
        print(f"{name:11}{accuracy(model, args.data, on_air):6.1%}")


if __name__ == "__main__":
    main()

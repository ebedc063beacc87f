#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Learn a link inside a running flowgraph, through the real modulator, channel and detector.

Nothing knows a model of the channel. The decoder is given the labels, and all that returns to the
encoder is a message with each step's loss.

    ./run python examples/learn_in_flowgraph.py [--data DATA] [--out MODEL]
"""

import argparse
import tempfile
from pathlib import Path

from gnuradio import blocks, gr
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.waveform import waveform_chain

CHANNEL = "multipath"


def learn(start: nj.Model, data: str, examples: int, out: str) -> None:
    source = nj.event_source(start, data, repeat=True, shuffle=True)
    enough = blocks.head(start.inputs, examples * start.steps)
    encoder = nj.online_encoder(start, out=out)
    radio = waveform_chain(start, CHANNEL, start.sigma())
    decoder = nj.online_decoder(start, out=out)

    top = gr.top_block()
    top.connect(source, enough, encoder, *radio, decoder, blocks.null_sink(len(start.classes)))
    top.msg_connect(source, "truth", decoder, "truth")
    top.msg_connect(decoder, "signal", encoder, "signal")
    top.run()
    print(f"The encoder learnt from {encoder.learnt()} examples and missed {encoder.missed()}.")


def main() -> None:
    parser = argparse.ArgumentParser(description="Learn a link inside a running flowgraph.")
    parser.add_argument("--data", default="synthetic")
    parser.add_argument("--examples", type=int, default=2000)
    parser.add_argument("--out", help="keep the model")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        start = nj.train(
            args.data, classes="0,7", rule="online", lanes=16, epochs=0, progress=False
        )
        out = args.out or str(Path(folder) / "learnt.safetensors")
        learn(start, args.data, args.examples, out)
        for name, model in (("before", start), ("after", out)):
            report = nj.evaluate(model, args.data, channel=CHANNEL)
            print(f"{name}: {report['accuracy']:.1%} at {report['snr_db']:g} dB")


if __name__ == "__main__":
    main()

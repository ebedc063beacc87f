# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc demo"""

import argparse
import sys
from typing import Any

import numpy as np
from gnuradio import blocks, gr

from ..flowgraph import LinkFlowgraph
from ..link_plots import Passage, plot_passage
from ..model import Model
from ..outputs import check_output
from ..training import train
from . import Report, keeping, link_report, options

EPOCHS = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--snr", type=float, default=-12, metavar="DB", help="default: %(default)s")
    parser.add_argument("--channel", default="multipath", help="default: %(default)s")
    parser.add_argument(
        "--picture", default="neurojscc-demo.png", metavar="FILE", help="default: %(default)s"
    )
    options.add_seed(parser)
    options.add_threads(parser)


def _first_passage(model: Model, args: argparse.Namespace) -> Passage:
    link = LinkFlowgraph(model, channel=args.channel, seed=args.seed, limit=1, shuffle=True)
    modulator, channel, detector = link.radio
    sinks: list[Any] = []
    for block in (link.source, link.encoder, modulator, channel, detector, link.decoder):
        width = block.output_signature().sizeof_stream_item(0)
        is_waveform = block in (modulator, channel)
        sinks.append(blocks.vector_sink_c() if is_waveform else blocks.vector_sink_b(width))
        link.top.connect(block, sinks[-1])
    link.run()
    sensed, sent, clean, noisy, detected, outputs = (np.array(sink.data()) for sink in sinks)
    sensed, sent, detected, outputs = (
        spikes.astype(np.uint8).reshape(model.steps, -1)
        for spikes in (sensed, sent, detected, outputs)
    )
    return Passage(link.source.labels()[0], sensed, sent, clean, noisy, detected, outputs)


def run(args: argparse.Namespace) -> Report:
    check_output(args.picture)
    print(
        "Training an encoder and a decoder on a simulated event camera's digits.", file=sys.stderr
    )
    model = train(
        "synthetic",
        snr=args.snr,
        channel=args.channel,
        epochs=EPOCHS,
        seed=args.seed,
        threads=args.threads,
    )
    print(f"Sending unseen digits through GNU Radio {gr.version()}.\n", file=sys.stderr)
    report = LinkFlowgraph(model, channel=args.channel, seed=args.seed).run()
    with keeping(report):
        plot_passage(model, _first_passage(model, args), report, args.picture)
    return report | {"picture": args.picture}


def describe(report: Report) -> str:
    picture = [f"picture    {report['picture']}"] if "picture" in report else []
    return "\n".join(link_report.headline(report) + picture)

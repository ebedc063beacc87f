#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""The tables of docs/channels.md, each from models that it trains itself.

agreement      eval, run and run --blind, for every channel preset and detector
fading         a model trained through fading against one trained on flat noise
transmitters   two transmitters that see half the scene each, against either alone
"""

import argparse
import tempfile
from pathlib import Path

from gnuradio import neurojscc as nj


def row(name, *reports):
    cells = []
    for report in reports:
        low, high = report["accuracy_interval"]
        lost = f", {report['lost']} lost" if report.get("lost") else ""
        cells.append(f"{100 * report['accuracy']:.1f} ± {50 * (high - low):.1f}{lost}")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def agreement(train, data, args):
    for detector in ("coherent", "envelope"):
        with tempfile.TemporaryDirectory() as folder:
            model = train(detector=detector)
            model.save(Path(folder) / "model.safetensors")
            for channel in nj.channel_presets():
                options = {"channel": channel, "limit": args.limit}
                known, blind = (
                    nj.LinkFlowgraph(model, args.data, blind=blind, **options)
                    for blind in (False, True)
                )
                slots = [
                    nj.evaluate(model, data, snr=args.snr - overhead, **options)
                    for overhead in (0, blind.overhead_db)
                ]
                row(f"{detector} | {channel}", slots[0], known.run(), slots[1], blind.run())


def fading(train, data, args):
    for channel in ("awgn", args.channel):
        model = train(channel=channel)
        row(
            channel,
            *(nj.evaluate(model, data, channel=tested) for tested in ("awgn", args.channel)),
        )


def transmitters(train, data, args):
    links = {
        "left half alone": {"views": [[0, 0.5]]},
        "right half alone": {"views": [[0.5, 1]]},
        "both, in slots of their own": {"transmitters": 2},
        "both, in the same slots": {"transmitters": 2, "shared_slots": True},
    }
    for name, options in links.items():
        row(name, nj.evaluate(train(**options), data))


def main():
    tables = {table.__name__: table for table in (agreement, fading, transmitters)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=tables)
    parser.add_argument("--data", default="synthetic")
    parser.add_argument("--snr", type=float, default=-8)
    parser.add_argument("--channel", default="fading", help="for the table of that name")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--limit", type=int, default=1000, help="examples in a flowgraph")
    parser.add_argument("--threads", type=int, default=0)
    args = parser.parse_args()
    data = nj.Dataset(args.data)

    def train(**options):
        return nj.train(
            data, snr=args.snr, epochs=args.epochs, threads=args.threads, progress=False, **options
        )

    tables[args.table](train, data, args)


if __name__ == "__main__":
    main()

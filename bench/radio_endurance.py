#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Long runs of the blind receiver. The last line printed is JSON.

./run python bench/radio_endurance.py noise --samples 1e9    decisions made from noise alone
./run python bench/radio_endurance.py link --samples 1e10    losses and memory of a whole link
"""

import argparse
import json
import resource
import threading

from gnuradio import blocks, gr
from gnuradio import neurojscc as nj


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("input", choices=["noise", "link"])
    parser.add_argument("--samples", type=float, default=1e9)
    parser.add_argument("--model", default="demo")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    model, top, monitor = nj.Model.load(args.model), gr.top_block(), nj.link_monitor()
    if args.input == "noise":
        sender = [blocks.null_source(gr.sizeof_gr_complex)]
    else:
        sender = [nj.event_source(model, repeat=True), nj.transmitter(model, amplitude=0)]
        top.msg_connect(sender[0], "truth", monitor, "truth")
    channel = nj.ir_channel(model.sigma(), args.seed, profile="sdr")
    head, receiver = blocks.head(gr.sizeof_gr_complex, int(args.samples)), nj.receiver(model)
    head.set_min_output_buffer(0, 1 << 16)
    top.connect(*sender, channel, head, receiver)
    top.msg_connect(receiver, "decisions", monitor, "decisions")

    early = []
    timer = threading.Timer(3, lambda: early.append(peak_megabytes()))
    timer.start()
    top.run()
    timer.cancel()
    status, scores = receiver.status(), monitor.read()
    report = {name: getattr(status, name) for name in ("found", "lost", "foreign")}
    report |= {"decisions": scores["decided"], "accuracy": scores["accuracy"]}
    print(
        json.dumps(
            {"samples": head.nitems_written(0), **report, "megabytes": [*early, peak_megabytes()]}
        )
    )


if __name__ == "__main__":
    main()

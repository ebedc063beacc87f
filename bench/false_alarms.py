#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Count what the blind receiver makes of noise alone, and print it as JSON."""

import argparse
import json

from gnuradio import blocks, gr
from gnuradio import neurojscc as nj


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=float, default=1e9)
    parser.add_argument("--model", default="demo")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    top, receiver, store = gr.top_block(), nj.receiver(args.model), blocks.message_debug()
    head = blocks.head(gr.sizeof_gr_complex, int(args.samples))
    channel = nj.ir_channel(nj.Model.load(args.model).sigma(), args.seed, profile="sdr")
    top.connect(blocks.null_source(gr.sizeof_gr_complex), channel, head, receiver)
    top.msg_connect(receiver, "decisions", store, "store")
    top.run()
    frames = {name: getattr(receiver.status(), name) for name in ("found", "foreign")}
    print(
        json.dumps({"samples": head.nitems_written(0), **frames, "decisions": store.num_messages()})
    )


if __name__ == "__main__":
    main()

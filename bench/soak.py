#!/usr/bin/env python3
"""Run transmitter, channel and blind receiver for a long time, watching accuracy and memory."""

import argparse
import resource
import time
from pathlib import Path

from gnuradio import gr
from gnuradio import neurojscc as nj


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=float, default=1e10)
    parser.add_argument("--channel", default="sdr")
    args = parser.parse_args()

    model = nj.Model.load()
    source = nj.event_source(model, repeat=True, shuffle=True)
    sender = nj.ir_modulator(model.lanes, model.radio["sps"], frame=model)
    channel = nj.ir_channel(model.sigma(), profile=args.channel)
    receiver, monitor, top = nj.receiver(model), nj.link_monitor(), gr.top_block()
    top.connect(source, nj.snn_encoder(model), sender, channel, receiver)
    top.msg_connect(source, "truth", monitor, "truth")
    top.msg_connect(receiver, "decisions", monitor, "decisions")

    top.start()
    print("samples      decided  lost  accuracy      MB")
    for tenth in range(1, 11):
        while sender.status().samples < args.samples * tenth / 10:
            time.sleep(0.1)
        report = monitor.read()
        print(
            f"{sender.status().samples:<11.3e} {report['decided']:8} {report['lost']:5} "
            f"{report['accuracy']:9.2%} {resident_megabytes():7.1f}",
            flush=True,
        )
    top.stop()
    top.wait()


if __name__ == "__main__":
    main()

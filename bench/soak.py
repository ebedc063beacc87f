#!/usr/bin/env python3
"""Run a link for a long time, watching its decisions and its memory.

By default the demo link sends samples through transmitter, channel and blind receiver. With
--steps, the smallest link runs with no radio, which gets through far more steps.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pmt
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj
from numpy.typing import NDArray

EXAMPLE_STEPS = 8192  # of the smallest link: long, so that messages cost little
EXAMPLES = 1000
WINDOW = 4096  # steps


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def wait_until(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.02)


def tenths(done: Callable[[], int], goal: float) -> Iterator[int]:
    """Yield how much is done, each time that another tenth is."""
    for mark in np.linspace(goal / 10, goal, 10):
        wait_until(lambda mark=mark: done() >= mark)
        yield done()


def soak_samples(samples: float, channel: str) -> None:
    model, top, monitor = nj.Model.load(), gr.top_block(), nj.link_monitor()
    source, receiver = nj.event_source(model, repeat=True, shuffle=True), nj.receiver(model)
    sender = nj.ir_modulator(model.lanes, model.radio["sps"], frame=model)
    air = nj.ir_channel(model.sigma(), profile=channel)
    top.connect(source, nj.snn_encoder(model), sender, air, receiver)
    top.msg_connect(source, "truth", monitor, "truth")
    top.msg_connect(receiver, "decisions", monitor, "decisions")

    top.start()
    print("samples      decided  lost  accuracy      MB")
    for sent in tenths(lambda: sender.status().samples, samples):
        report = monitor.read()
        print(
            f"{sent:<11.3e} {report['decided']:8} {report['lost']:5} "
            f"{report['accuracy']:9.2%} {resident_megabytes():7.1f}",
            flush=True,
        )
    top.stop()
    top.wait()


def smallest_model(data: Path) -> nj.Model:
    """Two inputs, sent as they are, and two output neurons. Class k fires input k now and then."""
    labels = np.arange(8) % 2
    spikes = np.zeros((len(labels), EXAMPLE_STEPS, 2), np.uint8)
    spikes[np.arange(len(labels)), ::32, labels] = 1
    np.savez(data, spikes=spikes, labels=labels)
    learning = {"snr": -3, "epochs": 40, "learning_rate": 0.3, "progress": False}
    model = nj.train(data, scheme="uncoded", network={"decoder": [{"taps": 1}]}, **learning)
    model.save(data.with_suffix(".safetensors"))
    return model


class SmallestLink:
    """Its tags are held back at first, which makes one endless example of a set that repeats."""

    def __init__(self, model: nj.Model, data: Path, recorded_from: int) -> None:
        self.top, self.source = gr.top_block(), nj.event_source(model, data, repeat=True)
        self.gate, self.decision = blocks.tag_gate(model.inputs, False), nj.rate_decision(model)
        self.decoder, self.sink = nj.snn_decoder(model), blocks.vector_sink_b(2)
        self.decisions = blocks.message_debug()
        self.top.connect(self.source, self.gate, nj.snn_encoder(model), self.decoder, self.decision)
        self.top.connect(self.decoder, blocks.skiphead(2, recorded_from), self.sink)
        self.top.msg_connect(self.decision, "decisions", self.decisions, "store")

    def stop(self) -> NDArray[np.uint8]:
        """Return the first output spikes that were recorded."""
        self.top.stop()
        self.top.wait()
        return np.array(self.sink.data()[: 2 * WINDOW], np.uint8)


def soak_steps(steps: int, data: Path) -> None:
    """One example of so many steps, and then tagged examples."""
    model = smallest_model(data)
    brief = SmallestLink(model, data, 0)
    brief.top.start()
    wait_until(lambda: brief.decoder.steps() > 20 * EXAMPLE_STEPS)
    early = brief.stop()

    link = SmallestLink(model, data, steps)
    link.top.start()
    for done in tenths(link.decoder.steps, steps + WINDOW):
        print(f"{done:.3e} steps {resident_megabytes():7.1f} MB", flush=True)
    link.gate.set_propagation(True)
    wait_until(lambda: link.decisions.num_messages() > EXAMPLES)
    late = link.stop()

    endless, *tagged = (pmt.to_python(link.decisions.get_message(i)) for i in range(EXAMPLES + 1))
    labels = link.source.labels()
    right = sum(one["label"] == labels[one["index"] % len(labels)] for one in tagged)
    print(f"the endless example: {endless['steps']:,} steps, output spikes {endless['counts']}")
    print(f"examples {tagged[0]['index']} to {tagged[-1]['index']}: {right} of {EXAMPLES} right")
    # The input is the same in both windows, so a counter that wrapped would repeat the draws.
    print(
        f"{early.sum()} output spikes in the first {WINDOW} steps, {late.sum()} in those from "
        f"{steps:,}; {(early != late).sum()} differences"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=float, default=1e10)
    parser.add_argument("--channel", default="sdr")
    parser.add_argument("--steps", type=int, metavar="POWER", help="2^POWER steps, not samples")
    args = parser.parse_args()
    if args.steps is None:
        soak_samples(args.samples, args.channel)
    else:
        with tempfile.TemporaryDirectory() as folder:
            soak_steps(2**args.steps, Path(folder) / "set.npz")
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()

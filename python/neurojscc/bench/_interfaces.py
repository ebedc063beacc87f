# SPDX-License-Identifier: GPL-3.0-or-later
"""One link, timed through each way of calling it."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import _native
from ..model import Model, Spikes
from . import PACKAGE, Settings, last_json, rate
from ._flowgraph import items_per_cpu_second, looped, scheduler_ceiling

SIGMA = 0.162  # flips one slot in a thousand, as the peer does


def command_seconds(*words: object) -> float:
    """Run a neurojscc command and return how long it took by the clock."""
    start = time.perf_counter()
    last_json(sys.executable, "-m", "gnuradio.neurojscc", *words, "--json")
    return time.perf_counter() - start


@dataclass(frozen=True)
class TimedLink:
    """Its rates are steps a second on one thread, or for each CPU second."""

    model: Model
    inputs: Spikes  # [examples, steps, inputs]
    settings: Settings
    folder: Path  # for files

    def from_cpp(self, steps_a_call: int) -> dict[str, float]:
        """Return ``steps_per_s``, and the encoder's ``median_us`` and ``p99_us`` for a call."""
        self.inputs.tofile(spikes := self.folder / "spikes.bin")
        arguments = [self.model.path, spikes, steps_a_call, self.settings.seconds]
        return last_json(PACKAGE / "time_link", *arguments, *["avx2"] * self.settings.avx2)

    def from_python(self, spikes: Spikes) -> float:
        def work() -> None:
            self.model.decode(self.model.encode(spikes, threads=1), threads=1)

        return rate(work, spikes.size / self.model.inputs, self.settings.seconds)

    def python_latencies(self) -> list[float]:
        """Return the median and the 99th percentile of encoding one step, in µs."""
        times = []
        for step in self.inputs.reshape(-1, 1, self.model.inputs):
            start = time.perf_counter()
            self.model.encode(step)
            times.append(1e6 * (time.perf_counter() - start))
        return list(np.percentile(times, [50, 99]))

    def in_flowgraph(self, precision: str = "int8") -> float:
        """Time encoder, channel and decoder on one endless example."""
        chain = [
            _native.snn_encoder(self.model, 0, precision),
            _native.spike_channel(self.model.lanes, SIGMA),
            _native.snn_decoder(self.model, 0, precision),
        ]
        source = looped(self.inputs, self.model.inputs)
        return items_per_cpu_second(source, chain, self.settings.seconds)

    def from_command_line(self, expected_rate: float) -> float:
        """Time a whole ``eval``, start-up included, with draws for some four times the seconds."""
        examples, steps, _ = self.inputs.shape
        labels = np.resize(self.model.classes, examples)
        np.savez(data := self.folder / "spikes.npz", spikes=self.inputs, labels=labels)
        draws = 1 + int(4 * self.settings.seconds * expected_rate / (examples * steps))
        snr = 10 * np.log10(self.model.density / SIGMA**2)
        options = ["--data", data, "--draws", draws, "--snr", snr, "--threads", 1]
        return draws * examples * steps / command_seconds("eval", self.model.path, *options)

    def limit(self, firing: float, *, in_flowgraph: bool = False) -> float:
        """Return the rate at which the paper's link would use up the memory's bandwidth.

        Half its weights are recurrent. A step needs the one before it to know which of those to
        fetch, so it cannot share them. In a flowgraph the scheduler may set a lower limit.
        """
        seconds = self.settings.seconds / 4
        recurrent = bytes([1]) * (self.model.native.parameters() // 2)
        memory = rate(lambda: recurrent.find(0), 1, seconds) / firing
        if not in_flowgraph:
            return memory
        return min(memory, scheduler_ceiling(self.model.lanes, 3, seconds))

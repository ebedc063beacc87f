# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's link, at its own size, through each interface."""

import functools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from gnuradio import blocks, gr

from .. import _native
from ..model import Model, Spikes
from . import Row, Settings, rate
from ._flowgraph import looped
from ._paper_link import STEPS, paper_model, pytorch, random_spikes

SIGMA = 0.162  # flips one slot in a thousand, as the peer does


def flowgraph_rate(model: Model, inputs: Spikes, seconds: float, precision: str = "int8") -> float:
    """Return steps per CPU second through encoder, channel and decoder, with the scheduler."""
    source = looped(inputs, model.inputs)
    encoder, decoder = (
        make(model, 0, precision) for make in (_native.snn_encoder, _native.snn_decoder)
    )
    top, channel = gr.top_block(), _native.spike_channel(model.lanes, SIGMA)
    head = blocks.head(model.inputs, 1)
    for block in (source, head):
        block.set_min_output_buffer(0, 4096)
    top.connect(source, head, encoder, channel, decoder, blocks.null_sink(len(model.classes)))
    steps = 1000
    while True:
        head.reset()
        head.set_length(steps)
        for block in (source, head):
            block.set_max_output_buffer(0, -1)
        start = time.process_time()
        top.run()
        if (spent := time.process_time() - start) > seconds / 2:
            return steps / spent
        steps = int(steps * min(20, seconds / spent))


def through_python(model: Model, inputs: Spikes) -> None:
    model.decode(model.encode(inputs, threads=1), threads=1)


def memory_limit(model: Model, firing: float, seconds: float) -> float:
    """Return the steps a second at which reading the spikes' weights takes all the bandwidth."""
    weights = bytes(range(1, 256)) * (model.native.parameters() // 255)
    return rate(lambda: weights.find(0), 1, seconds / 4) / firing


def _latencies(model: Model, inputs: Spikes) -> Iterator[Row]:
    times = []
    for step in inputs.reshape(-1, 1, model.inputs):
        start = time.perf_counter()
        model.encode(step)
        times.append(1e6 * (time.perf_counter() - start))
    for name, percentile in (("median", 50), ("99th percentile", 99)):
        yield Row(
            f"one step to its pulses, Python, {name}", "µs", float(np.percentile(times, percentile))
        )


def measure(settings: Settings) -> Iterator[Row]:
    seconds = settings.seconds
    with tempfile.TemporaryDirectory() as folder:
        for firing in (0.3, 0.05):
            model, inputs = paper_model(firing=firing), random_spikes(64, 676, firing)
            model.save(Path(folder) / "paper.safetensors")
            limit, work = memory_limit(model, firing, seconds), f"paper's link, {firing:.0%} firing"
            ours = flowgraph_rate(model, inputs[:8], seconds)
            yield Row(
                f"{work}, flowgraph",
                "steps/s",
                ours,
                *pytorch(settings, "stream", firing=firing),
                limit,
            )
        ours = rate(functools.partial(through_python, model, inputs), 64 * STEPS, seconds)
        yield Row(f"{work}, Python batch", "steps/s", ours, *pytorch(settings, "batch"), limit)
        yield Row(
            f"{work}, flowgraph, f32", "steps/s", flowgraph_rate(model, inputs[:8], seconds, "f32")
        )
        yield from _latencies(model, inputs[:25])
        yield Row(
            "paper's link, load and quantise",
            "models/s",
            rate(lambda: through_python(Model.load(model), inputs[:1, :1]), 1, seconds),
        )

    demo = Model.load()
    for name, firing in (("2% of inputs firing", 0.02), ("silent input", 0)):
        inputs = random_spikes(8, demo.inputs, firing)
        yield Row(f"demo link, {name}, flowgraph", "steps/s", flowgraph_rate(demo, inputs, seconds))

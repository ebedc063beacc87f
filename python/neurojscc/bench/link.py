# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's link, at its own size, through each interface; and the demo link."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..model import Model
from . import Row, Settings, rate
from ._interfaces import TimedLink
from ._paper_link import BATCH, STEPS, paper_link, pytorch, random_spikes

UNIT = "steps/s"


def _through_each_interface(link: TimedLink, firing: float) -> Iterator[Row]:
    work, limit = f"paper's link, {firing:.0%} firing", link.limit(firing)
    stream = (*pytorch(link.settings, "stream", firing=firing), limit)
    yield Row(f"{work}, flowgraph", UNIT, link.in_flowgraph(), *stream)
    yield Row(f"{work}, C++, single steps", UNIT, link.from_cpp(1)["steps_per_s"], *stream)
    batch = (*pytorch(link.settings, "batch", firing=firing), limit)
    yield Row(f"{work}, Python, batches", UNIT, ours := link.from_python(link.inputs), *batch)
    yield Row(f"{work}, C++, examples", UNIT, link.from_cpp(STEPS)["steps_per_s"], *batch)
    if not link.settings.avx2:  # which a command cannot be held to
        yield Row(f"{work}, eval command", UNIT, link.from_command_line(ours), *batch)


def _latencies(link: TimedLink) -> Iterator[Row]:
    cpp = link.from_cpp(1)
    times = {"C++": [cpp["median_us"], cpp["p99_us"]], "Python": link.python_latencies()}
    for interface, (median, worst) in times.items():
        yield Row(f"one step to its pulses, {interface}, median", "µs", median)
        yield Row(f"one step to its pulses, {interface}, 99th percentile", "µs", worst)

    def load() -> None:
        model = Model.load(link.model)
        model.decode(model.encode(link.inputs[0, :1]))

    yield Row("loading and quantising the model", "ms", 1e3 / rate(load, 1, link.settings.seconds))


def measure(settings: Settings) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for firing in (0.3, 0.05):
            link = paper_link(settings, folder, firing=firing)
            yield from _through_each_interface(link, firing)
        yield Row("paper's link, 5% firing, flowgraph, f32", UNIT, link.in_flowgraph("f32"))
        yield from _latencies(link)

        demo = Model.load()
        for inputs, firing in (("2% of inputs firing", 0.02), ("silent input", 0)):
            link = TimedLink(demo, random_spikes(BATCH, demo.inputs, firing), settings, folder)
            yield Row(f"demo link, {inputs}, flowgraph", UNIT, link.in_flowgraph())

# SPDX-License-Identifier: GPL-3.0-or-later
"""Training by gradient, and how it and evaluation gain from a second thread."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from .. import _native
from ..data import Dataset, binning_options
from ..model import Model
from ..recipe import to_json
from . import Row, Settings, rate
from ._paper_link import BATCH, STEPS, pytorch, random_spikes


def _trainer(data: Dataset, threads: int, **options: Any) -> _native._Trainer:
    settings = to_json({"epochs": 10**6, "batch": BATCH, "validation": 0, **options})
    return _native._Trainer(data.native, settings, binning_options({}), [], threads)


def _wall_rate(work: Callable[[], object], items: int, seconds: float) -> float:
    return rate(work, items, seconds, clock=time.perf_counter)


def measure(settings: Settings) -> Iterator[Row]:
    seconds = settings.seconds
    noise = Dataset([(spikes, i % 2) for i, spikes in enumerate(random_spikes(BATCH, 676, 0.05))])
    # The tiny learning rate costs the same as any other, and holds the firing rate still.
    trainer = _trainer(noise, 1, preset="paper", learning_rate=1e-7, augment=False, snr=3)
    ours = rate(trainer.advance, BATCH * STEPS, seconds)
    yield Row("training the paper's link", "steps/s", ours, *pytorch(settings, "train"))

    digits = Dataset("synthetic")
    for preset in ("default", "best"):
        one, two = (
            _wall_rate(_trainer(digits, n, preset=preset).advance, BATCH, seconds) for n in (1, 2)
        )
        yield Row(f"training the {preset} link, two threads", "examples/s", two, one, "one thread")

    model = Model.load().native
    examples = _native._SpikeSet(model, digits.native, 0, 0)

    def evaluation(threads: int) -> Callable[[], object]:
        return lambda: _native._evaluate(model, examples, -8, "awgn", "int8", 0, 4, threads)

    one, two = (_wall_rate(evaluation(n), 4 * len(examples), seconds) for n in (1, 2))
    yield Row("evaluating the demo link, two threads", "examples/s", two, one, "one thread")

# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's online rule at the paper's size, and its separate-coding baseline."""

from collections.abc import Iterator

from .. import _native
from ..data import Dataset
from ..model import Model
from . import Row, Settings, rate
from ._paper_link import STEPS, random_spikes
from .training import _trainer

# The middle of the waterfall for data this sparse, where belief propagation works longest.
WATERFALL_DB = 5


def measure(settings: Settings) -> Iterator[Row]:
    noise = Dataset([(spikes, i % 2) for i, spikes in enumerate(random_spikes(16, 676, 0.05))])
    # The tiny learning rate costs the same as any other, and holds the firing rate still.
    options = {"preset": "paper", "rule": "online", "learning_rate": 1e-7, "augment": False}
    for baseline in ("weight", "neuron"):
        for when, every_step in (("every step", True), ("between examples", False)):
            online = {"baseline": baseline, "every_step": every_step, "kappa2": 0.2}
            trainer = _trainer(noise, 1, batch=1, snr=-8, online=online, **options)
            ours = rate(trainer.advance, STEPS, settings.seconds)
            yield Row(f"online rule, a baseline for each {baseline}, {when}", "steps/s", ours)

    trainer = _trainer(noise, 1, scheme="sscc-snn", epochs=1, batch=16)
    trainer.advance()
    model = Model(trainer.result()).native
    examples = _native._SpikeSet(model, noise.native, 1, 0)
    ours = rate(
        lambda: _native._evaluate(model, examples, WATERFALL_DB, "awgn", "int8", 0, 8, 1),
        8 * len(examples) * STEPS,
        settings.seconds,
    )
    yield Row("evaluating separate coding at its waterfall", "steps/s", ours)

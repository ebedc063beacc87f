# SPDX-License-Identifier: GPL-3.0-or-later
"""Learning by the online rule through a channel and a loss of your own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from .model import FilePath, Model, Spikes, _as_spikes, as_model
from .recipe import to_json


class OnlineLearner:
    """Teaches a copy of a model. For each example call ``encode``, ``decode``, then ``learn``.

    The rule needs no model of the channel, so anything may happen to the spikes between the first
    two calls. The keywords change the rule's settings (docs/online-learning.md). If ``rewarded``,
    the output neurons learn from the loss alone, which then need have no gradient.
    """

    def __init__(
        self,
        model: Model | FilePath,
        *,
        seed: int = 0,
        freeze_encoder: bool = False,
        rewarded: bool = False,
        **settings: Any,
    ) -> None:
        self._start, self._seed, self._rewarded = as_model(model), seed, rewarded
        self._pair = _native._OnlinePair(
            self._start.native, to_json(settings), freeze_encoder, rewarded
        )
        self._examples = self._steps = 0
        self._due = "encode"

    @property
    def density(self) -> float:
        """Pulses a slot, as a running mean."""
        return self._pair.density()

    def encode(self, spikes: ArrayLike, pace: float = 1.0) -> Spikes:
        """Begin an example: [steps, inputs] to [steps, lanes]. ``pace`` scales learning rates."""
        spikes = _one_example(spikes, self._start.inputs, "inputs")
        self._due = "encode"
        sent = self._pair.encode(spikes, self._seed, self._examples, pace)
        self._examples, self._steps, self._due = self._examples + 1, len(sent), "decode"
        return sent

    def decode(self, received: ArrayLike) -> tuple[Spikes, NDArray[np.float32]]:
        """Return the outputs' spikes and potentials (log odds of a spike), [steps, classes]."""
        self._expect("decode")
        received = _one_example(received, self._start.lanes, "lanes")
        if len(received) != self._steps:
            raise ValueError(f"{self._steps} steps were sent, but {len(received)} received")
        self._due = "learn"
        return self._pair.decode(received)

    def learn(self, loss: ArrayLike, gradient: ArrayLike | None = None) -> None:
        """Learn from each step's loss, [steps], and its gradient by the outputs' potentials."""
        self._expect("learn")
        if (gradient is None) != self._rewarded:
            raise ValueError(
                "give the loss's gradient, or else make the learner with rewarded=True"
            )
        shape = (self._steps, len(self._start.classes))
        errors = -_finite(np.zeros(shape) if gradient is None else gradient, shape, "the gradient")
        self._pair.learn(
            _finite(loss, shape[:1], "the loss"), errors[: 0 if self._rewarded else None]
        )
        self._due = "encode"

    def model(self) -> Model:
        """Return the model as it stands."""
        return Model(self._pair.model())

    def _expect(self, call: str) -> None:
        if call != self._due:
            raise ValueError(f"{self._due} comes next, not {call}")


def _one_example(values: ArrayLike, width: int, what: str) -> Spikes:
    spikes = _as_spikes(values, width, what)
    if spikes.ndim != 2:
        raise ValueError("the online rule takes one example at a time")
    return spikes


def _finite(values: ArrayLike, shape: tuple[int, ...], what: str) -> NDArray[np.float32]:
    array = np.ascontiguousarray(values, np.float32)
    if array.shape != shape:
        raise ValueError(f"{what} must have the shape {list(shape)}, not {list(array.shape)}")
    if not np.isfinite(array).all():
        raise ValueError(f"{what} must be finite")
    return array

# SPDX-License-Identifier: GPL-3.0-or-later
"""A link's model: its front end, encoder, decoder and radio settings."""

from __future__ import annotations

import json
import math
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from .recipe import to_json

Spikes = NDArray[np.uint8]
FilePath = str | os.PathLike[str]


class _FileState:
    """Notices when a file is removed or replaced."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._opening = self._read_opening()

    def _read_opening(self) -> bytes | None:
        try:
            with Path(self.path).open("rb") as file:
                return file.read(64)  # takes in the checksum of the whole model
        except OSError:
            return None

    def has_changed(self) -> bool:
        return self._read_opening() != self._opening


class Model:
    """Get one from ``Model.load``, ``Model.create`` or ``train``.

    Attributes:
        path: the file that it was last loaded from or saved to, if any.
        classes: the class names, in the order of the decoder's outputs.
        shape: the sensor's grid as (channels, height, width); ``inputs`` is their product.
        lanes, steps: an example goes on air as ``steps`` times ``lanes`` slots.
        used_lanes: those that carry pulses; the others are idle.
        density: pulses a slot on the training set.
        snr: what it was trained for, in dB.
        radio, training: its radio settings, and how it was trained.
    """

    def __init__(self, native: _native._Link, path: str | None = None) -> None:
        self.native, self.path = native, path
        self._file = _FileState(path) if path else None
        self._description = json.loads(native.description())
        self.classes: list[str] = self._description["classes"]
        self.shape = native.shape()
        self.inputs, self.lanes, self.steps = math.prod(self.shape), native.lanes(), native.steps()
        busy = self.lanes - self._description["idle_lanes"]
        self.used_lanes = range(0, self.lanes, self.lanes // busy)[:busy]
        self.scheme: str = self._description["scheme"]
        self.transmitters = max(1, len(self._description["encoders"]))
        self.density: float = self._description["density"]
        self.snr: float = self._description["snr_db"]
        self.radio: dict[str, Any] = self._description["radio"]
        self.training: dict[str, Any] = self._description["training"]

    @classmethod
    def load(cls, path: FilePath = "demo") -> Model:
        """Read a model file; ``"demo"`` is the installed model."""
        return cls(_native._Link.load(path), str(_native._locate_model(path).absolute()))

    @classmethod
    def create(
        cls,
        preset: str = "default",
        *,
        classes: Sequence[object] | None = None,
        inputs: int | tuple[int, int, int] | None = None,
        steps: int = 80,
        **options: Any,
    ) -> Model:
        """Make an untrained model. The options are those of ``train``.

        Its neurons start at about the rate ``firing``, for inputs that fire as often. Without
        ``inputs`` it takes events from a sensor of 34 by 34 pixels.
        """
        usual = (0, 7) if preset == "paper" else range(10)
        names = [str(name) for name in (usual if classes is None else classes)]
        shape = (inputs, 1, 1) if isinstance(inputs, int) else inputs
        for name, size in [("steps", steps), *(("inputs", side) for side in shape or ())]:
            if not 0 <= size < 2**63:  # the library names the limit for any size that reaches it
                raise ValueError(f"{name} cannot be {size}")
        return cls(
            _native._create_model(to_json({"preset": preset, **options}), names, shape, steps)
        )

    def save(self, path: FilePath) -> None:
        """Write the model. If that fails, an earlier file of this name stays whole."""
        self.native.save(path)
        self.path = os.path.abspath(path)  # noqa: PTH100
        self._file = _FileState(self.path)

    def __fspath__(self) -> str:
        """Name a file that holds this model, for blocks: its own, or else a temporary copy."""
        if self._file is None or self._file.has_changed():
            folder = tempfile.mkdtemp(prefix="neurojscc-")
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            self.native.save(copy := Path(folder, "model.safetensors"))
            self._file = _FileState(str(copy))
        return self._file.path

    def __repr__(self) -> str:
        sizes = f"{self.inputs} inputs, {self.lanes} lanes, {self.steps} steps"
        return f"<Model: {sizes}, {len(self.classes)} classes>"

    def sigma(self, snr: float | None = None) -> float:
        """Return the noise at which its pulses have this SNR in dB; by default its own."""
        return self.native.sigma(self.snr if snr is None else snr)

    def bin(self, recording: object) -> Spikes:
        """Turn events, a signal or one binned example into spikes [steps, inputs]."""
        return self.native.bin(recording)

    def encode(
        self,
        spikes: ArrayLike,
        seed: int = 0,
        example: int = 0,
        *,
        precision: str = "int8",
        threads: int = 0,
        transmitter: int = -1,
    ) -> Spikes:
        """Turn [steps, inputs] into [steps, lanes]. In a batch, row i is ``example + i``."""
        return _apply(
            lambda batch: self.native.encode(batch, seed, example, precision, threads, transmitter),
            _as_spikes(spikes, self.inputs, "inputs"),
        )

    def decode(
        self,
        received: ArrayLike,
        seed: int = 0,
        example: int = 0,
        *,
        precision: str = "int8",
        threads: int = 0,
    ) -> Spikes:
        """Turn [steps, lanes] into [steps, classes]. In a batch, row i is ``example + i``."""
        return _apply(
            lambda batch: self.native.decode(batch, seed, example, precision, threads),
            _as_spikes(received, self.lanes, "lanes"),
        )

    def classify(
        self,
        received: ArrayLike,
        seed: int = 0,
        example: int = 0,
        *,
        precision: str = "int8",
        threads: int = 0,
    ) -> str | list[str]:
        """Decode what was received and return its class's name; for a batch, a list of them."""
        outputs = self.decode(received, seed, example, precision=precision, threads=threads)
        if outputs.ndim == 2:
            return self.classes[_native._decide(outputs)[0]]
        return [self.classes[_native._decide(each)[0]] for each in outputs]

    def describe(self) -> dict[str, Any]:
        """Return everything about the model but its parameters."""
        sizes = {"inputs": self.inputs, "lanes": self.lanes, "steps": self.steps}
        return {
            **self._description,
            **sizes,
            "parameters": self.native.parameters(),
            "fingerprint": f"{self.native.fingerprint():016x}",
            "input": self.native.front_end(),
        }


def as_model(model: Model | FilePath) -> Model:
    return model if isinstance(model, Model) else Model.load(model)


def _as_spikes(values: ArrayLike, width: int, what: str) -> Spikes:
    array = np.asarray(values)
    if array.ndim not in (2, 3) or array.shape[-1] != width or array.shape[-2] == 0:
        raise ValueError(
            f"the model has {width} {what}, so spikes are [steps, {width}] or "
            f"[examples, steps, {width}], not {list(array.shape)}"
        )
    if array.dtype not in (np.uint8, np.bool_):
        if not ((array == 0) | (array == 1)).all():
            raise ValueError("spikes must be 0 or 1; threshold noisy values first, as in y >= 0.5")
        array = array != 0
    return np.ascontiguousarray(array).view(np.uint8)


def _apply(to_batch: Callable[[Spikes], Spikes], spikes: Spikes) -> Spikes:
    return to_batch(spikes) if spikes.ndim == 3 else to_batch(spikes[np.newaxis]).squeeze(0)

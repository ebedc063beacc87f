# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings and data sets."""

import math
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy.typing as npt

from ._native import EventReader, FrontEnd, FrontEndOptions, NativeDataset, ReadOptions

PathLike = str | os.PathLike[str]
Pairs = Iterable[tuple[Any, Any]]

BINNING_KEYWORDS = (
    "steps",
    "duration",
    "crop",
    "pool",
    "polarity",
    "flip_x",
    "flip_y",
    "denoise",
    "events_per_spike",
    "delta",
    "levels",
    "bands",
)


def read_options(
    columns: str | Sequence[str] | None = None,
    time_unit: str | None = None,
    sensor: Sequence[int] | None = None,
    fit_sensor: bool = False,
) -> ReadOptions:
    """Collect the keywords that say how recordings are read."""
    order = columns if isinstance(columns, str) else ",".join(columns or ())
    size = None if sensor is None else (int(sensor[0]), int(sensor[1]))
    return ReadOptions(order, time_unit or "", size, fit_sensor)


def binning_options(keywords: dict[str, Any]) -> FrontEndOptions:
    """Remove the keywords that say how recordings are binned, and collect them."""
    options = FrontEndOptions()
    for name in BINNING_KEYWORDS:
        if (value := keywords.pop(name, None)) is not None:
            try:
                setattr(options, name, value)
            except TypeError:
                raise ValueError(f"{name} cannot be {value!r}") from None
    return options


def read_events(path: PathLike, **reading: Any) -> npt.NDArray[Any]:
    """Return a recording's events as a structured array with the fields t (µs), x, y and p.

    Coordinates are as stored, and times are unwrapped. Where a table is ambiguous, give
    ``columns="x,y,p,t"`` or ``time_unit="ms"``. A recording that is cut off gives its whole events
    and a warning.
    """
    return EventReader(path, read_options(**reading)).read(sys.maxsize)


def iter_events(path: PathLike, size: int = 1 << 20, **reading: Any) -> Iterator[npt.NDArray[Any]]:
    """Yield a recording's events as ``read_events`` gives them, about ``size`` at a time."""
    reader = EventReader(path, read_options(**reading))
    while len(events := reader.read(size)):
        yield events


def _class_name(label: Any) -> str:
    if math.prod(getattr(label, "shape", ())) != 1:
        raise ValueError("a label is one number or name; of a one-hot vector, give its argmax")
    if hasattr(label, "item"):  # a number of NumPy's or PyTorch's
        label = label.item()
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    return "" if label is None else label.decode() if isinstance(label, bytes) else str(label)


def _named_pairs(pairs: Any) -> Iterator[tuple[Any, str]]:
    # A Tonic or PyTorch data set need not raise IndexError at its end.
    items = pairs if hasattr(pairs, "__iter__") else (pairs[i] for i in range(len(pairs)))
    for index, item in enumerate(items):
        if not isinstance(item, tuple | list) or len(item) != 2:
            raise ValueError(f"item {index} of the data set is not a pair (recording, label)")
        yield item[0], _class_name(item[1])


class Dataset:
    """Labelled recordings, to train on or to evaluate.

    ``data`` is a DATA path or a sequence of (recording, label), such as a Tonic data set; then
    ``test`` may be another. A recording is a path, an array of events, a sampled signal or binned
    spikes with the steps first. Arrays are copied. The keywords are those of ``read_events``, and
    ``sensor=(width, height)`` and ``fit_sensor=True``.
    """

    def __init__(self, data: PathLike | Pairs, test: Pairs | None = None, **reading: Any) -> None:
        if isinstance(data, str | os.PathLike):
            if test is not None:
                raise ValueError("a DATA path brings its own test part")
            self.native = NativeDataset(data, read_options(**reading))
            return
        reading.setdefault("sensor", getattr(data, "sensor_size", None))
        tests = _named_pairs(() if test is None else test)
        self.native = NativeDataset(_named_pairs(data), tests, read_options(**reading))

    @property
    def classes(self) -> list[str]:
        """The training part's class names."""
        return self.native.classes("train")

    @property
    def has_test_part(self) -> bool:
        return self.native.has_test_part

    def labels(self, part: str = "train") -> list[str]:
        """Return each example's class, or "" if unknown. With no test part, each part is all."""
        return self.native.labels(part)

    def front_end(self, threads: int = 0, **binning: Any) -> FrontEnd:
        """Return the binning that training would choose with these keywords."""
        options = binning_options(binning)
        if binning:
            raise TypeError(f"unknown keyword {min(binning)}")
        return self.native.choose_front_end(options, [], threads)

    def __len__(self) -> int:
        return len(self.labels()) + (len(self.labels("test")) if self.has_test_part else 0)

    def __repr__(self) -> str:
        return f"Dataset({self.native.name!r})"


def as_dataset(data: Any) -> Dataset:
    """Return a data set as it is, and make one of anything else."""
    return data if isinstance(data, Dataset) else Dataset(data)

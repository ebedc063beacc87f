# SPDX-License-Identifier: GPL-3.0-or-later
from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, overload

import numpy as np
import numpy.typing as npt
from gnuradio import gr

_Path = str | PathLike[str]

class ReadOptions:
    def __init__(
        self,
        columns: str = "",
        time_unit: str = "",
        sensor: tuple[int, int] | None = None,
        fit_sensor: bool = False,
    ) -> None: ...

class FrontEndOptions:
    preferred_steps: int
    steps: int | None
    duration: float | None
    crop: Sequence[int]
    pool: int | None
    polarity: str
    events_per_spike: int | None
    flip_x: bool
    flip_y: bool
    denoise: float
    delta: float | None
    levels: int | None
    bands: int | None

class FrontEnd:
    @property
    def steps(self) -> int: ...
    @property
    def shape(self) -> tuple[int, int, int]: ...
    @property
    def step_seconds(self) -> float: ...
    def bin(
        self, input: _Path | npt.ArrayLike, options: ReadOptions = ...
    ) -> npt.NDArray[np.uint8]: ...

class NativeDataset:
    @overload
    def __init__(self, data: _Path, options: ReadOptions) -> None: ...
    @overload
    def __init__(
        self,
        train: Iterable[tuple[Any, str]],
        test: Iterable[tuple[Any, str]],
        options: ReadOptions,
    ) -> None: ...
    @property
    def name(self) -> str: ...
    @property
    def has_test_part(self) -> bool: ...
    def classes(self, part: str) -> list[str]: ...
    def labels(self, part: str) -> list[str]: ...
    def choose_front_end(
        self, options: FrontEndOptions, classes: Sequence[str], threads: int
    ) -> FrontEnd: ...
    def facts(self, part: str, threads: int) -> list[dict[str, Any]]: ...
    def picture(self, part: str, index: int) -> dict[str, Any]: ...

class EventReader:
    def __init__(self, path: _Path, options: ReadOptions) -> None: ...
    def read(self, enough: int) -> npt.NDArray[Any]: ...

class WholeFile:
    def __init__(self, path: _Path) -> None: ...
    def write(self, content: npt.NDArray[np.uint8]) -> None: ...
    def __enter__(self) -> WholeFile: ...
    def __exit__(self, *details: object) -> None: ...

class Recorder:
    def __init__(
        self, data: _Path, duration: float, activity: int, options: ReadOptions
    ) -> None: ...
    def poll(self, target: _Path) -> int | None: ...
    @property
    def has_ended(self) -> bool: ...
    @property
    def address(self) -> str: ...
    def counters(self) -> dict[str, int]: ...

def is_recording_file(path: _Path) -> bool: ...
def is_one_recording(data: _Path) -> bool: ...
def convert_events(source: _Path, target: _Path, options: ReadOptions) -> int: ...
def write_whole_file(path: _Path, content: bytes) -> None: ...

class event_source(gr.sync_block):  # type: ignore[misc]
    def __init__(
        self,
        model: _Path = "demo",
        data: _Path = "synthetic",
        repeat: bool = False,
        real_time: bool = False,
        shuffle: bool = False,
        seed: int = 0,
        limit: int = 0,
        activity: int = 0,
        columns: str = "",
        time_unit: str = "",
        sensor: Sequence[int] = ...,
        fit_sensor: bool = False,
    ) -> None: ...
    def labels(self) -> list[str]: ...
    def counters(self) -> dict[str, int]: ...
    def address(self) -> str: ...
    def error(self) -> str: ...

class delta_encoder(gr.sync_decimator):  # type: ignore[misc]
    def __init__(
        self,
        threshold: float = 0.1,
        channels: int = 1,
        samples_per_step: int = 1,
        levels: int = 1,
        bands: int = 0,
        model: _Path = "",
    ) -> None: ...
    def set_threshold(self, threshold: float) -> None: ...

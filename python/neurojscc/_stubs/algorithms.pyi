# SPDX-License-Identifier: GPL-3.0-or-later
from collections.abc import Sequence
from os import PathLike
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Path = str | PathLike[str]
_Array = NDArray[Any]
_Pair = tuple[int, int]
_Report = tuple[int, int, int]  # neurons, ticks, spikes

class item_type:
    __members__: ClassVar[dict[str, item_type]]
    uint8: ClassVar[item_type]
    int8: ClassVar[item_type]
    uint16: ClassVar[item_type]
    int16: ClassVar[item_type]
    uint32: ClassVar[item_type]
    int32: ClassVar[item_type]
    uint64: ClassVar[item_type]
    int64: ClassVar[item_type]
    float32: ClassVar[item_type]
    float64: ClassVar[item_type]

class circuit_block:
    def neurons(self) -> int: ...
    def ticks(self) -> int: ...
    def spikes(self) -> int: ...
    def invalid(self) -> int: ...

class spike_max(circuit_block):
    def __init__(
        self,
        vlen: int = 8,
        type: item_type = ...,
        levels: int = 0,
        low: float = 0.0,
        resolution: float = 1.0,
        digits: int = 0,
        neurons: int = 0,
    ) -> None: ...

class spike_min(circuit_block):
    def __init__(
        self,
        vlen: int = 8,
        type: item_type = ...,
        levels: int = 0,
        low: float = 0.0,
        resolution: float = 1.0,
        digits: int = 0,
        neurons: int = 0,
    ) -> None: ...

class spike_sort(circuit_block):
    def __init__(
        self,
        vlen: int = 8,
        type: item_type = ...,
        levels: int = 0,
        low: float = 0.0,
        resolution: float = 1.0,
        digits: int = 0,
    ) -> None: ...

class spike_median(circuit_block):
    def __init__(
        self, vlen: int = 9, type: item_type = ..., window: int = 0, rows: int = 1
    ) -> None: ...

class spike_similarity(circuit_block):
    def __init__(
        self, vlen: int, templates: ArrayLike, type: item_type = ..., resolution: float = 1.0
    ) -> None: ...

class spike_knn(circuit_block):
    def __init__(
        self,
        vlen: int,
        path: _Path = "",
        type: item_type = ...,
        k: int = 0,
        templates: ArrayLike = ...,
        labels: Sequence[int] = ...,
        resolution: float = 1.0,
    ) -> None: ...
    def k(self) -> int: ...
    def set_k(self, k: int) -> None: ...
    def save(self, path: _Path) -> None: ...

class spike_art(circuit_block):
    def __init__(
        self,
        vlen: int = 8,
        path: _Path = "",
        type: item_type = ...,
        fuzzy: bool = False,
        vigilance: float = 1.0,
        learning_rate: float = 0.5,
        max_categories: int = 4096,
        resolution: float = 1.0,
        full_scale: float = 1.0,
        learn: bool = True,
        save_path: _Path = "",
    ) -> None: ...
    def categories(self) -> int: ...
    def set_vigilance(self, vigilance: float) -> None: ...
    def set_learn(self, learn: bool) -> None: ...
    def save(self, path: _Path) -> None: ...

class spike_xcorr(circuit_block):
    def __init__(
        self,
        vlen: int = 64,
        type: item_type = ...,
        max_shift: int = 8,
        rows: int = 1,
        subtract_mean: bool = False,
        window: int = 0,
        overlap: int = 0,
    ) -> None: ...

class lif_module(circuit_block):
    def __init__(
        self,
        vlen: int,
        weights: ArrayLike,
        type: item_type = ...,
        bias: ArrayLike = ...,
        threshold: float = 1.0,
        leak: float = 0.0,
        max_ticks: int = 256,
    ) -> None: ...

class circuits:  # a submodule
    class Simulator:
        def raster(self) -> tuple[_Array, dict[str, int]]: ...

    class RunningMedian:
        def __init__(self, window: int, dtype: np.dtype[Any], /) -> None: ...
        def reset(self) -> None: ...
        def run(self, samples: _Array, /) -> tuple[_Report, _Array]: ...

    class Knn:
        def __init__(
            self,
            templates: _Array,
            features: int,
            classes: _Array,
            k: int,
            resolution: float,
            names: str,
            /,
        ) -> None: ...
        @staticmethod
        def load(path: _Path, /) -> circuits.Knn: ...
        def save(self, path: _Path, /) -> None: ...
        def settings(self) -> dict[str, Any]: ...
        def set_k(self, k: int, /) -> None: ...
        def run(
            self,
            queries: _Array,
            classes: _Array,
            neighbours: _Array,
            distances: _Array,
            simulator: circuits.Simulator | None,
            /,
        ) -> _Report: ...

    class Art:
        def __init__(
            self,
            features: int,
            fuzzy: bool,
            vigilance: float,
            learning_rate: float,
            max_categories: int,
            resolution: float,
            choice: float,
            full_scale: float,
            /,
        ) -> None: ...
        @staticmethod
        def load(path: _Path, /) -> circuits.Art: ...
        def save(self, path: _Path, /) -> None: ...
        def settings(self) -> dict[str, Any]: ...
        def set_vigilance(self, vigilance: float, /) -> None: ...
        def templates(self) -> _Array: ...
        def run(
            self,
            inputs: _Array,
            learn: bool,
            categories: _Array,
            simulator: circuits.Simulator | None,
            /,
        ) -> _Report: ...

    @staticmethod
    def spin_multiply_adds() -> int: ...
    @staticmethod
    def narrowest_type(integers: _Array, /) -> int: ...
    @staticmethod
    def order(
        goal: str,
        values: _Array,
        levels: int,
        low: float,
        resolution: float,
        digits: int,
        neurons: int,
        simulator: circuits.Simulator | None,
        /,
    ) -> tuple[_Report, _Array, _Array]: ...
    @staticmethod
    def median_cost(length: int, medians: int, /) -> _Report: ...
    @staticmethod
    def median_filter(image: _Array, size: _Pair, window: _Pair, /) -> _Array: ...
    @staticmethod
    def similarity(
        queries: _Array,
        templates: _Array,
        features: int,
        resolution: float,
        nearest: _Array,
        distances: _Array,
        simulator: circuits.Simulator | None,
        /,
    ) -> _Report: ...
    @staticmethod
    def lif(
        inputs: _Array,
        weights: _Array,
        features: int,
        bias: list[float],
        threshold: float,
        leak: float,
        max_ticks: int,
        latencies: _Array,
        simulator: circuits.Simulator | None,
        /,
    ) -> _Report: ...
    @staticmethod
    def correlate(
        f: _Array,
        g: _Array,
        size: Sequence[int],
        max_shift: Sequence[int],
        subtract_mean: bool,
        simulator: circuits.Simulator | None,
        /,
    ) -> tuple[_Report, Any, Any, _Array]: ...
    @staticmethod
    def piv(
        a: _Array,
        b: _Array,
        frame: _Pair,
        window: int,
        overlap: int,
        max_shift: int,
        subtract_mean: bool,
        simulator: circuits.Simulator | None,
        /,
    ) -> tuple[_Report, _Array, int]: ...

# SPDX-License-Identifier: GPL-3.0-or-later
from os import PathLike

import numpy as np
from gnuradio import gr
from numpy.typing import NDArray

from .link import _Link

__all__ = ["_OnlinePair", "online_decoder", "online_encoder"]

_Path = str | PathLike[str]
_Spikes = NDArray[np.uint8]
_Floats = NDArray[np.float32]

class _OnlinePair:
    def __init__(self, start: _Link, changes: str, frozen: bool, rewarded: bool) -> None: ...
    def encode(self, spikes: _Spikes, seed: int, index: int, pace: float) -> _Spikes: ...
    def decode(self, detected: _Spikes) -> tuple[_Spikes, _Floats]: ...
    def learn(self, losses: _Floats, errors: _Floats) -> None: ...
    def model(self) -> _Link: ...
    def density(self) -> float: ...

class online_encoder(gr.sync_block):  # type: ignore[misc]
    def __init__(
        self,
        model: _Path = "demo",
        seed: int = 0,
        settings: str = "{}",
        out: _Path = "",
        latency: int = 1,
        timeout: float = 5.0,
    ) -> None: ...
    def save(self, path: _Path) -> None: ...
    def learnt(self) -> int: ...
    def missed(self) -> int: ...

class online_decoder(gr.sync_block):  # type: ignore[misc]
    def __init__(
        self,
        model: _Path = "demo",
        seed: int = 0,
        settings: str = "{}",
        out: _Path = "",
        timeout: float = 2.0,
    ) -> None: ...
    def save(self, path: _Path) -> None: ...
    def learnt(self) -> int: ...
    def missed(self) -> int: ...

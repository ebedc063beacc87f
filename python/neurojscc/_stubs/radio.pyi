# SPDX-License-Identifier: GPL-3.0-or-later
from collections.abc import Sequence
from os import PathLike

from gnuradio import gr

_Path = str | PathLike[str]

def channel_presets() -> list[str]: ...
def describe_channel(channel: str, synchronised: bool = False) -> str: ...

class FrameLayout:
    def __init__(self, frame: _Path) -> None: ...
    @property
    def format(self) -> str: ...
    @property
    def overhead_db(self) -> float: ...
    def overhead_energy(self, steps: int) -> float: ...
    def samples(self, steps: int) -> int: ...

class ModulatorStatus:
    frames: int
    steps: int
    pulses: int
    samples: int

class SyncStatus:
    found: int
    lost: int
    resynchronised: int
    foreign: int
    overflows: int
    locked: bool
    snr_db: float
    gain: float
    carrier_offset: float

class spike_channel(gr.sync_block):  # type: ignore[misc]
    def __init__(
        self,
        lanes: int,
        sigma: float = 0.0,
        seed: int = 0,
        taps: Sequence[float] = (),
        profile: str = "awgn",
    ) -> None: ...
    def set_sigma(self, sigma: float) -> None: ...

class ir_modulator(gr.basic_block):  # type: ignore[misc]
    def __init__(
        self,
        lanes: int,
        sps: int = 8,
        pulse_width: float = 1.0,
        pulse: Sequence[float] = (),
        step_period: int = 0,
        frame: _Path = "",
        amplitude: float = 0.0,
        bursts: bool = False,
    ) -> None: ...
    def set_amplitude(self, amplitude: float) -> None: ...
    def set_first_sequence(self, first_sequence: int) -> None: ...
    def status(self) -> ModulatorStatus: ...

class ir_channel(gr.basic_block):  # type: ignore[misc]
    def __init__(
        self,
        sigma: float = 0.0,
        seed: int = 0,
        taps: Sequence[complex] = (),
        profile: str = "awgn",
        carrier_offset: float = 0.0,
        clock_offset: float = 0.0,
    ) -> None: ...
    def set_sigma(self, sigma: float) -> None: ...
    def set_carrier_offset(self, carrier_offset: float) -> None: ...
    def set_clock_offset(self, clock_offset: float) -> None: ...

class ir_sync(gr.basic_block):  # type: ignore[misc]
    def __init__(self, frame: _Path = "demo") -> None: ...
    def status(self) -> SyncStatus: ...

class ir_detector(gr.basic_block):  # type: ignore[misc]
    def __init__(
        self,
        lanes: int,
        sps: int = 8,
        pulse_width: float = 1.0,
        pulse: Sequence[float] = (),
        step_period: int = 0,
        detector: str = "coherent",
        threshold: float = 0.5,
        false_alarm: float = 0.0,
        sigma: float = 0.0,
        taps: Sequence[complex] = (),
        profile: str = "awgn",
        seed: int = 0,
        steps: int = 0,
    ) -> None: ...
    def set_threshold(self, threshold: float) -> None: ...
    def set_sigma(self, sigma: float) -> None: ...

class transmitter(gr.hier_block2):  # type: ignore[misc]
    def __init__(
        self, model: _Path = "demo", seed: int = 0, amplitude: float = 0.7, bursts: bool = True
    ) -> None: ...
    def set_amplitude(self, amplitude: float) -> None: ...
    def set_first_sequence(self, first_sequence: int) -> None: ...
    def status(self) -> ModulatorStatus: ...

class receiver(gr.hier_block2):  # type: ignore[misc]
    def __init__(
        self, model: _Path = "demo", seed: int = 0, early: float = 0.0, unsure: float = 0.0
    ) -> None: ...
    def set_early(self, early: float) -> None: ...
    def set_unsure(self, unsure: float) -> None: ...
    def status(self) -> SyncStatus: ...

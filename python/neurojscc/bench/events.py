# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading and binning recordings, beside the NumPy that people write for it.

A compressed format's limit is the rate of its decompressor alone.
"""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ..data import Dataset, read_events
from . import Row, Settings, rate
from ._decompressors import DECOMPRESSORS
from ._formats import WRITERS, Array, make_events, random_events


def _payload(path: Path, kind: str, width: int, count: int) -> Array:
    """The file's last ``count`` records as columns; the header is left aside."""
    offset = path.stat().st_size - count * width * np.dtype(kind).itemsize
    return np.fromfile(path, kind, offset=offset).reshape(-1, width).T


def _numpy_nmnist(path: Path, count: int) -> Array:
    x, y, high, middle, low = _payload(path, "u1", 5, count).astype(np.uint32)
    return make_events((high & 127) << 16 | middle << 8 | low, x, y, high >> 7)


def _numpy_dvs128(path: Path, count: int) -> Array:
    address, t = _payload(path, ">u4", 2, count)
    return make_events(t, address >> 1 & 127, address >> 8, address & 1)


def _numpy_dat(path: Path, count: int) -> Array:
    t, data = _payload(path, "<u4", 2, count)
    return make_events(t, data & 16383, data >> 14 & 16383, data >> 28)


def _numpy_npz(path: Path, count: int) -> Array:
    with np.load(path) as archive:
        columns = [archive[name] for name in "txyp"]
    return make_events(*columns)


PEERS: dict[str, tuple[str, Callable[[Path, int], Array]]] = {
    "nmnist.bin": ("NumPy", _numpy_nmnist),
    "dvs128.aedat": ("NumPy", _numpy_dvs128),
    "events.dat": ("NumPy", _numpy_dat),
    "tonic.npy": ("np.load, unchecked", lambda path, _: np.asarray(np.load(path))),
    "plain.npz": ("np.load", _numpy_npz),
    "deflated.npz": ("np.load", _numpy_npz),
    "events.csv": ("np.loadtxt", lambda path, _: np.loadtxt(path, int, delimiter=",", skiprows=1)),
    "seconds.txt": ("np.loadtxt", lambda path, _: np.loadtxt(path)),
}


def _reading(folder: Path, seconds: float) -> Iterator[Row]:
    for name, (write, size) in WRITERS.items():
        count = 200_000 if name.endswith((".csv", ".txt")) else 1_000_000
        path = folder / name
        path.write_bytes(write(random_events(count, size, gap=0.5), size))
        ours = rate(partial(read_events, path), count, seconds)
        peer_name, read = PEERS.get(name, ("", None))
        peer = rate(partial(read, path, count), count, seconds) if read else None
        bare = DECOMPRESSORS.get(name)
        limit = rate(bare(path.read_bytes()), count, seconds) if bare else None
        yield Row(f"read_events, {name}", "events/s", ours, peer, peer_name, limit)


def _binning(seconds: float) -> Row:
    events = random_events(1_000_000, (34, 34), gap=0.3)
    front_end = Dataset([(events, "a")]).front_end(duration=0.32)

    def with_numpy() -> None:
        spikes = np.zeros((80, 2, 34, 34), np.uint8)
        step = (events["t"] - events["t"][0]) * 80 // 320_000
        spikes[step, events["p"], events["y"], events["x"]] = 1

    ours = rate(partial(front_end.bin, events), len(events), seconds)
    return Row(
        "binning an array", "events/s", ours, rate(with_numpy, len(events), seconds), "NumPy"
    )


def _delta_coding(seconds: float) -> Iterator[Row]:
    signal = np.sin(np.arange(1 << 18) / 5, dtype=np.float32)
    for bands in (0, 24):
        front_end = Dataset([(signal, "a")]).front_end(bands=bands)
        ours = rate(partial(front_end.bin, signal), len(signal), seconds)
        yield Row(f"delta coding, {bands} bands", "samples/s", ours)


def measure(settings: Settings) -> Iterator[Row]:
    seconds = settings.seconds / 4  # there are many figures, and each call is short
    with tempfile.TemporaryDirectory() as folder:
        yield from _reading(Path(folder), seconds)
    yield _binning(seconds)
    yield from _delta_coding(seconds)

# SPDX-License-Identifier: GPL-3.0-or-later
"""Writers of each event format in plain NumPy, which give the readers something to read."""

import ctypes
import io
import struct
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import numpy.typing as npt

from .. import _native

Array = npt.NDArray[Any]
Size = tuple[int, int]

EVENT = np.dtype([("t", "<i8"), ("x", "<i2"), ("y", "<i2"), ("p", "<i4")])
TONIC = np.dtype([("x", "<i2"), ("y", "<i2"), ("t", "<i8"), ("p", "?")])
COMPRESSIONS = {"none": 0, "lz4": 1, "zstd": 3}


def make_events(t: Any, x: Any, y: Any, p: Any) -> Array:
    events = np.zeros(len(t), EVENT)
    events["t"], events["x"], events["y"], events["p"] = t, x, y, p
    return events


def random_events(count: int, size: Size, start: int = 0, gap: float = 3, seed: int = 0) -> Array:
    """Return events at random places, ``gap`` µs apart on average."""
    random = np.random.default_rng(seed)
    t = start + np.cumsum(random.exponential(gap, count)).astype(np.int64)
    return make_events(t, *(random.integers(0, limit, count) for limit in (*size, 2)))


def _columns(events: Array) -> list[Array]:
    return [events[name].astype(np.int64) for name in "txyp"]


def _words(columns: list[Any], kind: str) -> bytes:
    return np.column_stack(columns).astype(kind).tobytes()


def _where(columns: list[Any], keep: list[Any], kind: str) -> bytes:
    """Row by row, the columns' values that are to be kept."""
    return bytes(np.column_stack(columns)[np.column_stack(keep)].astype(kind).tobytes())


def _changes(values: Array) -> Array:
    return np.diff(values, prepend=-1).astype(bool)


def nmnist(events: Array, size: Size) -> bytes:
    t, x, y, p = _columns(events)
    return _words([x, y, p << 7 | t >> 16 & 127, t >> 8, t], "u1")


def dvs128(events: Array, size: Size) -> bytes:
    t, x, y, p = _columns(events)
    return b"#!AER-DAT2.0\r\n# no chip is named\r\n" + _words([y << 8 | x << 1 | p, t], ">u4")


def davis(events: Array, size: Size) -> bytes:
    t, x, y, p = _columns(events)
    header = b"#!AER-DAT2.0\r\n# AEChip: eu.seebetter.ini.chips.davis.Davis346red\r\n"
    return header + _words([y << 22 | x << 12 | p << 11, t], ">u4")


def dat(events: Array, size: Size) -> bytes:
    t, x, y, p = _columns(events)
    header = b"%% Version 2\n%% Width %d\n%% Height %d\n\x0c\x08" % size
    return header + _words([t, p << 28 | y << 14 | x], "<u4")


def evt2(events: Array, size: Size) -> bytes:
    t, x, y, p = _columns(events)
    words = [8 << 28 | t >> 6 & 0x0FFFFFFF, p << 28 | (t & 63) << 22 | x << 11 | y]
    header = b"%% evt 2.0\n%% geometry %dx%d\n" % size
    return header + _where(words, [_changes(t >> 6), t == t], "<u4")


def evt3(events: Array, size: Size) -> bytes:
    t, x, y, p = _columns(events)
    words = [8 << 12 | t >> 12 & 4095, 6 << 12 | t & 4095, y, 2 << 12 | p << 11 | x]
    header = b"%% format EVT3;width=%d;height=%d\n%% end\n" % size
    return header + _where(words, [_changes(t >> 12), _changes(t), _changes(y), t == t], "<u2")


def event_stream(events: Array, size: Size) -> bytes:
    t, x, y, p = _columns(events)
    pauses, delays = np.divmod(np.diff(t, prepend=0), 127)
    body = np.frombuffer(_words([delays << 1 | p, x, x >> 8, y, y >> 8], "u1"), np.uint8)
    body = np.insert(body, np.repeat(5 * np.arange(len(t)), pauses), 255)
    return b"Event Stream\2\0\0\1" + struct.pack("<HH", *size) + body.tobytes()


def compress(data: bytes, method: str) -> bytes:
    """Make one frame, with the libraries that the module already links."""
    if method == "none":
        return data
    library, room = ctypes.CDLL(_native.__file__), ctypes.create_string_buffer(2 * len(data) + 99)
    call = library.LZ4F_compressFrame if method == "lz4" else library.ZSTD_compress
    sizes = ctypes.c_size_t(len(room)), ctypes.c_size_t(len(data))
    length = call(room, sizes[0], data, sizes[1], None if method == "lz4" else 1)
    return ctypes.string_at(room, length)


def aedat4_header(size: Size, method: str) -> bytes:
    """Describe stream 0, of events, and stream 1, of frames."""
    xml = (
        b'<dv><node name="outInfo"><node name="0"><attr key="typeIdentifier">EVTS</attr>'
        b'<node name="info"><attr key="sizeX">%d</attr><attr key="sizeY">%d</attr></node></node>'
        b'<node name="1"><attr key="typeIdentifier">FRME</attr></node></node></dv>' % size
    )
    layout = struct.pack("<I4s5H2x", 20, b"IOHE", 10, 20, 4, 12, 8)
    table = layout + struct.pack("<iiIqI", 12, COMPRESSIONS[method], 12, -1, len(xml)) + xml + b"\0"
    return b"#!AER-DAT4.0\r\n" + struct.pack("<I", len(table)) + table


def aedat4_packet(stream: int, body: bytes) -> bytes:
    return struct.pack("<ii", stream, len(body)) + body


def aedat4(events: Array, size: Size, method: str = "none") -> bytes:
    pieces = [aedat4_header(size, method), aedat4_packet(1, b"a frame")]
    for first in range(0, len(events), 5000):
        part = events[first : first + 5000].astype(EVENT)
        table = struct.pack("<I4s2x3HiII", 16, b"EVTS", 6, 8, 4, 6, 4, len(part)) + part.tobytes()
        pieces.append(aedat4_packet(0, compress(struct.pack("<I", len(table)) + table, method)))
    return b"".join(pieces)


def _saved(save: Callable[..., None], *arrays: Array, **named: Array) -> bytes:
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def npy(events: Array, size: Size) -> bytes:
    return _saved(np.save, events[list("xytp")].astype(TONIC))


def npz(events: Array, size: Size, save: Callable[..., None] = np.savez) -> bytes:
    return _saved(save, **{name: events[name].astype(TONIC[name]) for name in "txyp"})


def csv(events: Array, size: Size) -> bytes:
    return b"t,x,y,p\n" + b"".join(b"%d,%d,%d,%d\n" % row for row in events.tolist())


def seconds_text(events: Array, size: Size) -> bytes:
    return b"".join(b"%.6f %d %d %d\n" % (t / 1e6, x, y, p) for t, x, y, p in events.tolist())


# By file name: the writer, and the largest sensor that it suits.
WRITERS: dict[str, tuple[Callable[[Array, Size], bytes], Size]] = {
    "nmnist.bin": (nmnist, (240, 180)),
    "dvs128.aedat": (dvs128, (128, 128)),
    "davis.aedat": (davis, (346, 260)),
    "plain.aedat4": (aedat4, (1280, 720)),
    "lz4.aedat4": (partial(aedat4, method="lz4"), (1280, 720)),
    "zstd.aedat4": (partial(aedat4, method="zstd"), (1280, 720)),
    "evt2.raw": (evt2, (1280, 720)),
    "evt3.raw": (evt3, (1280, 720)),
    "events.dat": (dat, (1280, 720)),
    "events.es": (event_stream, (1280, 720)),
    "tonic.npy": (npy, (1280, 720)),
    "plain.npz": (npz, (1280, 720)),
    "deflated.npz": (partial(npz, save=np.savez_compressed), (1280, 720)),
    "events.csv": (csv, (1280, 720)),
    "seconds.txt": (seconds_text, (1280, 720)),
}

# SPDX-License-Identifier: GPL-3.0-or-later
"""The libraries that the module links, each expanding a file's data with no reader around it."""

import ctypes
import io
import struct
import zipfile
from collections.abc import Callable
from ctypes import c_char_p, c_size_t, c_uint32, c_uint64, c_void_p

from .. import _native

Work = Callable[[], None]


class _InflateState(ctypes.Structure):
    """The first fields of ISA-L's inflate_state, and ample room for the rest."""

    _fields_ = (
        ("next_out", c_void_p),
        ("avail_out", c_uint32),
        ("total_out", c_uint32),
        ("next_in", c_char_p),
        ("read_in", c_uint64),
        ("avail_in", c_uint32),
        ("rest", ctypes.c_char * (1 << 18)),
    )


def _zstandard(aedat4: bytes) -> Work:
    library, room, frames = ctypes.CDLL(_native.__file__), ctypes.create_string_buffer(1 << 20), []
    offset = 18 + struct.unpack_from("<I", aedat4, 14)[0]  # after the header
    while offset < len(aedat4):
        stream, length = struct.unpack_from("<ii", aedat4, offset)
        offset += 8 + length
        if stream == 0:
            frames.append(aedat4[offset - length : offset])

    def expand() -> None:
        for frame in frames:
            if library.ZSTD_decompress(room, c_size_t(len(room)), frame, c_size_t(len(frame))) < 0:
                raise RuntimeError("Zstandard refused a packet")

    return expand


def _deflate(npz: bytes) -> Work:
    library, state, streams = ctypes.CDLL(_native.__file__), _InflateState(), []
    members = zipfile.ZipFile(io.BytesIO(npz)).infolist()
    room = ctypes.create_string_buffer(max(member.file_size for member in members))
    for member in members:
        start = member.header_offset + 30
        start += sum(struct.unpack_from("<HH", npz, start - 4))  # the name and the extra field
        streams.append(npz[start : start + member.compress_size])

    def expand() -> None:
        for stream in streams:
            library.isal_inflate_init(ctypes.byref(state))
            state.next_in, state.avail_in = stream, len(stream)
            state.next_out, state.avail_out = ctypes.addressof(room), len(room)
            if library.isal_inflate_stateless(ctypes.byref(state)):
                raise RuntimeError("ISA-L refused an array")

    return expand


# By file name: what turns the file's bytes into a call that expands them.
DECOMPRESSORS = {"zstd.aedat4": _zstandard, "deflated.npz": _deflate}

# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings of samples: SigMF, and raw complex64."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gnuradio import blocks, gr

from . import _native

BUFFER = 1 << 16  # samples
SIGMF_ENDINGS = (".sigmf", ".sigmf-data", ".sigmf-meta")
SAMPLE_BYTES = {"cf32_le": 8, "ci16_le": 4, "ci8": 2, "cu8": 2}


def files_of(name: str) -> list[Path]:
    """Return the file that holds a recording's samples, and then any that describes them."""
    path = Path(name)
    if path.suffix == ".cf32":
        return [path]
    stem = path.with_suffix("") if path.suffix in SIGMF_ENDINGS else path
    return [Path(f"{stem}.sigmf-data"), Path(f"{stem}.sigmf-meta")]


def _read_metadata(path: Path) -> tuple[str, float | None]:
    if not path.is_file():
        raise ValueError(f"{path} is missing; raw complex64 must be named *.cf32")
    try:
        described = json.loads(path.read_bytes())["global"]
        datatype, rate = str(described["core:datatype"]), described.get("core:sample_rate")
        rate = None if rate is None else float(rate)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ValueError(f"{path} is not SigMF metadata") from None
    if datatype not in SAMPLE_BYTES or described.get("core:num_channels", 1) != 1:
        raise ValueError(f"{path} must describe one channel of {', '.join(SAMPLE_BYTES)}")
    if rate is not None and not 0 < rate < 1e12:
        raise ValueError(f"{path} gives a sample rate of {rate}")
    return datatype, rate


def read_samples(name: str) -> tuple[list[gr.basic_block], float | None]:
    """Return blocks that give a recording's samples, and its sample rate if it states one."""
    data, *metadata = files_of(name)
    datatype, rate = _read_metadata(metadata[0]) if metadata else ("cf32_le", None)
    if data.stat().st_size < SAMPLE_BYTES[datatype] or not data.is_file():
        raise ValueError(f"{data} holds no samples")
    with data.open("rb"):  # for Python's message, which names the cause
        pass
    if datatype == "cf32_le":
        chain = [blocks.file_source(8, str(data))]
    elif datatype == "ci16_le":
        chain = [
            blocks.file_source(4, str(data)),
            blocks.interleaved_short_to_complex(True, False, 2**15),
        ]
    else:
        chain = [blocks.file_source(2, str(data)), blocks.interleaved_char_to_complex(True, 2**7)]
        if datatype == "cu8":
            chain.insert(1, blocks.add_const_vbb([128, 128]))
    for block in chain:
        block.set_min_output_buffer(0, BUFFER)
    return chain, rate


@contextmanager
def write_samples(name: str, rate: float, frequency: float) -> Iterator[gr.basic_block]:
    """Give a sink for samples. The recording appears under its name once it is whole."""
    data, *metadata = files_of(name)
    for path in (data, *metadata):
        _native._check_writable(path)
    draft = data.with_name(f".{data.name}.{os.getpid()}")
    try:
        sink = blocks.file_sink(gr.sizeof_gr_complex, str(draft))
        sink.set_unbuffered(True)
        yield sink
        draft.replace(data)
    finally:
        draft.unlink(missing_ok=True)
    description = {
        "global": {
            "core:datatype": "cf32_le",
            "core:sample_rate": rate,
            "core:version": "1.0.0",
            "core:recorder": "gr-neurojscc",
        },
        "captures": [{"core:sample_start": 0, "core:frequency": frequency}],
        "annotations": [],
    }
    for path in metadata:
        _native.write_whole_file(path, json.dumps(description, indent=2).encode())

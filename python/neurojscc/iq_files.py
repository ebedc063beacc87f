# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings of samples: SigMF, and raw complex64."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import blocks, gr

from . import _native

BUFFER = 1 << 16  # samples
WORK_DONE = -1
SIGMF_ENDINGS = (".sigmf", ".sigmf-data", ".sigmf-meta")
SAMPLE_BYTES = {"cf32_le": 8, "ci16_le": 4, "ci8": 2, "cu8": 2}
TRANSMISSION = "neurojscc:transmission"


@dataclass(frozen=True)
class Metadata:
    datatype: str = "cf32_le"
    rate: float | None = None
    transmission: str | None = None  # what tx called the run that wrote it


def files_of(name: str) -> list[Path]:
    """Return the file that holds a recording's samples, and then any that describes them."""
    path = Path(name)
    if path.suffix == ".cf32":
        return [path]
    stem = path.with_suffix("") if path.suffix in SIGMF_ENDINGS else path
    return [Path(f"{stem}.sigmf-data"), Path(f"{stem}.sigmf-meta")]


def _read_metadata(path: Path) -> Metadata:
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
    return Metadata(datatype, rate, described.get(TRANSMISSION))


def read_samples(name: str) -> tuple[list[gr.basic_block], Metadata]:
    """Return blocks that give a recording's samples, and what is known of them."""
    data, *metadata = files_of(name)
    known = _read_metadata(metadata[0]) if metadata else Metadata()
    datatype = known.datatype
    if data.stat().st_size < SAMPLE_BYTES[datatype] or not data.is_file():
        raise ValueError(f"{data} holds no samples")
    with data.open("rb"):  # for Python's message, which names the cause
        pass
    if datatype == "cf32_le":
        chain = [blocks.file_source(8, os.fsencode(data))]
    elif datatype == "ci16_le":
        chain = [
            blocks.file_source(4, os.fsencode(data)),
            blocks.interleaved_short_to_complex(True, False, 2**15),
        ]
    else:
        chain = [
            blocks.file_source(2, os.fsencode(data)),
            blocks.interleaved_char_to_complex(True, 2**7),
        ]
        if datatype == "cu8":
            chain.insert(1, blocks.add_const_vbb([128, 128]))
    for block in chain:
        block.set_min_output_buffer(0, BUFFER)
    return chain, known


def _describe(rate: float, frequency: float, transmission: str) -> bytes:
    description = {
        "global": {
            "core:datatype": "cf32_le",
            "core:sample_rate": rate,
            "core:version": "1.0.0",
            "core:recorder": "gr-neurojscc",
            "core:extensions": [{"name": "neurojscc", "version": "1.0.0", "optional": True}],
            TRANSMISSION: transmission,
        },
        "captures": [{"core:sample_start": 0, "core:frequency": frequency}],
        "annotations": [],
    }
    return json.dumps(description, indent=2).encode()


class SampleSink(gr.sync_block):  # type: ignore[misc]
    """Ends the flowgraph when it cannot write, where file_sink would leave it hanging."""

    def __init__(self, file: _native.WholeFile) -> None:
        super().__init__("sample_sink", [np.complex64], None)
        self._file = file
        self.fault: ValueError | None = None

    def work(self, inputs: list[Any], _outputs: object) -> int:
        try:
            self._file.write(inputs[0].view(np.uint8))
        except ValueError as error:
            self.fault = error
            return WORK_DONE
        return len(inputs[0])


@contextmanager
def write_samples(
    name: str, rate: float, frequency: float, transmission: str
) -> Iterator[SampleSink]:
    """Give a sink for samples. The recording appears under its name unless the block raises."""
    with ExitStack() as stack:
        data, *metadata = [stack.enter_context(_native.WholeFile(path)) for path in files_of(name)]
        for file in metadata:  # now, while there is room
            file.write(np.frombuffer(_describe(rate, frequency, transmission), np.uint8))
        yield SampleSink(data)

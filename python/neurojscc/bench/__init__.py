# SPDX-License-Identifier: GPL-3.0-or-later
"""Benchmarks: each module of this package has ``measure(settings)``, which yields its rows."""

import json
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).absolute().parents[1]


@dataclass(frozen=True)
class Settings:
    seconds: float = 1.0  # spent on each figure
    torch_python: str | None = None  # an interpreter that has PyTorch
    avx2: bool = False  # the process is held to it


@dataclass(frozen=True)
class Row:
    """One rate or time of ours, beside the peer's and the machine's limit where there are such."""

    work: str
    unit: str
    ours: float
    peer: float | None = None
    peer_name: str = ""
    limit: float | None = None


def rate(
    work: Callable[[], object],
    items: float,
    seconds: float,
    clock: Callable[[], float] = time.process_time,
) -> float:
    """Return items per second of the clock, where one call of ``work`` handles ``items``."""
    work()
    calls, start = 0, clock()
    while (spent := clock() - start) < seconds:
        work()
        calls += 1
    return calls * items / spent


def last_json(*command: object) -> dict[str, Any]:
    """Run a program and return the JSON object on its last line."""
    words = list(map(str, command))
    finished = subprocess.run(words, capture_output=True, text=True)
    if finished.returncode:
        cause = finished.stderr.strip().rpartition("\n")[2] or f"status {finished.returncode}"
        raise RuntimeError(f"{shlex.join(words)} failed: {cause}")
    return dict(json.loads(finished.stdout.splitlines()[-1]))


def run_peer(script: str, *arguments: object, python: str = sys.executable) -> dict[str, Any]:
    return last_json(python, PACKAGE / "peers" / script, *arguments)

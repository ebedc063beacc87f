# SPDX-License-Identifier: GPL-3.0-or-later
"""Whole commands by the clock, start-up included, on one example and on many."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from . import Row, Settings, rate
from ._interfaces import command_seconds

MANY = 50  # examples, whose samples fill 180 MB


def _pytorch_start_up(settings: Settings) -> tuple[float | None, str]:
    if settings.torch_python is None:
        return None, ""
    command = [settings.torch_python, "-c", "import torch"]
    runs = rate(
        lambda: subprocess.run(command, check=True),
        1,
        settings.seconds,
        time.perf_counter,
    )
    return 1e3 / runs, "importing PyTorch"


def measure(settings: Settings) -> Iterator[Row]:
    def milliseconds(*words: object) -> float:
        return 1e3 / rate(lambda: command_seconds(*words), 1, settings.seconds, time.perf_counter)

    yield Row("inspect demo", "ms", milliseconds("inspect", "demo"), *_pytorch_start_up(settings))
    with tempfile.TemporaryDirectory() as folder:
        air, model = Path(folder, "air.cf32"), Path(folder, "link.safetensors")
        for count, examples in ((1, "one example"), (MANY, f"{MANY} examples")):
            data = ("demo", "--data", "synthetic", "--limit", count)
            commands = {
                "eval": ("eval", *data),
                "run": ("run", *data),
                "run --blind": ("run", *data, "--blind"),
                "tx to a file": ("tx", *data, "--out", air),
                "rx from it": ("rx", "demo", "--in", air),
            }
            for name, words in commands.items():
                yield Row(f"{name}, {examples}", "ms", milliseconds(*words))
        epoch = milliseconds("train", "--data", "synthetic", "--epochs", 1, "--out", model)
        yield Row("train, one epoch of synthetic", "ms", epoch)

# SPDX-License-Identifier: GPL-3.0-or-later
"""What a worker does: train one model, or find it trained, and measure it."""

import hashlib
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..data import Dataset
from ..evaluation import evaluate
from ..model import Model
from ..outputs import save_finished
from ..recipe import to_json
from ..text import printable
from ..training import train
from .plan import Table

KEPT = (
    "accuracy",
    "examples",
    "draws",
    "snr_db",
    "pulse_snr_db",
    "density",
    "pulses_per_example",
    "slots_per_example",
    "encoder_operations",
    "decoder_operations",
    "steps_to_decision",
    "accuracy_by_step",
)


def key_of(data_key: str, *tables: Table) -> str:
    """Return a file name that changes with any setting."""
    settings = [json.loads(to_json(table)) for table in tables]
    return hashlib.sha256(json.dumps([data_key, settings], sort_keys=True).encode()).hexdigest()[
        :20
    ]


@dataclass(frozen=True)
class Job:
    data: str
    reading: Table
    train: Table
    tests: list[Table]
    model_file: Path
    threads: int = 1


def run_job(job: Job) -> list[Table]:
    """Return a result for each test, or in its place a table with only an ``error``."""
    try:
        data = Dataset(job.data, **job.reading)
        curves: list[list[tuple[int, float]]] = [[] for _ in job.tests]
        model = _trained(job, data, curves)
    except Exception as error:
        return [failure(error)] * len(job.tests)
    results = []
    for test, curve in zip(job.tests, curves, strict=True):
        try:
            results.append(_measure(job, model, data, test) | {"curve": curve})
        except Exception as error:
            results.append(failure(error))
    return results


def failure(error: BaseException) -> Table:
    return {"error": str(error) or type(error).__name__}


@contextmanager
def going_on_unsaved() -> Iterator[None]:
    """Report a file that could not be written. Stopping would lose the work that is under way."""
    try:
        yield
    except ValueError as error:
        print(printable(str(error)), file=sys.stderr)


def _trained(job: Job, data: Dataset, curves: list[list[tuple[int, float]]]) -> Model:
    has_curve = any(test.get("curve") for test in job.tests)
    if job.model_file.exists() and not has_curve:
        return Model.load(job.model_file)

    def measure_curves(done: int, total: int, snapshot: Callable[[], Model]) -> None:
        for test, curve in zip(job.tests, curves, strict=True):
            # Closer together at the start, where the accuracy moves most.
            count = int(test.get("curve", 0))
            if any(done == max(1, total * i * i // count**2) for i in range(1, count + 1)):
                model = snapshot()
                accuracy = _measure(job, model, data, test)["accuracy"]
                curve.append((done * model.training["batch"], accuracy))

    # A resumed training would lack the start of its curve.
    checkpoint = job.model_file.with_suffix(".checkpoint")
    model = train(
        data,
        checkpoint=None if has_curve else checkpoint,
        resume=None,
        threads=job.threads,
        progress=False,
        on_update=measure_curves,
        **job.train,
    )
    with going_on_unsaved():
        save_finished(model.save, job.model_file)
        checkpoint.unlink(missing_ok=True)
    return model


def _measure(job: Job, model: Model, data: Dataset, test: Table) -> Table:
    conditions = {"channel": job.train.get("channel", "awgn")} | test
    conditions.pop("curve", None)
    report = evaluate(model, data, seed=job.train["seed"], threads=job.threads, **conditions)
    energy = report["energy_pj"]
    return {name: report[name] for name in KEPT} | {
        "transmitter_pj": energy["pulses"] + energy["encoder"],
        "receiver_pj": energy["decoder"],
    }

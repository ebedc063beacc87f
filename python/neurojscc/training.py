# SPDX-License-Identifier: GPL-3.0-or-later
"""Training a link."""

import contextlib
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from .data import Dataset, Pairs, as_dataset, binning_options
from .model import FilePath, Model
from .outputs import save_finished
from .recipe import to_json

CHECKPOINT_SECONDS = 20
REPORTS = 20  # validations in a whole training

OnUpdate = Callable[[int, int, Callable[[], Model]], object]


@dataclass(frozen=True)
class Progress:
    """How the batches since the last report went, and the held-back examples now."""

    epoch: float
    updates: int
    seconds: float
    loss: float
    accuracy: float
    pulses_per_example: float
    validation_accuracy: float | None


def train(
    data: Dataset | FilePath | Pairs,
    *,
    classes: Sequence[object] | None = None,
    checkpoint: FilePath | None = None,
    resume: bool | None = False,
    threads: int = 0,
    progress: bool = True,
    on_progress: Callable[[Progress], object] | None = None,
    on_update: OnUpdate | None = None,
    **options: Any,
) -> Model:
    """Train an encoder and a decoder together, through a channel, and return the model.

    ``data`` is a Dataset or anything that makes one. The options are those of the ``train``
    command, with underscores: ``snr=-8``, ``preset="best"``, ``epochs=10`` and so on. With a
    ``checkpoint`` file, the state is saved regularly and on Ctrl-C, and ``resume`` goes on from it.
    With ``resume=None`` it does so if the checkpoint fits, and otherwise starts afresh.
    After each batch, ``on_update`` gets the updates done, their total, and a function that returns
    the model as it stands.
    """
    if resume and (checkpoint is None or not Path(checkpoint).exists()):
        raise ValueError(f"there is no checkpoint to resume from: {checkpoint}")
    if checkpoint is not None:
        _native._check_writable(checkpoint)
    binning = binning_options(options)
    names = classes.split(",") if isinstance(classes, str) else () if classes is None else classes
    trainer = _native._Trainer(
        as_dataset(data).native, to_json(options), binning, [str(name) for name in names], threads
    )
    if resume is not False and checkpoint is not None:
        with contextlib.nullcontext() if resume else contextlib.suppress(ValueError):
            trainer.resume(checkpoint)
    if progress:
        print(trainer.summary(), file=sys.stderr)
        if done := trainer.updates_done():
            print(f"resuming  after {done} of {trainer.updates_in_all()} batches", file=sys.stderr)

    try:
        _learn(trainer, checkpoint, progress, on_progress, on_update)
        return Model(trainer.result())
    except KeyboardInterrupt:
        if checkpoint is None:
            raise
        save_finished(trainer.save_checkpoint, checkpoint)
        raise KeyboardInterrupt(f"interrupted; --resume goes on from {checkpoint}") from None


def _learn(
    trainer: _native._Trainer,
    checkpoint: FilePath | None,
    show: bool,
    on_progress: Callable[[Progress], object] | None,
    on_update: OnUpdate | None,
) -> None:
    from tqdm import tqdm

    first, total = trainer.updates_done(), trainer.updates_in_all()
    started = saved = time.monotonic()
    outcomes = []
    # None hides the bar where stderr is not a terminal.
    with tqdm(
        total=total, initial=first, unit="batch", leave=False, disable=None if show else True
    ) as bar:
        for update in range(first + 1, total + 1):
            outcomes.append(trainer.advance())
            bar.update()
            if on_update:
                on_update(update, total, lambda: Model(trainer.result()))
            if checkpoint is not None and time.monotonic() - saved > CHECKPOINT_SECONDS:
                try:
                    trainer.save_checkpoint(checkpoint)
                except ValueError as error:  # stopping would lose more than going on can
                    bar.write(f"{error}; training goes on without it", file=sys.stderr)
                saved = time.monotonic()
            if (show or on_progress) and update * REPORTS // total > (
                update - 1
            ) * REPORTS // total:
                loss, accuracy, pulses = np.mean(outcomes, axis=0).tolist()
                outcomes.clear()
                epoch, seconds = update / trainer.updates_per_epoch(), time.monotonic() - started
                report = Progress(
                    epoch, update, seconds, loss, accuracy, pulses, trainer.validate(1)
                )
                if on_progress:
                    on_progress(report)
                if show:
                    bar.write(_line(report), file=sys.stderr)


def _line(report: Progress) -> str:
    line = (
        f"epoch {report.epoch:6.1f} {report.seconds:5.0f} s  loss {report.loss:6.3f}  "
        f"{report.pulses_per_example:6.0f} pulses  training {report.accuracy:6.1%}"
    )
    if report.validation_accuracy is not None:
        line += f"  validation {report.validation_accuracy:6.1%}"
    return line

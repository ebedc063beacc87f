# SPDX-License-Identifier: GPL-3.0-or-later
"""Measuring a link, slot by slot."""

import json
import math
from collections.abc import Mapping
from typing import Any

from . import _native
from .data import Dataset, Pairs, as_dataset
from .model import FilePath, Model, as_model

Report = dict[str, Any]
Channel = str | Mapping[str, Any]

# The paper's "a few picojoules" for a pulse, and the order of a neuromorphic chip's operation.
PULSE_PJ, OPERATION_PJ = 5.0, 1.0
WANTED_TRIALS, MOST_DRAWS = 2000, 10


def evaluate(
    model: Model | FilePath,
    data: Dataset | FilePath | Pairs,
    snr: float | None = None,
    *,
    channel: Channel = "awgn",
    seed: int = 0,
    draws: int | None = None,
    limit: int = 0,
    precision: str = "int8",
    threads: int = 0,
    pulse_pj: float = PULSE_PJ,
    operation_pj: float = OPERATION_PJ,
) -> Report:
    """Return the report of the ``eval`` command, on the test part of ``data`` if it has one.

    ``snr`` is in dB, by default the model's own. A small set is sent ``draws`` times, with fresh
    noise. Energy is counted at ``pulse_pj`` and ``operation_pj`` picojoules each.
    """
    model = as_model(model)
    snr = model.snr if snr is None else snr
    model.sigma(snr)  # refuses a bad SNR before the data is read
    if not (0 <= pulse_pj < math.inf and 0 <= operation_pj < math.inf):
        raise ValueError("energies must be finite and not negative")
    examples = _native._SpikeSet(model.native, as_dataset(data).native, threads, limit)
    if draws is None:
        draws = min(MOST_DRAWS, math.ceil(WANTED_TRIALS / len(examples)))
    measured = _native._evaluate(
        model.native, examples, snr, channel_text(channel), precision, seed, draws, threads
    )
    decisions = [model.classes[k] for k in measured.pop("decisions")]
    counts = {"examples": len(examples), "skipped": examples.skipped, "draws": draws}
    report = link_report(model, snr, channel, measured | counts)
    if report["accuracy"] is None:
        report["decisions"] = decisions
    report["energy_pj"] = {
        "pulses": report["pulses_per_example"] * pulse_pj,
        "encoder": report["encoder_operations"] * operation_pj,
        "decoder": report["decoder_operations"] * operation_pj,
        "per_pulse": pulse_pj,
        "per_operation": operation_pj,
    }
    return report


def channel_text(channel: Channel) -> str:
    return channel if isinstance(channel, str) else json.dumps(channel)


def link_report(model: Model, snr: float, channel: Channel, measured: Report) -> Report:
    """Add to what was measured the figures that follow from it."""
    slots, sigma = model.steps * model.lanes, measured["sigma"]
    labelled = measured["scored"] // measured["draws"]
    step_seconds = model.native.step_seconds()
    return {
        **measured,
        "accuracy": measured["accuracy"] if labelled else None,
        # Further draws of the same examples say nothing more about other examples.
        "accuracy_interval": _native._confidence_interval(measured["accuracy"], labelled),
        "classes": model.classes,
        "snr_db": snr,
        "pulse_snr_db": -20 * math.log10(sigma) if sigma else None,
        "channel": channel,
        "steps": model.steps,
        "slots_per_example": slots,
        "pulses_per_example": measured["density"] * slots,
        "seconds_to_decision": measured["steps_to_decision"] * step_seconds or None,
    }

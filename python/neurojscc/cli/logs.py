# SPDX-License-Identifier: GPL-3.0-or-later
"""The logs of tx and rx: writing them, reading them, and telling whether two belong together."""

import json
import math
import os
import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._native import _confidence_interval

Entry = dict[str, Any]
Log = dict[int, Entry]  # by sequence number

SEQUENCE_NUMBERS = 1 << 16  # on air, where they wrap
MOST_SECONDS_APART = 30  # for buffers, and for two computers' clocks
UNLOGGED_FRAMES = 2  # that a tx which was killed may have sent
CONFIDENT = 0.6


@contextmanager
def open_log(name: str | None) -> Iterator[Callable[[Entry], None]]:
    """Give a function that writes one whole entry at once, so that an abrupt end loses none."""
    with Path(name or os.devnull).open("wb", buffering=0) as file:

        def write(entry: Entry) -> None:
            line = json.dumps(entry).encode() + b"\n"
            try:
                while line:
                    line = line[file.write(line) :]
            except OSError as error:
                raise ValueError(f"cannot write '{name}': {error.strerror}") from None

        yield write


def _parse(line: bytes, number: str) -> Entry | None:
    try:
        entry = json.loads(line)
        figures = [entry[number], entry.get("time", 0), entry.get("confidence", 0)]
        if all(map(math.isfinite, figures)) and not isinstance(entry["label"], list | dict):
            return {**entry, "sequence": int(entry["sequence"])}
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        pass
    return None


def read_log(name: str, command: str, number: str) -> Log:
    """Read a log whose entries have this figure. A last line that was cut short is left out."""
    entries: Log = {}
    for place, line in enumerate(Path(name).read_bytes().splitlines(keepends=True), 1):
        if (entry := _parse(line, number)) is None:
            if entries and not line.endswith(b"\n"):
                break
            raise ValueError(f"line {place} of {name} is not from {command} --log")
        if entries.setdefault(entry["sequence"], entry) is not entry:
            raise ValueError(
                f"{name} has sequence number {entry['sequence']} twice: it spans two runs of tx"
            )
    return entries


def _seconds_apart(one: Entry, other: Entry) -> float:
    return float(abs(one["time"] - other["time"])) if "time" in one and "time" in other else 0


def with_whole_sequences(sent: Log, received: Log) -> Log:
    """Tell by the time how often the numbers had wrapped when the receiver joined."""
    if not sent or not received:
        return received
    first = next(iter(received.values()))
    numbers = range(first["sequence"], max(sent) + 1, SEQUENCE_NUMBERS)[: len(sent)]
    number = min(
        (number for number in numbers if number in sent),
        key=lambda number: _seconds_apart(sent[number], first),
        default=first["sequence"],
    )
    return {own + number - first["sequence"]: entry for own, entry in received.items()}


def _is_guessing(pairs: list[tuple[Entry, Entry]]) -> bool:
    """Whether confident decisions are right far less often than they claim, and as if by chance."""
    sure = [
        (one["label"], decided["label"], decided["confidence"])
        for one, decided in pairs
        if one["label"] is not None and decided.get("confidence", 0) >= CONFIDENT
    ]
    if not sure:
        return False
    truths, answers, confidences = zip(*sure, strict=True)
    said = Counter(answers)
    chance = statistics.fmean(said[truth] / len(sure) for truth in truths)
    right = statistics.fmean(truth == answer for truth, answer, _ in sure)
    low, high = _confidence_interval(right, len(sure))
    return low <= chance + 1e-9 and high < statistics.fmean(confidences) - 0.15


def sign_of_mismatch(sent: Log, received: Log) -> str | None:
    """Return what shows that two logs are of different transmissions, if anything does."""
    if not sent or not received:
        return None
    one, other = next(iter(sent.values())), next(iter(received.values()))
    if "model" in one and "model" in other and one["model"] != other["model"]:
        return "they were made with different models"
    if "transmission" in one and "transmission" in other:
        is_same = one["transmission"] == other["transmission"]
        return None if is_same else "the recording came from another run of tx"
    pairs = [(sent[number], entry) for number, entry in received.items() if number in sent]
    if not pairs or max(received) > max(sent) + UNLOGGED_FRAMES:
        return f"{len(received) - len(pairs)} decisions are of examples that were never sent"
    if (apart := min(_seconds_apart(*pair) for pair in pairs)) > MOST_SECONDS_APART:
        return f"by the computers' clocks they are {apart:.0f} s apart"
    if _is_guessing(pairs):
        return "confident decisions match the labels no better than chance"
    return None

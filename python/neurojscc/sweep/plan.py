# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading a sweep file into the points to measure and the plots to draw."""

import itertools
import json
import math
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..recipe import to_json

Table = dict[str, Any]

MOST_POINTS = 100_000
TEST_KEYS = ("snr", "channel", "draws", "limit", "precision", "pulse_pj", "operation_pj", "curve")
# One value of these is itself a list, of this depth.
LIST_DEPTH = {"classes": 1, "crop": 1, "views": 2, "encoder": 1, "decoder": 1}
MEASURED_AXES = ("iterations", "steps", "snr", "pulses", "operations", "energy")


@dataclass(frozen=True)
class Point:
    """One training, measured under one condition."""

    label: str
    train: Table
    test: Table

    @property
    def settings(self) -> Table:
        return self.train | {f"test_{name}": value for name, value in self.test.items()}

    @property
    def name(self) -> str:
        """The label with its {option}s filled in."""
        settings = {name: as_text(value) for name, value in self.settings.items()}
        return re.sub(r"\{(\w+)\}", lambda found: settings.get(found[1], found[0]), self.label)


@dataclass(frozen=True)
class Plot:
    x: str
    name: str
    title: str = ""
    only: Table = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    data: str
    reading: Table
    points: list[Point]
    plots: list[Plot]


def read_plan(path: Path, data: str | None = None) -> Plan:
    """Read and check a sweep file. ``data`` replaces the file's own."""
    try:
        return _plan_of(tomllib.loads(path.read_text("utf-8-sig")), path, data)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}: {error}") from None


def _plan_of(file: Table, path: Path, data: str | None) -> Plan:
    _allow_only(file, ("data", "reading", "train", "test", "experiment", "plot"), "the file")
    experiments = _tables(file, "experiment") or [{}]
    every = (point for own in experiments for point in _points_of(file, own, path.parent))
    points = list(itertools.islice(every, MOST_POINTS + 1))
    if len(points) > MOST_POINTS:
        raise ValueError(f"a sweep has at most {MOST_POINTS} points")
    plots = [_plot_of(table, points) for table in _tables(file, "plot") or [{"x": "snr"}]]
    if len({plot.name for plot in plots}) < len(plots):
        raise ValueError("two plots have the same name")
    if data is None and "data" not in file:
        raise ValueError("it names no data; give --data")
    if data is None:
        data = file["data"] if file["data"] == "synthetic" else str(path.parent / file["data"])
    reading = _table(file, "reading")
    _allow_only(reading, ("columns", "time_unit", "sensor", "fit_sensor"), "reading")
    return Plan(data, reading, points, plots)


def _points_of(file: Table, experiment: Table, folder: Path) -> Iterator[Point]:
    own = {name: value for name, value in experiment.items() if name not in ("label", "test")}
    test = _table(file, "test") | _table(experiment, "test")
    _allow_only(test, TEST_KEYS, "test")
    for train in _combinations({"seed": 0} | _table(file, "train") | own):
        if isinstance(train.get("network"), str):
            train["network"] = str(folder / train["network"])
        to_json(train)  # refuses NaN, dates and a network file that cannot be read
        label = str(experiment.get("label", train.get("scheme", "jscc")))
        for condition in _combinations(test):
            to_json(condition)
            yield Point(label, train, condition)


def _combinations(table: Table) -> Iterator[Table]:
    """Yield each way to take one value from every list."""
    axes = {
        name: value if _depth(value) > LIST_DEPTH.get(name, 0) else [value]
        for name, value in table.items()
    }
    for name, values in axes.items():
        if not values:
            raise ValueError(f"the list for {name} is empty")
    if math.prod(map(len, axes.values())) > MOST_POINTS:
        raise ValueError(f"a sweep has at most {MOST_POINTS} points")
    return (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))


def _depth(value: object) -> int:
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


def _plot_of(table: Table, points: list[Point]) -> Plot:
    _allow_only(table, ("x", "name", "title", "only"), "a plot")
    x = str(table.get("x", "snr"))
    plot = Plot(x, str(table.get("name", x)), str(table.get("title", "")), _table(table, "only"))
    settings = {name for point in points for name in point.settings}
    if x not in (*MEASURED_AXES, *settings):
        raise ValueError(f"a plot's x is {', '.join(MEASURED_AXES)} or an option in use, not '{x}'")
    if x == "iterations" and "test_curve" not in settings:
        raise ValueError("a plot against iterations needs curve in the table test")
    if not re.fullmatch(r"[\w.-]+", plot.name):
        raise ValueError(f"a plot's name has only letters, digits and _.-, unlike '{plot.name}'")
    _allow_only(plot.only, ("label", *sorted(settings)), "only")
    return plot


def _table(parent: Table, name: str) -> Table:
    if not isinstance(table := parent.get(name, {}), dict):
        raise ValueError(f"{name} must be a table")
    return table


def _tables(parent: Table, name: str) -> list[Table]:
    tables = parent.get(name, [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ValueError(f"write each {name} as [[{name}]]")
    return tables


def _allow_only(table: Mapping[str, Any], keys: tuple[str, ...], where: str) -> None:
    for key in table:
        if key not in keys:
            raise ValueError(f"{where} takes {', '.join(keys)}, not '{key}'")


def as_text(value: object) -> str:
    """Word a setting for a label or a table's cell."""
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)

# SPDX-License-Identifier: GPL-3.0-or-later
"""Turning a sweep's points into a plot's curves, averaged over seeds."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from .._native import _confidence_interval
from .plan import Plot, Point, Table, as_text

Measured = tuple[Point, Table]

COSTS: dict[str, Callable[[dict[str, float]], float]] = {
    "pulses": lambda result: result["pulses_per_example"],
    "operations": lambda result: result["encoder_operations"] + result["decoder_operations"],
    "energy": lambda result: (result["transmitter_pj"] + result["receiver_pj"]) * 1e-6,
}


@dataclass(frozen=True, order=True)
class Mean:
    x: float
    accuracy: float
    low: float
    high: float


def curves_of(plot: Plot, measured: list[Measured]) -> dict[str, list[Mean]]:
    """Return each curve's points, by its name."""
    chosen = [each for each in measured if "error" not in each[1] and _is_chosen(plot, each[0])]
    values: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for point, _ in chosen:
        for name, value in point.settings.items():
            values[point.label][name].add(as_text(value))

    samples: dict[str, dict[object, list[tuple[float, float, int]]]] = defaultdict(dict)
    for point, result in chosen:
        varied = [name for name, seen in values[point.label].items() if len(seen) > 1]
        for place, x, accuracy in _samples_of(plot, point, result):
            seeds = samples[_curve_name(plot, point, varied)].setdefault(place, [])
            seeds.append((x, accuracy, result["examples"]))
    return {name: sorted(map(_mean, places.values())) for name, places in samples.items()}


def _is_chosen(plot: Plot, point: Point) -> bool:
    settings = point.settings | {"label": point.label}
    return all(
        settings.get(name) in (wanted if isinstance(wanted, list) else []) + [wanted]
        for name, wanted in plot.only.items()
    )


def _curve_name(plot: Plot, point: Point, varied: list[str]) -> str:
    """The point's name, then whatever else tells this curve apart."""
    settings = {name: as_text(value) for name, value in point.settings.items()}
    along = "test_snr" if plot.x == "snr" and "snr" in point.test else plot.x
    others = [
        f"{name} = {settings.get(name, 'default')}"
        for name in varied
        if name not in ("seed", along) and f"{{{name}}}" not in point.label and plot.x not in COSTS
    ]
    return ", ".join([point.name, *others])


def _samples_of(plot: Plot, point: Point, result: Table) -> list[tuple[object, float, float]]:
    """Return (place, x, accuracy). The seeds of one place are averaged."""
    if plot.x == "iterations":
        return [(x, x, accuracy) for x, accuracy in result["curve"]]
    if plot.x == "steps":
        return [(x, x, accuracy) for x, accuracy in enumerate(result["accuracy_by_step"], 1)]
    if plot.x in COSTS:
        return [(as_text(point.settings | {"seed": 0}), COSTS[plot.x](result), result["accuracy"])]
    x = result["snr_db"] if plot.x == "snr" else point.settings.get(plot.x)
    return [(x, x, result["accuracy"])] if isinstance(x, int | float) else []


def _mean(seeds: list[tuple[float, float, int]]) -> Mean:
    """The band is Wilson's 95% interval for the test set, widened by the spread over seeds."""
    xs, accuracies, examples = zip(*seeds, strict=True)
    mean = statistics.fmean(accuracies)
    low, high = _confidence_interval(mean, min(examples))
    spread = 1.96 * statistics.stdev(accuracies) / math.sqrt(len(seeds)) if len(seeds) > 1 else 0
    return Mean(
        statistics.fmean(xs),
        mean,
        max(0, mean - math.hypot(mean - low, spread)),
        min(1, mean + math.hypot(high - mean, spread)),
    )

# SPDX-License-Identifier: GPL-3.0-or-later
"""SpikeMin, SpikeMax, sort and median. Each works along the last axis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._native import circuits
from ._arrays import Array, narrowed, numbers
from .cost import Cost, result, simulator_if


@dataclass(frozen=True)
class Pick(Cost):
    """One value of a vector and its index, or arrays of them for several vectors."""

    value: Any
    index: Any


@dataclass(frozen=True)
class Sorted(Cost):
    """The values in descending order, and the index that each had."""

    values: Array
    order: Array


def _run(
    goal: str,
    values: ArrayLike,
    simulate: bool,
    levels: int | None = None,
    low: float = 0,
    resolution: float | None = None,
    digits: int = 0,
    neurons: int = 0,
) -> Any:
    given = np.asarray(values)
    array = numbers(given, "values")
    if levels is None:
        array = narrowed(array)
    elif levels < 1:
        raise ValueError(f"levels must be at least 1, not {levels}")
    elif (
        resolution is None and array.dtype.kind == "f" and np.any(abs(np.modf(array - low)[0]) > 0)
    ):
        raise ValueError("values lie between the levels: give a resolution, or leave out levels")
    simulator, step = simulator_if(simulate), 1 if resolution is None else resolution
    report, indices, picked = circuits.order(
        goal, array, levels or 0, low, step, digits, neurons, simulator
    )
    if array is not given:
        picked = picked.astype(given.dtype, copy=False)
    if goal == "sort":
        return result(Sorted, report, simulator, values=picked, order=indices)
    return result(Pick, report, simulator, value=picked[()], index=indices[()])


def sort(
    values: ArrayLike,
    levels: int | None = None,
    *,
    low: float = 0,
    resolution: float | None = None,
    digits: int = 0,
    simulate: bool = False,
) -> Sorted:
    """Sort by letting greater values fire sooner: descending, and stable.

    Without ``levels`` the time code is exact for any integers or floats. With it, a value's level
    is ``round((value - low) / resolution)``, must be below ``levels``, and fires at tick
    ``levels - level``. ``digits`` splits a level into that many races; by default there is one up
    to 65,536 levels, and beyond that one for each byte.
    """
    found: Sorted = _run("sort", values, simulate, levels, low, resolution, digits)
    return found


def spike_max(
    values: ArrayLike,
    levels: int | None = None,
    *,
    low: float = 0,
    resolution: float | None = None,
    digits: int = 0,
    neurons: int = 0,
    simulate: bool = False,
) -> Pick:
    """Find the greatest value by the first spike. Ties go to the lowest index.

    The time code is as for ``sort``; ``digits=2`` is the two-digit SpikeMax. With fewer ``neurons``
    than values the race has rounds, each winner carried into the next; 0 means one for each value.
    """
    found: Pick = _run("max", values, simulate, levels, low, resolution, digits, neurons)
    return found


def spike_min(
    values: ArrayLike,
    levels: int | None = None,
    *,
    low: float = 0,
    resolution: float | None = None,
    digits: int = 0,
    neurons: int = 0,
    simulate: bool = False,
) -> Pick:
    """As ``spike_max``, for the least value: level 0 fires at tick 1."""
    found: Pick = _run("min", values, simulate, levels, low, resolution, digits, neurons)
    return found


def median(values: ArrayLike, *, simulate: bool = False) -> Pick:
    """Find the median of an odd number of values with SpikeOpt: the middle of ``sort``'s order."""
    found: Pick = _run("median", values, simulate)
    return found

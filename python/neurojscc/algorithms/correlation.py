# SPDX-License-Identifier: GPL-3.0-or-later
"""Cross-correlation by coincidence detectors, and particle image velocimetry."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._native import circuits
from ._arrays import Array, narrowed, numbers
from .cost import Cost, result, simulator_if


@dataclass(frozen=True)
class Correlation(Cost):
    """The correlation at each shift, with 0 in the middle, and the shift of its peak.

    A shift is a number for vectors, and (down, right) for images. ``fine_shift`` adds a fraction,
    and is NaN if the peak is not positive.
    """

    values: Array
    shift: Any
    fine_shift: Any


@dataclass(frozen=True)
class Flow(Cost):
    """The displacement of each window in pixels, [row, column]: NaN where nothing correlates."""

    dx: Array  # to the right
    dy: Array  # down
    top: Array  # the first row of each row of windows
    left: Array  # the first column of each column of windows


def _pair(first: ArrayLike, second: ArrayLike, *axes: int) -> tuple[Array, Array]:
    f = narrowed(numbers(first, "the first input", *axes))
    g = narrowed(numbers(second, "the second input", *axes))
    if f.shape != g.shape:
        raise ValueError(f"the inputs must have one shape, not {f.shape} and {g.shape}")
    if f.dtype == g.dtype:
        return f, g
    common = np.result_type(f.dtype, g.dtype)
    return f.astype(common, copy=False), g.astype(common, copy=False)


def correlate(
    f: ArrayLike,
    g: ArrayLike,
    max_shift: int | tuple[int, int] | None = None,
    *,
    subtract_mean: bool = False,
    simulate: bool = False,
) -> Correlation:
    """Correlate two vectors or two images: ``c[n] = sum(f[m] * g[m + n])``, with zeros outside.

    So the shift is how far ``g`` has moved from ``f``. It goes up to ``max_shift`` each way, by
    default as far as the two overlap. Ties go to the lowest shift.
    """
    first, second = _pair(f, g, 1, 2)
    axes = first.ndim
    if max_shift is None:
        reach = [side - 1 for side in first.shape]
    elif isinstance(max_shift, int):
        reach = [max_shift] * axes
    else:
        reach = np.broadcast_to(max_shift, axes).tolist()
    simulator = simulator_if(simulate)
    size = (1, *first.shape) if axes == 1 else first.shape
    report, whole, fine, values = circuits.correlate(
        first, second, size, [0, *reach][-2:], subtract_mean, simulator
    )
    if axes == 1:
        shift, fine_shift = whole[1], fine[1]
    else:
        shift, fine_shift, values = whole, fine, values.reshape(2 * reach[0] + 1, -1)
    return result(Correlation, report, simulator, values=values, shift=shift, fine_shift=fine_shift)


def piv(
    first: ArrayLike,
    second: ArrayLike,
    window: int = 32,
    overlap: int | None = None,
    max_shift: int | None = None,
    *,
    subtract_mean: bool = True,
    simulate: bool = False,
) -> Flow:
    """Find how far each window of a frame has moved in the next, to a fraction of a pixel.

    By default windows overlap by half, and move by at most a quarter of their side.
    """
    a, b = _pair(first, second, 2)
    overlap = window // 2 if overlap is None else overlap
    max_shift = window // 4 if max_shift is None else max_shift
    simulator = simulator_if(simulate)
    report, peaks, height = circuits.piv(
        a, b, (a.shape[0], a.shape[1]), window, overlap, max_shift, subtract_mean, simulator
    )
    peaks = peaks.reshape(height, -1, 2)
    top, left = (np.arange(count) * (window - overlap) for count in peaks.shape[:2])
    return result(Flow, report, simulator, dx=peaks[..., 1], dy=peaks[..., 0], top=top, left=left)

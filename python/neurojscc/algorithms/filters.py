# SPDX-License-Identifier: GPL-3.0-or-later
"""Median filters: one SpikeOpt circuit for each output. ``median`` gives the raster of one."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._native import circuits
from ._arrays import Array, narrowed, numbers
from .cost import Cost, result


def _window(image: Array, size: int | tuple[int, int]) -> tuple[int, int]:
    sides = [size] if isinstance(size, int) else np.atleast_1d(size).tolist()
    if len(sides) not in (1, image.ndim) or not all(isinstance(side, int) for side in sides):
        raise ValueError(f"size must be a whole number, or one for each axis, not {size}")
    return (sides[0] if image.ndim == 2 else 1), sides[-1]


def median_filter(image: ArrayLike, size: int | tuple[int, int] = 3) -> Array:
    """Return the median of the odd window around each pixel of an image, or sample of a vector.

    Borders repeat the nearest pixel, as with SciPy's ``mode="nearest"``.
    """
    given = np.asarray(image)
    array = numbers(given, "image", 1, 2)
    array = narrowed(array) if array.itemsize == 8 else array
    shape = (array.size // array.shape[-1], array.shape[-1])
    filtered = circuits.median_filter(array, shape, _window(array, size))
    return filtered.astype(given.dtype, copy=False)


def median_filter_cost(image: ArrayLike, size: int | tuple[int, int] = 3) -> Cost:
    """Return what ``median_filter`` costs, with one circuit serving the pixels in turn."""
    array = numbers(image, "image", 1, 2)
    rows, columns = _window(array, size)
    circuits.median_filter(np.zeros(1), (1, 1), (rows, columns))  # refuses a bad window
    return result(Cost, circuits.median_cost(rows * columns, array.size))


class RunningMedian:
    """The median of the latest ``window`` samples of a stream, which may come in any pieces.

    Before the stream began, its first sample is taken to have repeated.
    ``cost`` is that of the latest call.
    """

    def __init__(self, window: int, dtype: DTypeLike = np.float64) -> None:
        self.dtype = np.dtype(dtype).newbyteorder("=")
        self.cost = Cost(neurons=0, ticks=0, spikes=0)
        self._filter = circuits.RunningMedian(window, self.dtype)

    def __call__(self, samples: ArrayLike) -> Array:
        array = numbers(samples, "samples", 1)
        if array.dtype != self.dtype and not np.can_cast(narrowed(array).dtype, self.dtype):
            raise ValueError(f"samples of type {array.dtype} do not fit a filter for {self.dtype}")
        report, filtered = self._filter.run(array.astype(self.dtype, copy=False))
        self.cost = result(Cost, report)
        return filtered

    def reset(self) -> None:
        """Begin a new stream."""
        self._filter.reset()

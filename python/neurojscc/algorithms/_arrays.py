# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns what users pass into arrays that the circuits take."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._native import circuits, item_type

Array = NDArray[Any]
_TYPES = [np.dtype(name) for name in item_type.__members__]
_KNOWN = frozenset(_TYPES)
_STAND_INS = {"?": "B", "e": "f"}  # bytes for booleans, and floats for half floats


def numbers(values: ArrayLike, name: str, *axes: int) -> Array:
    """Return a dense array of a type that the circuits know, with one of these numbers of axes."""
    array = np.asarray(values)
    is_known = array.dtype in _KNOWN
    if not is_known and (array.dtype.kind not in "buif" or array.itemsize > 8):
        raise ValueError(f"{name} must hold real numbers of at most 64 bits, not {array.dtype}")
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    if array.ndim not in axes if axes else array.ndim == 0:
        wanted = " or ".join(map(str, axes)) or "at least 1"
        raise ValueError(f"{name} has shape {array.shape}, but must have {wanted} axes")
    if is_known and array.flags.carray:
        return array
    array = np.ascontiguousarray(array, _STAND_INS.get(array.dtype.char, array.dtype.char))
    return array if array.flags.aligned else array.copy()


def rows(values: ArrayLike, name: str, length: int, *axes: int) -> Array:
    """As ``numbers``, with a last axis of this length."""
    array = numbers(values, name, *axes)
    if array.shape[-1] != length:
        raise ValueError(f"{name} has rows of length {array.shape[-1]}, but needs length {length}")
    return array


def narrowed(array: Array) -> Array:
    """Return wide integers, such as lists become, in the smallest type that holds them."""
    if array.itemsize < 4 or array.dtype.kind == "f":
        return array
    return array.astype(_TYPES[circuits.narrowest_type(array)], copy=False)

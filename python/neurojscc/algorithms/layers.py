# SPDX-License-Identifier: GPL-3.0-or-later
"""Single layers with a row of weights for each neuron. Inputs lie along the last axis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._native import circuits
from ._arrays import Array, numbers, rows
from .cost import Cost, result, simulator_if


@dataclass(frozen=True)
class Latencies(Cost):
    """The tick at which each neuron fired, or -1 if it never did."""

    latencies: Array


@dataclass(frozen=True)
class Similarity(Cost):
    """The template that fired first, and the squared distance to each."""

    nearest: Any
    distances: Array


def lif_module(
    inputs: ArrayLike,
    weights: ArrayLike,
    bias: ArrayLike = 0,
    *,
    threshold: float = 1,
    leak: float = 0,
    max_ticks: int = 256,
    simulate: bool = False,
) -> Latencies:
    """Code an input as the spike times of leaky integrate-and-fire neurons.

    Each tick, neuron p loses the fraction ``leak`` of its potential and gains
    ``weights[p] @ input + bias[p]``. It fires on reaching ``threshold``.
    """
    bank = numbers(weights, "weights", 2)
    array = rows(inputs, "inputs", bank.shape[1])
    offsets = numbers(np.atleast_1d(bias), "bias", 1).tolist()
    latencies, simulator = (
        np.empty((*array.shape[:-1], len(bank)), np.int32),
        simulator_if(simulate),
    )
    report = circuits.lif(
        array, bank, bank.shape[1], offsets, threshold, leak, max_ticks, latencies, simulator
    )
    return result(Latencies, report, simulator, latencies=latencies)


def similarity(
    queries: ArrayLike, templates: ArrayLike, *, resolution: float = 1, simulate: bool = False
) -> Similarity:
    """Race a neuron for each template: the nearer it is to the query, the sooner it fires.

    The tick is ``max(1, ceil(squared distance / resolution))``. Within a tick the nearer neuron is
    first, so the resolution sets only the cost. Ties go to the lowest index.
    """
    bank = numbers(templates, "templates", 2)
    array = rows(queries, "queries", bank.shape[1])
    nearest, simulator = np.empty(array.shape[:-1], np.int32), simulator_if(simulate)
    distances = np.empty((*nearest.shape, len(bank)))
    report = circuits.similarity(
        array, bank, bank.shape[1], resolution, nearest, distances, simulator
    )
    return result(Similarity, report, simulator, nearest=nearest[()], distances=distances)

# SPDX-License-Identifier: GPL-3.0-or-later
"""What a circuit spent, and when its neurons fired."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from .._native import circuits
from ._arrays import Array


@dataclass(frozen=True)
class Raster:
    """Every spike of a simulation, in order. Ticks count from 1."""

    tick: Array
    layer: Array  # an index into ``layers``
    neuron: Array  # within its layer
    layers: dict[str, int]  # the name and size of each
    ticks: int

    @property
    def row(self) -> Array:
        """The neuron of each spike, counted through all layers."""
        rows: Array = np.cumsum([0, *self.layers.values()])[self.layer] + self.neuron
        return rows

    def matrix(self) -> Array:
        """Return the spikes as booleans, [tick - 1, row]."""
        fired = np.zeros((self.ticks, sum(self.layers.values())), bool)
        fired[self.tick - 1, self.row] = True
        return fired

    def plot(self, axes: Any = None) -> Any:
        """Draw the raster on Matplotlib axes, or on new ones, and return them."""
        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.subplots()[1]
        height = sum(self.layers.values())
        for index, name in enumerate(self.layers):
            mine = self.layer == index
            size = np.clip(70 / height, 3, 10) ** 2
            axes.scatter(self.tick[mine], self.row[mine], size, marker="|", lw=2, label=name)
        axes.set(xlabel="tick", ylabel="neuron")
        axes.set(
            xlim=(0, 1.02 * self.ticks + 0.5), ylim=(-0.5 - height / 30, height * 31 / 30 - 0.5)
        )
        axes.locator_params(integer=True)
        if len(self.layers) > 1:
            axes.legend(fontsize="small")
        return axes


@dataclass(frozen=True, kw_only=True)
class Cost:
    """The size of a circuit, and its ticks and spikes over all the inputs of one call."""

    neurons: int
    ticks: int
    spikes: int
    raster: Raster | None = field(default=None, repr=False)  # only if simulated


_Result = TypeVar("_Result", bound=Cost)


def simulator_if(simulate: bool) -> circuits.Simulator | None:
    return circuits.Simulator() if simulate else None


def result(
    kind: type[_Result],
    report: tuple[int, int, int],
    simulator: circuits.Simulator | None = None,
    **fields: Any,
) -> _Result:
    """Return a ``kind`` of Cost, with these further fields."""
    fields["neurons"], fields["ticks"], fields["spikes"] = report
    if simulator is not None:
        spikes, layers = simulator.raster()
        fields["raster"] = Raster(spikes[0::3], spikes[1::3], spikes[2::3], layers, fields["ticks"])
    # A frozen class's own constructor takes longer than a short sort.
    made = object.__new__(kind)
    object.__setattr__(made, "__dict__", fields)
    return made

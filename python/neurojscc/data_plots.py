# SPDX-License-Identifier: GPL-3.0-or-later
"""Pictures of recordings and data sets."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from matplotlib import colors
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .data import Dataset
from .figures import keep_as_text, save_figure, short_name
from .text import printable

Picture = dict[str, Any]

POLARITIES = {"OFF": "#2166ac", "ON": "#d6604d"}
MOST_CLASSES = 30


def _draw_counts(axes: Axes, counts: npt.NDArray[Any], pool: int = 1) -> None:
    """Draw [channels, rows, columns] as ink on white, one colour for each polarity."""
    inks = [colors.to_rgb(colour) for colour in POLARITIES.values()]
    if len(counts) != len(inks):
        counts, inks = counts.sum(0, keepdims=True), [(0.1, 0.1, 0.1)]
    full = np.percentile(counts[counts > 0], 98) if counts.any() else 1
    cover = np.minimum(counts / full, 1)[..., None]
    image = np.prod(1 - cover * (1 - np.array(inks))[:, None, None], axis=0)
    height, width = counts.shape[1:]
    extent = (-0.5, width * pool - 0.5, height * pool - 0.5, -0.5)
    axes.imshow(image, extent=extent, aspect="equal" if height > 1 else "auto")
    axes.set(xlabel="x", ylabel="y")


def _draw_overview(axes: Axes, picture: Picture) -> None:
    if "signal" in picture:
        axes.plot(picture["signal"][:, :8], linewidth=0.6)
        axes.set(xlabel="sample")
    elif "by_place" in picture:
        if picture["by_place"].size:
            _draw_counts(axes, picture["by_place"], picture["pool"])
    elif min((spikes := picture["spikes"]).shape[2:]) > 1:
        _draw_counts(axes, spikes.sum(0))
    else:
        axes.imshow(spikes.reshape(len(spikes), -1).T, cmap="Greys", aspect="auto")
        axes.set(xlabel="step", ylabel="input")


def _draw_rate(axes: Axes, by_time: npt.NDArray[Any], seconds: float) -> None:
    edges = np.linspace(0, max(seconds, 1e-6), by_time.shape[1] + 1)
    for counts, (name, colour) in zip(by_time, POLARITIES.items(), strict=True):
        axes.stairs(counts / edges[1], edges, color=colour, label=name, baseline=None)
    axes.set(xlabel="seconds from the first event", ylabel="events a second", ylim=(0, None))
    axes.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))


def _recording_figure(data: Dataset, report: dict[str, Any]) -> Figure:
    picture = data.native.picture("train", 0)
    figure = Figure((11, 4.2), layout="constrained")
    keep_as_text(figure.suptitle(printable(Path(data.native.name).name)))
    panels = figure.subplots(1, 1 + ("by_time" in picture), squeeze=False)[0]
    _draw_overview(panels[0], picture)
    if "by_time" in picture:
        _draw_rate(panels[1], picture["by_time"], report["duration_s"])
    return figure


def _set_figure(data: Dataset, classes: list[str]) -> Figure:
    shown, labels = classes[:MOST_CLASSES], data.labels()
    columns = min(len(shown), 5)
    rows = math.ceil(len(shown) / columns)
    figure = Figure((max(2.6 * columns, 5), 2.9 * rows + 0.4), layout="constrained")
    title = f"{short_name(Path(data.native.name).name)}: the first recording of each class"
    keep_as_text(figure.suptitle(title))
    for place, name in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, place)
        _draw_overview(axes, data.native.picture("train", labels.index(name)))
        title = f"{short_name(name) or 'unlabelled'}\n(1 of {labels.count(name):,})"
        keep_as_text(axes.set_title(title, fontsize=10))
    return figure


def save(data: Dataset, classes: list[str] | None, report: dict[str, Any], path: str) -> None:
    """Draw one recording of each of the classes, or with None the set's only recording."""
    figure = _recording_figure(data, report) if classes is None else _set_figure(data, classes)
    save_figure(figure, path)

# SPDX-License-Identifier: GPL-3.0-or-later
"""Drawing a sweep's curves."""

import itertools
import re
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from ..figures import keep_as_text, save_figure
from .curves import COSTS, Mean
from .plan import Plot

AXES = {
    "iterations": "Training iterations (examples shown)",
    "steps": "Time steps since the example began",
    "snr": "SNR (dB)",
    "pulses": "Pulses an example",
    "operations": "Operations an example, at both ends",
    "energy": "Energy an example, at both ends (µJ)",
}
# Okabe and Ito's colours, which stay distinct to colour-blind readers; markers do so in print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333")
MARKERS = "osD^vP"
MOST_MARKERS = 16
# Journals want fonts embedded as TrueType.
STYLE = {"pdf.fonttype": 42, "font.size": 9}


def save_plot(plot: Plot, curves: dict[str, list[Mean]], paths: list[Path]) -> None:
    with matplotlib.rc_context(STYLE):
        figure = _draw(plot, curves)
        for path in paths:
            save_figure(figure, path, dpi=150)


def _draw(plot: Plot, curves: dict[str, list[Mean]]) -> Figure:
    figure = Figure(figsize=(6, 3.9), layout="constrained")
    axes = figure.subplots()
    lines = []
    looks = zip(itertools.cycle(COLOURS), itertools.cycle(MARKERS))
    for means, (colour, marker) in zip(curves.values(), looks, strict=False):
        x = [mean.x for mean in means]
        y, low, high = (
            [100 * getattr(mean, part) for mean in means] for part in ("accuracy", "low", "high")
        )
        every = max(1, len(x) // MOST_MARKERS * 2)
        lines += axes.plot(x, y, color=colour, marker=marker, markevery=every, markersize=4, lw=1.4)
        if plot.x in COSTS or len(x) == 1:
            axes.vlines(x, low, high, color=colour, lw=1)
        else:
            axes.fill_between(x, low, high, color=colour, alpha=0.1, lw=0)
    if plot.x in COSTS:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")
        axes.xaxis.set_minor_formatter("")
    axes.set(xlabel=AXES.get(plot.x, plot.x), ylabel="Test accuracy (%)", title=plot.title)
    axes.grid(alpha=0.25, lw=0.5)
    axes.spines[["top", "right"]].set_visible(False)
    # A legend would leave out a name that starts with an underscore.
    names = [
        re.sub("^_", " _", re.sub(r"(?<!\w)-(?=\d)", "\N{MINUS SIGN}", name)) for name in curves
    ]
    legend = axes.legend(
        lines, names, frameon=False, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.16)
    )
    keep_as_text(axes.title, axes.xaxis.label, *legend.get_texts())
    return figure

# SPDX-License-Identifier: GPL-3.0-or-later
"""Pictures of a link at work."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .evaluation import Report
from .figures import keep_as_text, save_figure, short_name
from .model import FilePath, Model, Spikes

SENT, RECEIVED, FAULT, MUTED = "#1f6fb2", "#1a1a1a", "#d9480f", "#b4b8bd"


def _tidy(axes: Any, title: str) -> None:
    axes.set_title(title, loc="left", fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)


def plot_report(report: Report, path: FilePath) -> None:
    """Draw an evaluation's confusion matrix and its accuracy against time."""
    if not report["accuracy_by_step"]:
        raise ValueError("there is nothing to plot: no labelled example was decided")
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    matrix, curve = figure.subplots(1, 2)

    counts, names = np.array(report["confusion"]), list(map(short_name, report["classes"]))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    matrix.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1)
    if len(names) <= 20:
        slanted = {"rotation": 60, "ha": "right", "rotation_mode": "anchor"}
        matrix.set_xticks(range(len(names)), names, **(slanted if max(map(len, names)) > 3 else {}))
        matrix.set_yticks(range(len(names)), names)
        keep_as_text(*matrix.get_xticklabels(), *matrix.get_yticklabels())
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.4 else RECEIVED
            matrix.text(
                column, row, counts[row, column], ha="center", va="center", color=colour, size=8
            )
    matrix.set(xlabel="decided", ylabel="true")
    _tidy(matrix, f"{report['accuracy']:.1%} right at {report['snr_db']:g} dB")

    accuracies = 100 * np.array(report["accuracy_by_step"])
    curve.plot(np.arange(1, len(accuracies) + 1), accuracies, color=SENT)
    curve.set(xlabel="steps seen", ylabel="accuracy (%)", ylim=(0, 101), xlim=(0, None))
    curve.grid(alpha=0.3)
    _tidy(curve, f"{report['pulses_per_example']:.0f} pulses an example")
    save_figure(figure, path)


@dataclass(frozen=True)
class Passage:
    """One example at each stage of the link."""

    label: str
    sensed: Spikes
    sent: Spikes
    clean: NDArray[np.complex64]
    noisy: NDArray[np.complex64]
    detected: Spikes
    outputs: Spikes


def _draw_events(axes: Any, sensed: NDArray[Any]) -> None:
    change = sensed[:, 1].sum(axis=0, dtype=int) - sensed[:, 0].sum(axis=0, dtype=int)
    axes.imshow(change, cmap="RdBu_r", vmin=-3, vmax=3)
    axes.set(xticks=[], yticks=[])


def _draw_spikes(axes: Any, spikes: NDArray[Any], step_ms: float, **style: Any) -> None:
    steps, lanes = np.nonzero(spikes)
    axes.scatter((steps + 0.5) * step_ms, lanes, s=4, marker="s", linewidths=0, **style)


def _draw_waveform(axes: Any, passage: Passage, slots: int = 40) -> int:
    step = int(passage.sent[:, :slots].sum(axis=1).argmax())
    sps = len(passage.clean) // passage.sent.size
    window = slice(step * passage.sent.shape[1] * sps, (step * passage.sent.shape[1] + slots) * sps)
    time = (np.arange(slots * sps) + 0.5) / sps
    axes.plot(time, passage.noisy[window].real, color=MUTED, linewidth=0.8, label="received")
    axes.plot(time, passage.clean[window].real, color=SENT, linewidth=1.2, label="sent")
    axes.set(xlabel="slot", ylabel="amplitude", xlim=(0, slots))
    axes.legend(ncols=2, frameon=False, fontsize=8, loc="lower right", bbox_to_anchor=(1, 0.97))
    return step


def _draw_evidence(axes: Any, passage: Passage, classes: list[str], step_ms: float) -> None:
    counts = np.cumsum(np.vstack([np.zeros_like(passage.outputs[:1]), passage.outputs]), axis=0)
    time = np.arange(len(counts)) * step_ms
    leaders = np.argsort(counts[-1])[-2:]
    for k, name in enumerate(classes):
        colour = SENT if name == passage.label else MUTED
        axes.step(time, counts[:, k], color=colour, linewidth=2 if name == passage.label else 1)
        if k in leaders:
            words = f" “{short_name(name)}”"
            keep_as_text(axes.text(time[-1], counts[-1, k], words, color=colour, va="center"))
    axes.set(xlabel="time (ms)", ylabel="output spikes", xlim=(0, time[-1]))


def plot_passage(model: Model, passage: Passage, report: Report, path: FilePath) -> None:
    """Draw one example's way from the sensor to the decision."""
    figure = Figure(figsize=(12, 6.6), layout="constrained")
    panels = figure.subplot_mosaic("abcSSS;WWWWWW;DDDEEE", height_ratios=[1, 0.75, 1])
    step_ms = 1e3 * model.native.step_seconds()
    duration = model.steps * step_ms

    frames = passage.sensed.reshape(model.steps, *model.shape)
    for third, name in enumerate("abc"):
        first = model.steps * (2 * third + 1) // 6
        _draw_events(panels[name], frames[first - 4 : first + 4])
        panels[name].set_xlabel(f"{first * step_ms:.0f} ms")
    title = f"1  Events of a “{short_name(passage.label)}”"
    keep_as_text(panels["a"].set_title(title, loc="left", fontsize=10))

    _draw_spikes(panels["S"], passage.sent, step_ms, color=SENT)
    _tidy(panels["S"], f"2  The encoder sends {passage.sent.sum()} pulses")
    step = _draw_waveform(panels["W"], passage)
    _tidy(panels["W"], f"3  On air at {report['snr_db']:g} dB, {step * step_ms:.0f} ms in")
    _draw_spikes(panels["D"], passage.detected & passage.sent, step_ms, color=SENT, label="sent")
    false_alarms = (passage.detected > passage.sent) & np.isin(range(model.lanes), model.used_lanes)
    _draw_spikes(panels["D"], false_alarms, step_ms, color=FAULT, label="noise")
    panels["D"].legend(
        ncols=2,
        frameon=False,
        fontsize=8,
        markerscale=2,
        loc="lower right",
        bbox_to_anchor=(1, 0.97),
    )
    _tidy(panels["D"], "4  Detected in the lanes in use")
    for name in "SD":
        panels[name].set(
            xlabel="time (ms)", ylabel="lane", xlim=(0, duration), ylim=(-1, model.lanes)
        )
    _draw_evidence(panels["E"], passage, model.classes, step_ms)
    _tidy(panels["E"], "5  The decoder's evidence for each class")
    figure.suptitle(
        f"Spikes from sensor to decision: "
        f"{report['accuracy']:.1%} of {report['examples']} simulated digits right"
    )
    save_figure(figure, path)

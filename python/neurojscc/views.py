# SPDX-License-Identifier: GPL-3.0-or-later
"""Qt sinks for spikes and decisions, which GNU Radio's own sinks do not suit.

Each is a block whose ``widget`` goes into a window. The scheduler's thread only hands over data;
a timer draws it on Qt's thread.
"""

import html
import math
from collections import deque
from typing import Any

import numpy as np
import pmt
from gnuradio import gr
from numpy.typing import NDArray
from PyQt5 import QtCore, QtWidgets

import pyqtgraph  # isort: skip  # after PyQt5, so that it picks the same Qt as GNU Radio

from .model import FilePath, Model, as_model

SENT, FAULT, MUTED, INK = "#1f6fb2", "#d9480f", "#b4b8bd", "#1a1a1a"
REDRAW_MS = 100
_START = pmt.intern("example_start")


def _at_least_one(every: int) -> int:
    if every < 1:
        raise ValueError("every must be at least 1")
    return every


def _redraw_timer(widget: Any, redraw: Any) -> None:
    timer = QtCore.QTimer(widget)
    timer.timeout.connect(redraw)
    timer.start(REDRAW_MS)


class _ExampleView(gr.sync_block):  # type: ignore[misc]
    """Gathers whole examples, and draws those whose index is a multiple of ``every``.

    So views at different stages of a link show the same example. ``shown`` is the one on screen,
    as an array [steps, width].
    """

    def __init__(self, model: Model, item: Any, width: int, title: str, every: int) -> None:
        gr.sync_block.__init__(self, type(self).__name__, in_sig=[(item, (width,))], out_sig=None)
        self.model, self.shown = model, np.zeros((0, width), item)
        self._title, self._every = title, _at_least_one(every)
        self._steps: list[NDArray[Any]] = []
        self._start: dict[str, Any] = {"index": 0}
        self._ready: deque[tuple[NDArray[Any], dict[str, Any]]] = deque(maxlen=1)

        self.widget = pyqtgraph.PlotWidget(background="w", enableMenu=False)
        self.widget.setMinimumSize(240, 190)
        self.widget.setMouseEnabled(False, False)
        self.widget.hideButtons()
        for side in ("left", "bottom"):
            self.widget.getAxis(side).setTextPen(INK)
        self._caption("waiting")
        _redraw_timer(self.widget, self._redraw)

    def work(self, inputs: list[NDArray[Any]], _outputs: object) -> int:
        first, count = self.nitems_read(0), len(inputs[0])
        tags = self.get_tags_in_window(0, 0, count, _START)
        starts = {tag.offset - first: tag.value for tag in tags}
        for place, step in enumerate(np.array(inputs[0]).reshape(count, -1)):
            if place in starts:
                self._steps, self._start = [], {"index": 0} | pmt.to_python(starts[place])
            self._steps.append(step)
            if len(self._steps) == (self._start.get("steps") or self.model.steps):
                if self._start["index"] % self._every == 0:
                    self._ready.append((np.stack(self._steps), self._start))
                self._steps, self._start = [], {"index": self._start["index"] + 1}
        return count

    def _redraw(self) -> None:
        if self._ready:
            self.shown, start = self._ready.pop()
            self._caption(self._draw(self.shown, start.get("label")))

    def _draw(self, example: NDArray[Any], label: str | None) -> str:
        """Show an example, and return a few words for the title."""
        raise NotImplementedError

    def _caption(self, words: str) -> None:
        text = f"<b>{html.escape(self._title)}</b>&nbsp; {html.escape(words)}"
        self.widget.setTitle(text, color=INK, size="10pt")

    def _label_axes(self, left: str) -> None:
        self.widget.setLabel("left", left, color=INK)
        self.widget.setLabel("bottom", "step", color=INK)


class sensor_view(_ExampleView):
    """A model's input as a picture: red for more light, blue for less, over a few steps."""

    def __init__(
        self, model: Model | FilePath = "demo", title: str = "Sensor", every: int = 1
    ) -> None:
        model = as_model(model)
        super().__init__(model, np.uint8, model.inputs, title, every)
        self._image = pyqtgraph.ImageItem(axisOrder="row-major")
        self._image.setLookupTable(
            pyqtgraph.ColorMap([0, 0.5, 1], [SENT, "w", FAULT]).getLookupTable(nPts=255)
        )
        self.widget.addItem(self._image)
        self.widget.invertY()
        self.widget.setAspectLocked(model.shape[2] > 1)
        for side in ("left", "bottom"):
            self.widget.hideAxis(side)

    def _draw(self, example: NDArray[Any], label: str | None) -> str:
        # A moving scene would smear over the whole example, so take its busiest eighth.
        span = math.ceil(len(example) / 8)
        first = int(np.convolve(example.sum(axis=1), np.ones(span), "valid").argmax())
        counts = example[first : first + span].sum(axis=0, dtype=int).reshape(self.model.shape)
        picture = counts[1] - counts[0] if len(counts) == 2 else counts.sum(axis=0)
        if picture.size == 1:  # the inputs form no grid, so draw them against time
            picture = example.T
        reach = max(1, np.abs(picture).max() * 0.6)
        self._image.setImage(picture, levels=(-reach, reach))
        return f"sees “{label}”" if label else f"{example.sum()} spikes"


class raster_view(_ExampleView):
    """A dot for each spike on the lanes that a model uses."""

    def __init__(
        self, model: Model | FilePath = "demo", title: str = "Spikes", every: int = 1
    ) -> None:
        model = as_model(model)
        super().__init__(model, np.uint8, model.lanes, title, every)
        self._dots = pyqtgraph.ScatterPlotItem(size=3, symbol="s", pen=None, brush=SENT)
        self.widget.addItem(self._dots)
        self._label_axes("lane")

    def _draw(self, example: NDArray[Any], label: str | None) -> str:
        lanes = np.asarray(self.model.used_lanes)
        steps, rows = np.nonzero(example[:, lanes])
        self._dots.setData(steps, lanes[rows])
        self.widget.setRange(xRange=(0, len(example)), yRange=(0, lanes.max()), padding=0.02)
        return f"{len(steps)} spikes"


class evidence_view(_ExampleView):
    """Each class's evidence from ``rate_decision``, as it grows through an example."""

    def __init__(
        self, model: Model | FilePath = "demo", title: str = "Evidence", every: int = 1
    ) -> None:
        model = as_model(model)
        super().__init__(model, np.float32, len(model.classes), title, every)
        # All classes share one curve, as each further one costs pyqtgraph more than the last.
        self._all = self.widget.plot(pen=pyqtgraph.mkPen(MUTED, width=1))
        self._leader = self.widget.plot(pen=pyqtgraph.mkPen(SENT, width=3))
        self._label_axes("output spikes")

    def _draw(self, example: NDArray[Any], label: str | None) -> str:
        steps, leader = len(example), int(example[-1].argmax())
        places = np.tile(np.arange(steps), example.shape[1])
        self._all.setData(places, example.T.ravel() * steps, connect=places < steps - 1)
        self._leader.setData(example[:, leader] * steps)
        self.widget.setRange(xRange=(0, steps), yRange=(0, steps), padding=0.02)
        return f"most for “{self.model.classes[leader]}”" if example.any() else "none"


class status_view(gr.basic_block):  # type: ignore[misc]
    """The latest message on ``decisions``, with a link_monitor's and a receiver's figures.

    ``every`` is as for the other views. ``shown`` maps each heading to the text under it.
    """

    def __init__(
        self, monitor: Any = None, receiver: Any = None, condition: object = None, every: int = 1
    ) -> None:
        gr.basic_block.__init__(self, "status_view", in_sig=None, out_sig=None)
        self._monitor, self._receiver, self._condition = monitor, receiver, condition
        self._every = _at_least_one(every)
        self.decision: dict[str, Any] = {}
        self._found, self._idle_ms = 0, math.inf
        self.message_port_register_in(pmt.intern("decisions"))
        self.set_msg_handler(pmt.intern("decisions"), self._take)

        self.shown: dict[str, str] = {}
        self.widget = QtWidgets.QLabel()
        self.widget.setTextFormat(QtCore.Qt.TextFormat.RichText)
        self.widget.setStyleSheet(f"background: white; color: {INK}; padding: 6px")
        self.widget.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Fixed)
        self._redraw()
        _redraw_timer(self.widget, self._redraw)

    def set_condition(self, condition: object) -> None:
        """Start the score again if this value, such as the SNR, has changed."""
        if condition != self._condition and self._monitor:
            self._monitor.reset()
        self._condition = condition

    def _take(self, message: Any) -> None:
        decision = {
            key: pmt.to_python(pmt.dict_ref(message, pmt.intern(key), pmt.PMT_NIL))
            for key in ("index", "label", "confidence")
        }
        if decision["index"] % self._every == 0:
            self.decision = decision

    def _score(self) -> dict[str, str]:
        score = self._monitor.read()
        return {
            "Accuracy": f"{score['accuracy']:.1%}" if score["scored"] else "–",
            "Examples": str(score["scored"]),
        }

    def _reception(self) -> dict[str, str]:
        status = self._receiver.status()
        # Frames are short, so the light stays on for a while after each.
        is_active = status.locked or status.found != self._found
        self._found, self._idle_ms = status.found, 0 if is_active else self._idle_ms + REDRAW_MS
        return {
            "Lock": "locked" if self._idle_ms < 1000 else "searching",
            "SNR": f"{status.snr_db:.1f} dB" if status.found else "–",
            "Frames": str(status.found),
            "Lost": str(status.lost),
        } | ({"Of another model": str(status.foreign)} if status.foreign else {})

    def _redraw(self) -> None:
        decision = self.decision
        self.shown = {
            "Class": decision["label"] if decision else "–",
            "Confidence": f"{decision['confidence']:.0%}" if decision else "–",
            **(self._score() if self._monitor else {}),
            **(self._reception() if self._receiver else {}),
        }
        cells = "".join(
            f"<td align='center' width='{100 // len(self.shown)}%'>{heading}<br>"
            f"<span style='font-size: 18pt; color: {SENT}'>{html.escape(text)}</span></td>"
            for heading, text in self.shown.items()
        )
        self.widget.setText(f"<table width='100%'><tr>{cells}</tr></table>")

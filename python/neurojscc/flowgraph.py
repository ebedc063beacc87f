# SPDX-License-Identifier: GPL-3.0-or-later
"""The whole link as a GNU Radio flowgraph."""

import os
import statistics
from typing import Any

import pmt
from gnuradio import blocks, gr

from . import _native
from .evaluation import Channel, Report, channel_text, link_report
from .model import FilePath, Model, as_model
from .waveform import waveform_chain


class LinkFlowgraph:
    """Events, encoder, modulator, channel, detector, decoder, decision and monitor, connected.

    Each block is an attribute, so more can be attached to ``top`` before ``run``. The keywords go
    to ``event_source``.
    """

    def __init__(
        self,
        model: Model | FilePath,
        data: FilePath = "synthetic",
        snr: float | None = None,
        *,
        channel: Channel = "awgn",
        blind: bool = False,
        seed: int = 0,
        **source: Any,
    ) -> None:
        self.model, self.channel = as_model(model), channel
        self.snr = self.model.snr if snr is None else snr
        path = os.fspath(self.model)
        if self.model.scheme == "ideal":
            raise ValueError("the scheme ideal has no channel to run through; use eval")
        self.overhead_db = _native.FrameLayout(path).overhead_db if blind else 0.0
        self.sigma = self.model.sigma(self.snr - self.overhead_db)

        self.source = _native.event_source(path, os.fspath(data), seed=seed, **source)
        self.encoder = _native.snn_encoder(path, seed)
        self.radio = waveform_chain(path, channel_text(channel), self.sigma, seed, blind)
        self.decoder = _native.snn_decoder(path, seed)
        self.decision = _native.rate_decision(path)
        self.monitor = _native.link_monitor()

        self.top = gr.top_block("NeuroJSCC link")
        self.top.connect(self.source, self.encoder, *self.radio, self.decoder, self.decision)
        self.top.msg_connect(self.source, "truth", self.monitor, "truth")
        self.top.msg_connect(self.decision, "decisions", self.monitor, "decisions")

        # Examples with no label cannot be scored, so their decisions are the result.
        self._answers = blocks.message_debug()
        if not any(self.source.labels()) and not self.source.address():
            self.top.msg_connect(self.decision, "decisions", self._answers, "store")

    def run(self) -> Report:
        """Run until the data ends, and return the report of the ``run`` command."""
        try:
            self.top.run()
        finally:
            self.top.stop()
        if fault := self.source.error():
            raise ValueError(fault)
        self.monitor.finish()
        measured = self.monitor.read()
        slots = max(self.encoder.steps() * self.model.lanes, 1)
        measured |= {
            "examples": self.source.counters()["examples"],
            "skipped": self.source.counters()["skipped"],
            "draws": 1,
            "density": self.encoder.spikes() / slots,
            "sigma": self.sigma,
            "overhead_db": self.overhead_db,
        }
        stored = map(self._answers.get_message, range(self._answers.num_messages()))
        if answers := [pmt.to_python(message) for message in stored]:
            measured["decisions"] = [answer["label"] for answer in answers]
            measured["steps_to_decision"] = statistics.fmean(answer["step"] for answer in answers)
        return link_report(self.model, self.snr, self.channel, measured)

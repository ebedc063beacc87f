# SPDX-License-Identifier: GPL-3.0-or-later
"""Flowgraphs that between them hold every block, for test_stress.py to handle roughly."""

import functools
import os

import numpy as np
import pytest
from conftest import ROOT
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.waveform import waveform_chain

# Companion's model is a variable.
BLOCKS = {
    path.name.removeprefix("neurojscc_").removesuffix(".block.yml")
    for path in (ROOT / "grc").glob("*.block.yml")
} - {"model"}

SIGMA, EXAMPLES = 0.2, 4
BYTES = nj.item_type.uint8
WEIGHTS = np.random.default_rng(0).integers(0, 9, (5, 64))


class Rig:
    """A flowgraph, its setters, and what comes out of it.

    A setter is (block, method, values), with the value in force first. ``result`` returns
    all that has come out since ``forget`` was called.
    """

    def __init__(self, *chain):
        self.top, self.blocks, self.setters = gr.top_block(), [], []
        self.connect(*chain)

    def connect(self, *chain):
        self.top.connect(*chain)
        self.blocks += [block for block in chain if not isinstance(block, tuple)]

    def vary(self, block, **values):
        self.setters += [(block, f"set_{name}", each) for name, each in values.items()]
        return self

    def collect(self, block):
        sink = blocks.vector_sink_b(block.output_signature().sizeof_stream_item(0))
        self.top.connect(block, sink)
        self.result, self.forget = sink.data, sink.reset
        return self

    def score(self, source, decision, monitor):
        self.top.msg_connect(source, "truth", monitor, "truth")
        self.top.msg_connect(decision, "decisions", monitor, "decisions")
        self.blocks.append(monitor)
        self.monitor, self.forget = monitor, monitor.reset
        self.result = lambda: np.ravel(monitor.read()["confusion"]).tolist()
        return self


@functools.cache
def demo():
    return nj.Model.load()


def examples(endless):
    return nj.event_source(shuffle=True, repeat=endless, limit=20 if endless else EXAMPLES)


def link(middle, endless):
    decoder = nj.snn_decoder()
    return Rig(examples(endless), nj.snn_encoder(), *middle, decoder).collect(decoder)


def slots(endless):
    channel = nj.spike_channel(demo().lanes, SIGMA, taps=[1, 0.3])
    return link([channel], endless).vary(channel, sigma=[SIGMA, 0, 1e6])


def waveform(endless):
    _, channel, detector = chain = waveform_chain("demo", "fading", SIGMA, 1)
    rig = link(chain, endless).vary(channel, sigma=[SIGMA, 0, 1e6])
    return rig.vary(detector, threshold=[0.5, 0.01, 100], sigma=[SIGMA, 0, 1e6])


def blind(endless):
    modulator, channel, *_ = chain = waveform_chain("demo", "sdr", SIGMA, 1, blind=True)
    rig = link(chain, endless).vary(modulator, amplitude=[0, 1e3], first_sequence=[0, 2**64 - 1])
    return rig.vary(channel, carrier_offset=[0, -0.4, 0.4], clock_offset=[0, -900, 900])


def decisions(endless):
    source, encoder, decision = examples(endless), nj.snn_encoder(), nj.rate_decision()
    rig = Rig(source, encoder, nj.snn_decoder(), decision)
    rig.score(source, decision, nj.link_monitor(demo().lanes)).connect(encoder, rig.monitor)
    return rig.vary(decision, early=[0, 0.01, 1], unsure=[0, 1])


def radios(endless):
    source, sender, receiver = examples(endless), nj.transmitter(), nj.receiver()
    rig = Rig(source, sender, nj.ir_channel(0.05, profile="sdr"), receiver)
    rig.score(source, receiver, nj.link_monitor())
    rig.vary(sender, amplitude=[0.7, 0, 1e3], first_sequence=[0, 2**64 - 1])
    return rig.vary(receiver, early=[0, 0.01, 1], unsure=[0, 1])


def learning(endless):
    model = nj.Model.create(lanes=8, firing=0.2, network={"encoder": [{"taps": 2}]})
    source, encoder = examples(endless), nj.online_encoder(model, timeout=0.05 if endless else 60)
    decoder = nj.online_decoder(model, timeout=0.05 if endless else 60)
    rig = Rig(source, encoder, decoder).collect(decoder)
    rig.top.msg_connect(source, "truth", decoder, "truth")
    rig.top.msg_connect(decoder, "signal", encoder, "signal")
    return rig


@functools.cache
def qt_views():
    """The module of views, and the application that their widgets need."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    views = pytest.importorskip("gnuradio.neurojscc.views", reason="needs PyQt5 and pyqtgraph")
    return views, views.QtWidgets.QApplication([])


def views(endless):
    module, _ = qt_views()
    source, encoder, decision = examples(endless), nj.snn_encoder(), nj.rate_decision()
    rig = Rig(source, encoder, nj.snn_decoder(), decision)
    pictures = [module.sensor_view(), module.raster_view(), module.evidence_view()]
    for block, view in zip((source, encoder, decision), pictures, strict=True):
        rig.connect(block, view)
    status = module.status_view(rig.score(source, decision, nj.link_monitor()).monitor)
    rig.top.msg_connect(decision, "decisions", status, "decisions")
    rig.blocks.append(status)

    def shown():
        for view in (*pictures, status):
            view._redraw()
        sums = [float(view.shown.sum()) for view in pictures]
        return sums if all(sums) else []

    def forget():
        shown()
        for view in pictures:
            view.shown = view.shown[:0]

    rig.result, rig.forget = shown, forget
    return rig.vary(status, condition=[None, 1])


def delta_encoder(endless):
    block = nj.delta_encoder(0.1, samples_per_step=4)
    signal = blocks.vector_source_f(np.sin(np.arange(20_000) / 7).tolist(), endless)
    return Rig(signal, block).collect(block).vary(block, threshold=[0.1, 2e-30, 9e29])


def circuit(make, **values):
    def rig_of(endless):
        block, numbers = make(), np.random.default_rng(1).integers(0, 200, 64 * 1000).tolist()
        rig = Rig(blocks.vector_source_b(numbers, endless, 64), block).collect(block)
        if block.input_signature().min_streams() == 2:
            rig.connect(blocks.vector_source_b([0, 0, 9, 200] * 16, True, 64), (block, 1))
        return rig.vary(block, **values)

    return rig_of


RIGS = {
    **{rig.__name__: rig for rig in (slots, waveform, blind, decisions, radios, learning, views)},
    "delta_encoder": delta_encoder,
    "spike_min": circuit(lambda: nj.spike_min(64, BYTES)),
    "spike_max": circuit(lambda: nj.spike_max(64, BYTES)),
    "spike_sort": circuit(lambda: nj.spike_sort(64, BYTES)),
    "spike_median": circuit(lambda: nj.spike_median(64, BYTES, 5)),
    "spike_similarity": circuit(lambda: nj.spike_similarity(64, WEIGHTS, BYTES)),
    "spike_knn": circuit(
        lambda: nj.spike_knn(64, type=BYTES, templates=WEIGHTS, labels=range(5)), k=[3, 1, 5]
    ),
    "spike_art": circuit(
        lambda: nj.spike_art(64, type=BYTES, max_categories=50),
        vigilance=[1, 2**52],
        learn=[True, False],
    ),
    "spike_xcorr": circuit(lambda: nj.spike_xcorr(64, BYTES, 4)),
    "lif_module": circuit(lambda: nj.lif_module(64, WEIGHTS / 1e5, BYTES)),
}

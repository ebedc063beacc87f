# SPDX-License-Identifier: GPL-3.0-or-later
"""Every stream block, handled roughly."""

import itertools
import threading
import time
from dataclasses import dataclass, field

import numpy as np
import pytest
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.waveform import waveform_chain

SIGMA = 0.2
BYTES = nj.item_type.uint8
WEIGHTS = np.random.default_rng(0).integers(0, 9, (5, 64))


@dataclass
class Case:
    source: object
    chain: list
    setters: list = field(default_factory=list)  # each sets what is already set


def link(middle, endless):
    source = nj.event_source(repeat=endless, limit=0 if endless else 4)
    channel = next(block for block in middle if hasattr(block, "set_sigma"))
    chain = [nj.snn_encoder(), *middle, nj.snn_decoder()]
    return Case(source, chain, [lambda: channel.set_sigma(SIGMA)])


def slot_link(endless):
    return link([nj.spike_channel(nj.Model.load().lanes, SIGMA, taps=[1, 0.3])], endless)


def waveform_link(channel, blind):
    return lambda endless: link(waveform_chain("demo", channel, SIGMA, 1, blind), endless)


def delta_encoder(endless):
    block = nj.delta_encoder(0.1, samples_per_step=4)
    signal = blocks.vector_source_f(np.sin(np.arange(20_000) / 7).tolist(), endless)
    return Case(signal, [block], [lambda: block.set_threshold(0.1)])


def circuit(make):
    values = np.random.default_rng(1).integers(0, 200, 64 * 1000).tolist()
    return lambda endless: Case(blocks.vector_source_b(values, endless, 64), [make()])


CASES = {
    "slots": slot_link,
    "waveform": waveform_link("fading", False),
    "blind": waveform_link("sdr", True),
    "delta_encoder": delta_encoder,
    "spike_min": circuit(lambda: nj.spike_min(64, BYTES)),
    "spike_max": circuit(lambda: nj.spike_max(64, BYTES)),
    "spike_sort": circuit(lambda: nj.spike_sort(64, BYTES)),
    "spike_median": circuit(lambda: nj.spike_median(64, BYTES, 5)),
    "spike_similarity": circuit(lambda: nj.spike_similarity(64, WEIGHTS, BYTES)),
    "spike_knn": circuit(lambda: nj.spike_knn(64, type=BYTES, templates=WEIGHTS, labels=range(5))),
    "spike_art": circuit(lambda: nj.spike_art(64, type=BYTES, max_categories=50)),
    "spike_xcorr": circuit(lambda: nj.spike_xcorr(64, BYTES, 4)),
    "lif_module": circuit(lambda: nj.lif_module(64, WEIGHTS / 1e5, BYTES)),
}


def connect(case):
    top = gr.top_block()
    sink = blocks.vector_sink_b(case.chain[-1].output_signature().sizeof_stream_item(0))
    top.connect(case.source, *case.chain, sink)
    if case.chain[0].input_signature().min_streams() == 2:
        top.connect(blocks.vector_source_b([0, 0, 9, 200] * 16, True, 64), (case.chain[0], 1))
    return top, sink


def calling(setters, action):
    """Run the action while another thread keeps calling the setters."""
    finished = threading.Event()

    def keep_setting():
        for setter in itertools.cycle(setters):
            setter()
            if finished.wait(0.0005):
                return

    thread = threading.Thread(target=keep_setting)
    thread.start()
    try:
        action()
    finally:
        finished.set()
        thread.join()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def interruptions(top):
    """Start the flowgraph, and yield after each time that it is locked or stopped and goes on.

    GNU Radio drops what is in its buffers at either, so items are lost.
    """
    top.start()
    try:
        for _ in range(3):
            top.lock()
            top.unlock()
            yield
            top.stop()
            top.wait()
            top.start()
            yield
    finally:
        top.stop()
        top.wait()


@pytest.mark.parametrize("name", CASES)
def test_buffer_sizes_and_setters_change_nothing(name):
    top, calm = connect(CASES[name](endless=False))
    top.run()
    assert any(calm.data())

    generator = np.random.default_rng(2)
    for _ in range(3):
        case = CASES[name](endless=False)
        top, shaken = connect(case)
        for block in (case.source, *case.chain):
            is_waveform = block.name() in ("ir_modulator", "ir_channel", "ir_sync")
            block.set_max_noutput_items(int(generator.integers(1, 60)) + 997 * is_waveform)
        calling(case.setters, top.run)
        assert shaken.data() == calm.data()


@pytest.mark.parametrize("name", CASES)
def test_output_goes_on_after_each_interruption(name):
    case = CASES[name](endless=True)
    top, sink = connect(case)
    for _ in interruptions(top):
        sink.reset()
        wait_until(lambda: any(sink.data()))


def test_a_radio_link_decides_rightly_after_each_interruption():
    source, sender = nj.event_source(repeat=True, shuffle=True), nj.transmitter()
    channel, receiver = nj.ir_channel(0.05, profile="sdr"), nj.receiver()
    top, monitor = gr.top_block(), nj.link_monitor()
    top.connect(source, sender, channel, receiver)
    top.msg_connect(source, "truth", monitor, "truth")
    top.msg_connect(receiver, "decisions", monitor, "decisions")

    def interrupt():
        for _ in interruptions(top):
            monitor.reset()
            wait_until(lambda: monitor.read()["decided"] >= 12)
            report = monitor.read()
            assert report["correct"] >= 0.8 * report["decided"]

    calling([lambda: sender.set_amplitude(0.7), lambda: receiver.set_unsure(0)], interrupt)


@pytest.mark.parametrize(
    ("lanes", "sps", "steps"), [(1, 2, 1), (1, 64, 3), (65536, 2, 3), (65536, 32, 1)]
)
def test_the_smallest_and_largest_links_carry_their_spikes(tmp_path, lanes, sps, steps):
    model = nj.Model.create(
        inputs=4,
        steps=steps,
        lanes=lanes,
        classes="ab",
        firing=0.5,
        radio={"sps": sps},
        network={"encoder": [{"taps": 1}]},
    )
    model.save(tmp_path / "model")
    inputs = np.ones((2 * steps, 4), np.uint8)
    top, detected, decision = gr.top_block(), blocks.vector_sink_b(lanes), nj.rate_decision(model)
    chain = waveform_chain(model.path)
    top.connect(
        blocks.vector_source_b(inputs.ravel().tolist(), False, 4), nj.snn_encoder(model), *chain
    )
    top.connect(chain[-1], nj.snn_decoder(model), decision)
    top.connect(chain[-1], detected)
    top.run()
    assert detected.data() == model.encode(inputs).ravel().tolist()
    assert decision.decided() == 2

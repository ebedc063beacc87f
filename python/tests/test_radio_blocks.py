# SPDX-License-Identifier: GPL-3.0-or-later
"""The radio blocks in flowgraphs, without a model."""

import json
import math
import threading

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.waveform import waveform_chain

LANES, STEPS = 100, 12
FRAME = json.dumps({"lanes": LANES, "steps": STEPS, "density": 0.05, "sigma": 0.15})


def spikes(examples, lanes=LANES, density=0.05):
    return (np.random.default_rng(1).random((examples * STEPS, lanes)) < density).astype(np.uint8)


def tag(offset, key, value):
    return gr.tag_utils.python_to_tag((offset, pmt.intern(key), pmt.to_pmt(value), pmt.PMT_F))


def starts(*examples):
    return [tag(at, "example_start", {"index": i, "steps": n}) for at, i, n in examples]


class Flow:
    """A chain between a vector source and a vector sink."""

    def __init__(self, items, chain, tags=(), most_items=None):
        if np.iscomplexobj(items):
            self.source = blocks.vector_source_c(items.tolist(), False, 1, tags)
        else:
            self.source = blocks.vector_source_b(
                items.ravel().tolist(), False, items.shape[1], tags
            )
        self.of_samples = isinstance(chain[-1], nj.ir_modulator | nj.ir_channel | nj.ir_sync)
        self.width = chain[-1].output_signature().sizeof_stream_item(0)
        self.sink = blocks.vector_sink_c() if self.of_samples else blocks.vector_sink_b(self.width)
        self.top = gr.top_block()
        self.top.connect(self.source, *chain, self.sink)
        self.most_items = most_items or 10**7

    def run(self):
        self.source.rewind()
        self.sink.reset()
        self.top.run(self.most_items)
        data = np.array(self.sink.data())
        return data if self.of_samples else data.reshape(-1, self.width)

    def tags(self, key):
        found = [one for one in self.sink.tags() if str(one.key) == key]
        return [(one.offset, pmt.to_python(one.value)) for one in found]

    def examples(self):
        return [(at, value["index"], value["steps"]) for at, value in self.tags("example_start")]


def count_errors(chain, lanes, steps):
    """Push a repeating pattern through the chain and count what comes back wrong."""
    pattern = spikes(1, lanes, 0.5)
    source = blocks.vector_source_b(pattern.ravel().tolist(), True, lanes)
    head, differ = blocks.head(lanes, steps), blocks.xor_bb(lanes)
    total, sink = blocks.integrate_ff(lanes * steps // 1000), blocks.vector_sink_f()
    top = gr.top_block()
    top.connect(
        source,
        head,
        *chain,
        differ,
        blocks.vector_to_stream(1, lanes),
        blocks.uchar_to_float(),
        total,
        sink,
    )
    top.connect(head, (differ, 1))
    top.run()
    assert len(sink.data()) == 1000
    return sum(sink.data())


@pytest.mark.parametrize("waveform", [False, True])
@pytest.mark.parametrize(
    ("sigma", "steps"),
    [(0.39, 1000), (0.215, 1000), (0.162, 2000), (0.1345, 8000), (0.1172, 40000)],
)
def test_error_rate_is_the_gaussian_tail(waveform, sigma, steps):
    lanes = 1024
    chain = [nj.spike_channel(lanes, sigma, 1)]
    if waveform:
        chain = [nj.ir_modulator(lanes, 4), nj.ir_channel(sigma, 1), nj.ir_detector(lanes, 4)]
    expected = lanes * steps * math.erfc(0.5 / sigma / math.sqrt(2)) / 2
    errors = count_errors(chain, lanes, steps)
    print(f"error rate {errors / lanes / steps:.3g}, expected {expected / lanes / steps:.3g}")
    assert abs(errors - expected) < 4 * math.sqrt(expected)


@pytest.mark.parametrize("blind", [False, True])
@pytest.mark.parametrize("channel", ["awgn", "multipath", "sdr"])
def test_without_noise_every_example_returns_and_the_flowgraph_ends(channel, blind):
    sent = spikes(3, density=0.02)
    flow = Flow(sent, waveform_chain(FRAME, channel, blind=blind))
    # Echoes of two pulses can add up to a third.
    assert np.sum(flow.run() != sent) <= (0 if channel == "awgn" else 3)
    assert flow.examples() == [(i * STEPS, i, STEPS) for i in range(3)]


@pytest.mark.parametrize("kind", ["slots", "known", "blind"])
def test_results_depend_on_neither_buffers_nor_earlier_runs(kind):
    def flow(most_items):
        chain = waveform_chain(FRAME, "fading", 0.15, 7, kind == "blind")
        chain = [nj.spike_channel(LANES, 0.15, 7, profile="fading")] if kind == "slots" else chain
        return Flow(spikes(2), chain, most_items=most_items)

    usual = flow(4096)
    expected = usual.run()
    assert expected.shape == spikes(2).shape and np.any(expected != spikes(2))
    for again in (usual, flow(1), flow(7)):
        np.testing.assert_array_equal(again.run(), expected)


def test_the_channel_convolves_and_drops_tags():
    wave, taps = np.exp(1j * np.arange(5000) ** 1.5), [1, 0, 0.5j, -0.25]
    flow = Flow(wave, [nj.ir_channel(taps=taps)], starts((0, 0, 1)))
    np.testing.assert_allclose(flow.run(), np.convolve(wave, taps)[:5000], atol=1e-6)
    assert not flow.sink.tags()


def test_slot_taps_reach_into_the_next_step():
    sent = np.array([[0, 0, 1], [0, 0, 0]], np.uint8)
    assert Flow(sent, [nj.spike_channel(3, taps=[1, 0.2, 0.7])]).run().tolist() == [
        [0, 0, 1],
        [0, 1, 0],
    ]


def test_tags_cross_a_bare_link_at_their_steps():
    chain = [nj.ir_modulator(LANES, step_period=130), nj.ir_detector(LANES, step_period=130)]
    flow = Flow(spikes(1), chain, starts((0, 4, 5), (5, 9, 7)))
    np.testing.assert_array_equal(flow.run(), spikes(1))
    assert flow.examples() == [(0, 4, 5), (5, 9, 7)]


def test_frames_carry_each_examples_index_and_length():
    chain = waveform_chain(FRAME, blind=True)
    flow = Flow(spikes(1), chain, starts((0, 4, 5), (5, 7, 9)))
    np.testing.assert_array_equal(flow.run(), np.pad(spikes(1), ((0, 2), (0, 0))))
    assert flow.examples() == [(0, 4, 5), (5, 7, 9)]
    status = chain[2].status()
    assert (status.found, status.lost, status.locked) == (2, 2, False)


def test_bursts_are_tagged_and_scaled_to_their_peak():
    flow = Flow(spikes(2), [nj.ir_modulator(LANES, frame=FRAME, amplitude=0.7, bursts=True)])
    assert np.abs(flow.run()).max() == pytest.approx(0.7)
    length = nj.FrameLayout(FRAME).samples(STEPS)
    assert flow.tags("tx_sob") == [(0, True), (length, True)]
    assert flow.tags("tx_eob") == [(length - 1, True), (2 * length - 1, True)]


def test_estimates_go_out_as_tags():
    flow = Flow(spikes(1), waveform_chain(FRAME, "sdr", 0.1, blind=True)[:3])
    flow.run()
    estimates = flow.tags("ir_estimates")[-1][1]
    assert estimates["carrier_offset"] == pytest.approx(0.007, abs=1e-5)
    assert estimates["sigma"] == pytest.approx(0.1, rel=0.1)
    assert estimates["delays"][1] - estimates["delays"][0] == pytest.approx(7, abs=0.5)


def test_an_overflow_tag_ends_the_frame_that_it_hits():
    wave = Flow(spikes(2), [nj.ir_modulator(LANES, frame=FRAME)]).run()
    sync = nj.ir_sync(FRAME)
    flow = Flow(wave, [sync, nj.ir_detector(LANES)], [tag(at, "rx_time", 0) for at in (0, 12000)])
    received = flow.run()
    assert len(received) < 2 * STEPS
    np.testing.assert_array_equal(received[-STEPS:], spikes(2)[-STEPS:])
    assert (sync.status().overflows, sync.status().lost) == (1, 1)


def test_a_lone_frame_is_delivered_while_the_stream_stays_open():
    class Once(gr.sync_block):
        def __init__(self):
            super().__init__("once", None, [(np.uint8, LANES)])
            self.left = spikes(1)

        def work(self, _, outputs):
            count = min(len(self.left), len(outputs[0]))
            outputs[0][:count], self.left = self.left[:count], self.left[count:]
            threading.Event().wait(0.01)
            return count

    source, head = Once(), blocks.head(LANES, STEPS)
    sink, top = blocks.vector_sink_b(LANES), gr.top_block()
    top.connect(source, *waveform_chain(FRAME, "multipath", blind=True), head, sink)
    top.start()
    for _ in range(1000):
        if sink.nitems_read(0) == STEPS:
            break
        threading.Event().wait(0.01)
    delivered = sink.nitems_read(0)
    top.stop()
    top.wait()
    assert delivered == STEPS


def test_setters_mean_what_the_constructor_does():
    wave = np.ones(9000, complex)
    changed = nj.ir_channel(0, 3, profile="sdr")
    changed.set_sigma(0.2)
    changed.set_carrier_offset(0.001)
    changed.set_clock_offset(-40)
    made = nj.ir_channel(0.2, 3, profile="sdr", carrier_offset=0.001, clock_offset=-40)
    np.testing.assert_array_equal(Flow(wave, [changed]).run(), Flow(wave, [made]).run())


@pytest.mark.parametrize(
    ("cause", "make"),
    [
        ("lanes", lambda: nj.spike_channel(0)),
        ("lanes", lambda: nj.ir_detector(-1)),
        ("sigma", lambda: nj.ir_channel(math.nan)),
        ("sigma", lambda: nj.spike_channel(4).set_sigma(-1)),
        ("sps", lambda: nj.ir_modulator(4, 1)),
        ("taps", lambda: nj.ir_channel(taps=[math.inf])),
        ("no channel is called", lambda: nj.ir_channel(profile="tunnel")),
        ("coherent or envelope", lambda: nj.ir_detector(4, detector="energy")),
        ("100 lanes", lambda: nj.ir_modulator(4, frame=FRAME)),
        ("need a frame", lambda: nj.ir_modulator(4, bursts=True)),
        ("steps", lambda: nj.ir_sync('{"steps": 70000}')),
    ],
)
def test_bad_settings_are_refused(cause, make):
    with pytest.raises(ValueError, match=cause):
        make()

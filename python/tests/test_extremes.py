# SPDX-License-Identifier: GPL-3.0-or-later
"""Every block with its smallest and its largest parameters."""

import numpy as np
import pytest
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.waveform import waveform_chain
from rigs import BLOCKS, BYTES, qt_views

COVERED = set()
LONGEST_VECTOR, MOST_FEATURES, MOST_LANES = 2**24, 2**20, 2**20


def covers(*names):
    COVERED.update(names)
    return lambda test: test


def test_no_block_is_left_out():
    assert COVERED == BLOCKS


@pytest.fixture
def through(tmp_path):
    """Send an array through a chain, by files since lists of millions are slow."""

    def run(values, *chain, dtype=np.uint8):
        top, inputs = gr.top_block(), chain[0].input_signature()
        values.tofile(tmp_path / "in")
        for port in range(inputs.min_streams()):
            source = blocks.file_source(inputs.sizeof_stream_item(0), str(tmp_path / "in"))
            top.connect(source, (chain[0], port))
        size = chain[-1].output_signature().sizeof_stream_item(0)
        sink = blocks.file_sink(size, str(tmp_path / "out"))
        top.connect(*chain, sink)
        top.run()
        sink.close()
        return np.fromfile(tmp_path / "out", dtype)

    return run


def random_bytes(shape, bound=256):
    return np.random.default_rng(0).integers(bound, size=shape, dtype=np.uint8)


def model_of(inputs=4, lanes=1, steps=1, classes=2, sps=2):
    return nj.Model.create(
        inputs=inputs,
        steps=steps,
        lanes=lanes,
        busy_lanes=min(lanes, 2**18 // classes),
        classes=range(classes),
        firing=0.5 if inputs < 1000 else 1e-3,
        radio={"sps": sps},
        network={"encoder": [{"taps": 1}], "decoder": [{"taps": 1}]},
    )


LINKS = {
    "smallest": {"inputs": 1},
    "longest slots": {"steps": 3, "sps": 64},
    "most lanes": {"lanes": 65536, "steps": 3},
    "most lanes and long slots": {"lanes": 65536, "sps": 32},
    "most classes": {"classes": 4096},
    "most steps in a frame": {"steps": 65535},
}


@pytest.fixture(scope="module", params=LINKS)
def link(request):
    """A model, and two examples for it."""
    model = model_of(**LINKS[request.param])
    return model, random_bytes((2, model.steps, model.inputs), 2)


def source_of(model, examples, folder):
    np.savez(folder / "set.npz", spikes=examples, labels=[0, 1])
    return nj.event_source(model, folder / "set.npz")


@covers("event_source", "snn_encoder", "snn_decoder", "rate_decision", "link_monitor")
def test_links_give_pythons_spikes_and_decisions(link, tmp_path):
    model, examples = link
    top, detected = gr.top_block(), blocks.vector_sink_b(model.lanes)
    source, chain = source_of(model, examples, tmp_path), waveform_chain(model)
    decision, monitor = nj.rate_decision(model), nj.link_monitor(model.lanes)
    top.connect(source, nj.snn_encoder(model), *chain, nj.snn_decoder(model), decision)
    for sink in (detected, monitor):
        top.connect(chain[-1], sink)
    top.msg_connect(source, "truth", monitor, "truth")
    top.msg_connect(decision, "decisions", monitor, "decisions")
    top.run()
    pulses = model.encode(examples)
    assert detected.data() == pulses.ravel().tolist()
    right = np.equal(model.classify(pulses), ["0", "1"]).mean()
    assert (decision.decided(), monitor.accuracy()) == (2, right)


@covers("transmitter", "receiver", "ir_sync")
def test_frames_are_found_and_decided(link, tmp_path):
    model, examples = link
    top, receiver, heard = gr.top_block(), nj.receiver(model), blocks.message_debug()
    top.connect(source_of(model, examples, tmp_path), nj.transmitter(model), receiver)
    top.msg_connect(receiver, "decisions", heard, "store")
    top.run()
    assert (receiver.status().found, receiver.status().lost, heard.num_messages()) == (2, 0, 2)


def test_the_widest_and_the_longest_examples_are_encoded(tmp_path):
    for model in (model_of(inputs=2**20), model_of(steps=65536)):
        examples = random_bytes((2, model.steps, model.inputs), 2)
        top, sink = gr.top_block(), blocks.vector_sink_b(1)
        top.connect(source_of(model, examples, tmp_path), nj.snn_encoder(model), sink)
        top.run()
        assert sink.data() == model.encode(examples).ravel().tolist()


@covers("online_encoder", "online_decoder")
@pytest.mark.parametrize("sizes", [{"inputs": 1}, {"steps": 2048}, {"classes": 4096}], ids=str)
def test_learning_blocks_learn(sizes, tmp_path):
    model, top = model_of(**sizes), gr.top_block()
    source = source_of(model, random_bytes((2, model.steps, model.inputs), 2), tmp_path)
    encoder = nj.online_encoder(model, latency=model.steps - 1, timeout=86_400)
    decoder = nj.online_decoder(model, timeout=86_400)
    top.connect(source, encoder, decoder, blocks.null_sink(len(model.classes)))
    top.msg_connect(source, "truth", decoder, "truth")
    top.msg_connect(decoder, "signal", encoder, "signal")
    top.run()
    assert (encoder.learnt(), decoder.learnt(), encoder.missed(), decoder.missed()) == (1, 2, 0, 0)


@covers("sensor_view", "raster_view", "evidence_view", "status_view")
def test_views_show_the_last_example(link, tmp_path):
    (model, examples), (views, _) = link, qt_views()
    top, status = gr.top_block(), views.status_view()
    source, encoder = source_of(model, examples, tmp_path), nj.snn_encoder(model)
    decision = nj.rate_decision(model)
    top.connect(source, encoder, nj.snn_decoder(model), decision)
    shown = [views.sensor_view(model), views.raster_view(model), views.evidence_view(model)]
    for block, view in zip((source, encoder, decision), shown, strict=True):
        top.connect(block, view)
    top.msg_connect(decision, "decisions", status, "decisions")
    top.run()
    for view in (*shown, status):
        view._redraw()
    assert np.array_equal(shown[0].shown, examples[1])
    assert np.array_equal(shown[1].shown, model.encode(examples)[1])
    assert shown[2].shown.shape == (model.steps, len(model.classes))
    assert status.shown["Class"] in model.classes


@covers("spike_channel", "ir_modulator", "ir_detector")
@pytest.mark.parametrize(("lanes", "period"), [(1, 0), (1, 2**20), (MOST_LANES, 0)])
def test_noiseless_radios_return_their_spikes(through, lanes, period):
    spikes, shape = random_bytes(2 * lanes, 2), {"sps": 2, "step_period": period}
    chain = nj.spike_channel(lanes), nj.ir_modulator(lanes, **shape), nj.ir_detector(lanes, **shape)
    assert np.array_equal(through(spikes, *chain), spikes)


@covers("ir_channel")
@pytest.mark.parametrize("sign", [-1, 1])
def test_the_wildest_channel_has_its_noise_and_its_clock(through, sign):
    profile = '{"delay": 1048576, "gain": 1e-6, "phase_noise": 10}' if sign > 0 else "fading"
    channel = nj.ir_channel(1e6, 2**64 - 1, [], profile, sign * 0.5, sign * 1000)
    out = through(np.ones(100_000, np.complex64), channel, dtype=np.complex64)
    assert out.real.std() == pytest.approx(1e6, rel=0.02)
    assert len(out) == pytest.approx((100_000 + 2**20 * (sign > 0)) / (1 + sign * 1e-3), abs=20)


@covers("delta_encoder")
@pytest.mark.parametrize(
    ("channels", "samples", "levels", "bands"),
    [(1, 1, 1, 0), (1024, 4, 16, 31), (1, 4, 1, 64), (1, 2**20, 16, 0)],
)
def test_delta_encoder_is_silent_until_the_signal_moves(through, channels, samples, levels, bands):
    signal = np.repeat(np.float32([0, 0, 100]), channels * samples)
    spikes = through(signal, nj.delta_encoder(0.5, channels, samples, levels, bands))
    assert spikes.reshape(3, -1).any(axis=1).tolist() == [False, False, True]


@covers("spike_min", "spike_max", "spike_sort", "spike_median")
@pytest.mark.parametrize("vlen", [1, LONGEST_VECTOR])
def test_orders(through, vlen):
    values = random_bytes(vlen, 200) + 20
    descending = np.repeat(np.arange(256, dtype=np.uint8), np.bincount(values, minlength=256))[::-1]
    assert through(values, nj.spike_min(vlen, BYTES)) == descending[-1]
    assert through(values, nj.spike_max(vlen, BYTES)) == descending[0]
    assert np.array_equal(through(values, nj.spike_sort(vlen, BYTES)), descending)
    odd = values[: min(vlen, 2**16 + 1)]
    assert through(odd, nj.spike_median(len(odd), BYTES)) == np.median(odd)
    assert np.array_equal(through(values, nj.spike_median(vlen, BYTES, 1)), values)


@covers("spike_similarity", "spike_knn", "spike_art", "lif_module")
@pytest.mark.parametrize("vlen", [1, MOST_FEATURES])
def test_templates(through, vlen):
    templates = random_bytes((2, vlen), 100) + np.uint8([[1], [150]])

    def answers(block):
        return through(templates[[1, 0, 1]], block, dtype=np.int32).tolist()

    assert answers(nj.spike_similarity(vlen, templates, BYTES)) == [1, 0, 1]
    assert answers(nj.spike_knn(vlen, "", BYTES, 1, templates, [4, 9])) == [9, 4, 9]
    assert answers(nj.spike_art(vlen, type=BYTES, max_categories=2)) == [0, 1, 0]
    weights = np.full((1, vlen), 1e-3 / vlen)
    strong, weak, _ = answers(nj.lif_module(vlen, weights, BYTES, max_ticks=65536))
    assert 0 < strong < weak


@covers("spike_xcorr")
@pytest.mark.parametrize(("vlen", "max_shift"), [(1, 0), (LONGEST_VECTOR, 1), (4096, 4095)])
def test_a_vector_matches_itself_unshifted(through, vlen, max_shift):
    block = nj.spike_xcorr(vlen, BYTES, max_shift)
    (shift,) = through(random_bytes(vlen, 200) + 1, block, dtype=np.float32)
    assert shift == pytest.approx(0, abs=0.01)

# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj

STEPS = 12


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    created = nj.Model.create("paper", inputs=64, steps=STEPS, classes="abcd", firing=0.2)
    created.save(tmp_path_factory.mktemp("model") / "small.safetensors")
    return created


def start_tag(offset, **entries):
    return gr.tag_utils.python_to_tag((offset, pmt.intern("example_start"), pmt.to_pmt(entries)))


def source(spikes, tags=()):
    return blocks.vector_source_b(spikes.ravel().tolist(), False, spikes.shape[-1], list(tags))


def decisions_for(model, spikes, tags=(), buffer=4096, **settings):
    top, block, sink = gr.top_block(), nj.rate_decision(model, **settings), blocks.message_debug()
    top.connect(source(np.array(spikes), tags), block)
    top.msg_connect(block, "decisions", sink, "store")
    top.run(buffer)
    return [pmt.to_python(sink.get_message(i)) for i in range(sink.num_messages())], block


@pytest.mark.parametrize("buffer", [1, 7, 4096])
@pytest.mark.parametrize("precision", ["int8", "f32"])
def test_blocks_give_pythons_spikes_at_any_buffer_size(model, buffer, precision):
    inputs = (np.random.default_rng(0).random((5, STEPS, 64)) < 0.2).astype(np.uint8)
    tags = [start_tag(i * STEPS, index=40 + i, steps=STEPS) for i in range(5)]
    encoder, decoder = nj.snn_encoder(model, 1, precision), nj.snn_decoder(model, 2, precision)
    top, sent, decoded = gr.top_block(), blocks.vector_sink_b(64), blocks.vector_sink_b(4)
    top.connect(source(inputs, tags), encoder, decoder, decoded)
    top.connect(encoder, sent)
    top.run(buffer)

    pulses = model.encode(inputs, seed=1, example=40, precision=precision)
    assert sent.data() == pulses.ravel().tolist()
    assert decoded.data() == model.decode(pulses, 2, 40, precision=precision).ravel().tolist()
    assert (encoder.steps(), encoder.spikes()) == (5 * STEPS, pulses.sum())
    assert [tag.offset for tag in decoded.tags()] == [tag.offset for tag in tags]


def test_a_stream_without_tags_is_one_example(model):
    inputs = (np.random.default_rng(1).random((100, 64)) < 0.2).astype(np.uint8)
    top, sink = gr.top_block(), blocks.vector_sink_b(64)
    top.connect(source(inputs), nj.snn_encoder(model, 3), sink)
    top.run()
    assert sink.data() == model.encode(inputs, seed=3).ravel().tolist()


@pytest.mark.parametrize("buffer", [1, 4096])
def test_each_whole_example_gets_one_decision(model, buffer):
    spikes = np.eye(4, dtype=np.uint8)[[1, 2, 2, 3, 0, 0, 3, 1, 1]]
    tags = [
        start_tag(0, index=0, steps=3, label="d", snr_db=-3.0),
        start_tag(3, index=1, steps=3),  # cut short
        start_tag(4, index=2),  # ends at the next tag
        start_tag(7, index=3),  # ends with the stream
    ]
    decisions, block = decisions_for(model, spikes, tags, buffer)
    assert [(d["index"], d["label"], d["step"]) for d in decisions] == [
        (0, "c", 3),
        (2, "a", 1),
        (3, "b", 1),
    ]
    assert decisions[0]["snr_db"] == -3.0
    assert block.cut_short() == 1


def test_decisions_can_be_early_or_unsure(model):
    clear, muddled = [[0, 1, 0, 0]] * STEPS, [[1, 1, 0, 0]] * STEPS
    tags = [start_tag(i * STEPS, index=i, steps=STEPS) for i in range(2)]
    decisions, _ = decisions_for(model, clear + muddled, tags, early=0.75, unsure=0.6)
    assert [(d["label"], d["steps"]) for d in decisions] == [("b", 4), ("unsure", STEPS)]


def test_the_monitor_counts_lost_examples_without_mismatching_later_ones(model):
    monitor, top = nj.link_monitor(4), gr.top_block()
    for index, label in enumerate("abcda"):
        monitor._post(pmt.intern("truth"), pmt.to_pmt({"index": index, "label": label}))
    tags = [start_tag(at, index=index, steps=1) for at, index in enumerate([0, 2, 3])]
    outputs, decision = source(np.eye(4, dtype=np.uint8)[[0, 2, 1]], tags), nj.rate_decision(model)
    top.connect(outputs, decision)
    top.connect(outputs, monitor)
    top.msg_connect(decision, "decisions", monitor, "decisions")
    top.run()
    monitor.finish()

    report = monitor.read()
    assert (report["sent"], report["decided"], report["lost"]) == (5, 3, 2)
    assert report["accuracy"] == 2 / 5
    assert report["confusion"][3] == [0, 1, 0, 0]
    assert report["pulses_per_example"] == 1


def test_a_finite_flowgraph_delivers_every_example_quietly(capfd):
    link = nj.LinkFlowgraph("demo", limit=23, snr=0)
    report = link.run()
    assert (report["sent"], report["decided"], report["lost"]) == (23, 23, 0)
    assert report["accuracy"] > 0.9
    assert capfd.readouterr() == ("", "")


def test_a_recording_with_no_label_gets_its_decision_from_eval_and_run(cli, shared, tmp_path):
    recording = tmp_path / "one.bin"
    recording.write_bytes(min((shared / "nmnist" / "Test" / "0").iterdir()).read_bytes())
    slots, waveform = (
        cli(name, "demo", "--data", recording, "--snr", 200) for name in ("eval", "run")
    )
    assert waveform["accuracy"] is None and waveform["examples"] == 1
    assert waveform["decisions"] == slots["decisions"] and waveform["steps_to_decision"] >= 1


def test_without_noise_the_waveform_chain_returns_the_encoders_spikes():
    link = nj.LinkFlowgraph("demo", limit=3, snr=200)
    sent, detected = (blocks.vector_sink_b(link.model.lanes) for _ in range(2))
    link.top.connect(link.encoder, sent)
    link.top.connect(link.radio[-1], detected)
    link.run()
    assert sum(sent.data()) > 100
    assert detected.data() == sent.data()


def test_blocks_that_do_not_fit_are_refused_when_connected(model):
    with pytest.raises((ValueError, RuntimeError), match="64.*16"):
        gr.top_block().connect(nj.snn_encoder(model), nj.spike_channel(16))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: nj.snn_encoder("absent.safetensors"), "absent.safetensors.*No such file"),
        (lambda: nj.snn_decoder(precision="int4"), "int8 or f32"),
        (lambda: nj.snn_encoder(transmitter=1), "no transmitter 1"),
        (lambda: nj.rate_decision(early=float("nan")), "early"),
        (lambda: nj.link_monitor(-1), "lanes"),
    ],
)
def test_bad_settings_are_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()

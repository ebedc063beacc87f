# SPDX-License-Identifier: GPL-3.0-or-later
"""The online rule: in train, in a flowgraph, and from Python."""

import re
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.waveform import waveform_chain

STEPS, INPUTS = 30, 40


@pytest.fixture(scope="module")
def patterns(tmp_path_factory):
    """Two classes, each of which lights its own half of the inputs more often."""
    folder, random = tmp_path_factory.mktemp("patterns"), np.random.default_rng(1)
    for part, count in (("train", 200), ("test", 100)):
        labels = np.arange(count) % 2
        firing = np.where(np.arange(INPUTS) % 2 == labels[:, None, None], 0.15, 0.05)
        spikes = random.random((count, STEPS, INPUTS)) < firing
        np.savez(folder / f"{part}.npz", spikes=spikes.astype(np.uint8), labels=labels)
    return folder


def trained(data, **options):
    options = {"rule": "online", "lanes": 16, "epochs": 30, "progress": False} | options
    return nj.train(data, **options)


@pytest.fixture(scope="module")
def start(patterns):
    model = trained(patterns, epochs=0)
    model.save(patterns.parent / "online-start.safetensors")
    return model


@pytest.mark.parametrize(
    "settings", [{}, {"baseline": "weight"}, {"every_step": False, "kappa2": 0.5}]
)
def test_the_encoder_learns(patterns, settings):
    learnt, frozen = (
        nj.evaluate(trained(patterns, online=settings, freeze_encoder=freeze), patterns)["accuracy"]
        for freeze in (False, True)
    )
    assert learnt > 0.95 and learnt > frozen + 0.2


def test_two_transmitters_learn(patterns):
    assert nj.evaluate(trained(patterns, transmitters=2, lanes=32), patterns)["accuracy"] > 0.95


@pytest.mark.parametrize("baseline", ["neuron", "weight"])
def test_a_resumed_training_ends_the_same(patterns, tmp_path, baseline):
    def interrupt(done, _total, _model):
        if done == 20:
            raise KeyboardInterrupt

    options = {"epochs": 1, "online": {"baseline": baseline}, "checkpoint": tmp_path / "state"}
    with pytest.raises(KeyboardInterrupt):
        trained(patterns, on_update=interrupt, **options)
    resumed, whole = trained(patterns, resume=True, **options), trained(patterns, **options)
    assert resumed.describe() == whole.describe()


def test_the_command_takes_and_checks_the_settings(cli, patterns, tmp_path):
    words = ["train", "--data", patterns, "--out", tmp_path / "m", "--epochs", 0]
    report = cli(*words, "--rule", "online", "--online", "baseline=weight,kappa=0.2,centre=false")
    assert report["online"].items() >= {"baseline": "weight", "kappa": 0.2, "centre": False}.items()
    assert "need rule online" in cli.refusal(*words, "--online", "kappa=0.2")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"online": {"kapa": 1}}, "no setting called 'kapa'"),
        ({"online": {"alpha": 1}}, "alpha must be between"),
        ({"online": {"baseline": 3}}, "baseline cannot be 3"),
        ({"pulse_price": 0.1}, "prices need the gradient rule"),
    ],
)
def test_bad_settings_are_refused(patterns, options, cause):
    with pytest.raises(ValueError, match=cause):
        trained(patterns, **options)


def learn_in_flowgraph(start, data, out, buffer, truth=True):
    source = nj.event_source(start, data, shuffle=True, limit=30)
    encoder = nj.online_encoder(start, out=str(out))
    decoder = nj.online_decoder(start, out=str(out), timeout=2 if truth else 0)
    radio = waveform_chain(start.path, "multipath", start.sigma())
    top, sink = gr.top_block(), blocks.vector_sink_b(2)
    top.connect(source, encoder, *radio, decoder, sink)
    for block in (source, encoder, decoder):
        block.set_max_noutput_items(buffer)
    if truth:
        top.msg_connect(source, "truth", decoder, "truth")
    top.msg_connect(decoder, "signal", encoder, "signal")
    top.run()
    assert len(sink.data()) == 30 * STEPS * 2
    return encoder, decoder, sink.data(), nj.Model.load(out).describe()["fingerprint"]


def test_learning_in_a_flowgraph_does_not_depend_on_buffers(start, patterns, tmp_path):
    runs = [learn_in_flowgraph(start, patterns, tmp_path / str(n), n) for n in (1, 7, 4096)]
    for encoder, decoder, spikes, fingerprint in runs:
        assert (encoder.learnt(), encoder.missed(), decoder.learnt()) == (29, 0, 30)
        assert (spikes, fingerprint) == runs[0][2:]
    assert runs[0][3] != start.describe()["fingerprint"]


def test_a_flowgraph_with_no_labels_ends_and_says_so(start, patterns, tmp_path):
    encoder, decoder, *_ = learn_in_flowgraph(start, patterns, tmp_path / "m", 64, truth=False)
    assert (encoder.learnt(), encoder.missed(), decoder.missed()) == (0, 29, 30)


def test_the_blocks_refuse_bad_settings(start):
    with pytest.raises(ValueError, match="choose another name"):
        nj.online_encoder(start, out=start.path)
    with pytest.raises(ValueError, match="not JSON"):
        nj.online_decoder(start, settings="kappa=1")
    with pytest.raises(ValueError, match="latency"):
        nj.online_encoder(start, latency=STEPS)


def test_an_output_that_could_not_be_merged_with_is_refused_before_any_learning(start, tmp_path):
    (tmp_path / "notes").write_text("not a model, but precious")
    with pytest.raises(ValueError, match="not a neurojscc model"):
        nj.online_decoder(start, out=tmp_path / "notes")


def test_a_reward_with_no_gradient_teaches_both_ends(start, patterns):
    learner = nj.OnlineLearner(start, rewarded=True, output_rate=0.3)
    examples = dict(np.load(patterns / "train.npz"))
    for index in np.random.default_rng(0).integers(200, size=6000):
        spikes, _ = learner.decode(learner.encode(examples["spikes"][index]))
        learner.learn((spikes != np.eye(2)[examples["labels"][index]]).sum(axis=1))
    assert nj.evaluate(learner.model(), patterns, snr=10)["accuracy"] > 0.9


def test_the_learner_refuses_calls_out_of_order_and_bad_losses(start):
    learner = nj.OnlineLearner(start)
    with pytest.raises(ValueError, match="encode comes next"):
        learner.decode(np.zeros((STEPS, 16)))
    _, potentials = learner.decode(learner.encode(np.zeros((STEPS, INPUTS))))
    with pytest.raises(ValueError, match="finite"):
        learner.learn(np.full(STEPS, np.nan), potentials)
    with pytest.raises(ValueError, match="shape"):
        learner.learn(0.5, potentials)
    with pytest.raises(ValueError, match="gradient"):
        learner.learn(np.zeros(STEPS))


@pytest.mark.parametrize("example", ["learn_in_flowgraph.py", "learn_own_channel.py"])
def test_the_example_learns(example):
    command = [sys.executable, ROOT / "examples" / example]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert finished.returncode == 0 and not finished.stderr, finished.stderr
    before, after = map(float, re.findall(r"([\d.]+)%", finished.stdout))
    assert before < 65 and after > 90, finished.stdout

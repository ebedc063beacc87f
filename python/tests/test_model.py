# SPDX-License-Identifier: GPL-3.0-or-later
import json
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj


@pytest.fixture(scope="module")
def demo():
    return nj.Model.load("demo")


def random_spikes(shape, rate):
    return np.random.default_rng(0).random(shape) < rate


def test_a_batchs_rows_are_consecutive_examples(demo):
    inputs = random_spikes((3, 20, demo.inputs), 0.02)
    batch = demo.encode(inputs, seed=1, example=5)
    assert batch.shape == (3, 20, demo.lanes) and batch.dtype == np.uint8
    assert np.array_equal(batch[2], demo.encode(inputs[2].astype(float), seed=1, example=7))
    assert not np.array_equal(batch[2], demo.encode(inputs[2], seed=2, example=7))
    assert demo.classify(batch)[1] == demo.classify(batch[1], example=1)


@pytest.mark.parametrize("firing", [0.01, 0.3])
def test_the_papers_untrained_link_fires_at_the_rate_asked(firing):
    model = nj.Model.create(preset="paper", firing=firing)
    assert (model.inputs, model.lanes, model.steps) == (676, 676, 80)
    assert model.describe()["parameters"] == pytest.approx(14.66e6, rel=1e-3)
    pulses = model.encode(random_spikes((4, 80, 676), firing))
    assert pulses.mean() == pytest.approx(firing, rel=0.15)


@pytest.mark.parametrize(
    ("spikes", "cause"),
    [(np.zeros((80, 7)), r"2312 inputs.*\[80, 7\]"), (np.full((80, 2312), np.nan), "0 or 1")],
)
def test_spikes_that_do_not_fit_are_refused(demo, spikes, cause):
    with pytest.raises(ValueError, match=cause):
        demo.encode(spikes)


def test_no_class_may_be_called_unsure():
    with pytest.raises(ValueError, match="declines"):
        nj.Model.create(classes=["sure", "unsure"])


def encoded_by_block(model, inputs):
    top, sink = gr.top_block(), blocks.vector_sink_b(model.lanes)
    source = blocks.vector_source_b(inputs.ravel().astype(int).tolist(), False, model.inputs)
    top.connect(source, nj.snn_encoder(model), sink)
    top.run()
    return np.reshape(sink.data(), (-1, model.lanes))


@pytest.mark.parametrize("file", ["never saved", "removed", "replaced", "intact"])
def test_a_block_takes_the_model_that_it_is_given(tmp_path, file):
    model, other = (nj.Model.create(inputs=8, lanes=16, firing=0.3, seed=seed) for seed in (1, 2))
    if file != "never saved":
        model.save(tmp_path / "m")
    if file == "removed":
        (tmp_path / "m").unlink()
    if file == "replaced":
        other.save(tmp_path / "m")
    inputs = random_spikes((20, 8), 0.3)
    assert np.array_equal(encoded_by_block(model, inputs), model.encode(inputs))
    used = Path(model)
    del model
    assert used.exists() == (used == tmp_path / "m") == (file == "intact")


def test_the_file_is_plain_safetensors(demo, tmp_path):
    nj.Model.load().save(tmp_path / "copy")
    content = (tmp_path / "copy").read_bytes()
    length = int.from_bytes(content[:8], "little")
    header = json.loads(content[8 : 8 + length])
    assert json.loads(header.pop("__metadata__")["description"])["classes"] == demo.classes
    ranges = sorted(entry["data_offsets"] for entry in header.values())
    assert [start for start, _ in ranges] == [0] + [end for _, end in ranges[:-1]]
    assert 8 + length + ranges[-1][1] == len(content)
    assert header["decoder.classes.weights0"]["shape"][1:] == [len(demo.used_lanes), 10]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: b"", "empty or truncated"),
        (lambda content: content[: len(content) // 2], "truncated"),
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "altered"),
        (lambda content: content.replace(b'\\"7\\"', b'\\"x\\"', 1), "altered"),
        (lambda content: content.replace(b'"version":"1"', b'"version":"9"'), "version 9"),
        (lambda content: b"a text file, by mistake", "not a neurojscc model"),
    ],
)
def test_a_damaged_model_is_refused_by_command_and_block(cli, demo, tmp_path, damage, cause):
    path = tmp_path / "damaged.safetensors"
    with open(demo.path, "rb") as original:  # noqa: PTH123
        path.write_bytes(damage(original.read()))
    assert cause in cli.refusal("eval", path)
    with pytest.raises(ValueError, match=f"damaged.safetensors.*{cause}"):
        nj.snn_decoder(path)


@pytest.mark.parametrize("killed", [False, True])
def test_a_failed_or_killed_save_leaves_the_earlier_file(tmp_path, killed):
    path = tmp_path / "model.safetensors"
    path.write_bytes(b"earlier")
    script = f"""
import signal
from gnuradio import neurojscc as nj
signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if killed else "SIG_IGN"})
nj.Model.load().save({str(path)!r})
"""

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    finished = subprocess.run(
        [sys.executable, "-c", script], preexec_fn=limit_file_size, capture_output=True
    )
    assert finished.returncode == (-signal.SIGXFSZ if killed else 1)
    assert path.read_bytes() == b"earlier"
    assert killed or (b"cannot write" in finished.stderr and list(tmp_path.iterdir()) == [path])


@pytest.mark.parametrize("firing", [0.03, 0.3])
def test_a_large_network_gives_a_batch_what_it_gives_each_example(firing):
    model = nj.Model.create("paper", inputs=400, steps=12, firing=firing)
    spikes = np.random.default_rng(0).random((37, 12, 400)) < firing
    sent = np.stack([model.encode(each, example=i) for i, each in enumerate(spikes)])
    for threads in (1, 2):
        assert np.array_equal(model.encode(spikes, threads=threads), sent)

    labels = model.classify(sent)
    report = nj.evaluate(
        model, nj.Dataset(list(zip(spikes, labels, strict=True))), snr=100, draws=1
    )
    assert len(set(labels)) == 2
    assert report["accuracy"] == 1
    assert report["pulses_per_example"] == pytest.approx(sent.sum() / 37)

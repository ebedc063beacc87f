# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's preset, its data set and its baselines."""

import numpy as np
import pytest
from gnuradio import neurojscc as nj

FRAME = 16  # steps


@pytest.fixture(scope="module")
def digits():
    return nj.Dataset("synthetic")


def baseline(data, scheme, **options):
    options = {"classes": "0,7", "crop": (4, 4, 26, 26), "polarity": "merge", "epochs": 2} | options
    return nj.train(data, scheme=scheme, snr=10, progress=False, **options)


@pytest.fixture(scope="module", params=["sscc-ann", "sscc-snn"])
def separate(request, digits, tmp_path_factory):
    path = tmp_path_factory.mktemp("separate") / "model.safetensors"
    baseline(digits, request.param).save(path)
    return nj.Model.load(path)


def test_separate_coding_works_above_its_waterfall_and_fails_far_below(separate, digits):
    high, low = (nj.evaluate(separate, digits, snr, draws=1) for snr in (10, -15))
    assert high["accuracy"] >= 0.95 and low["accuracy"] < 0.75
    assert high["slots_per_example"] == 676 * 80
    assert high["sigma"] ** 2 == pytest.approx(high["density"] / 10)


def test_separate_coding_waits_for_whole_frames(separate, digits):
    by_step = nj.evaluate(separate, digits, draws=1)["accuracy_by_step"]
    waited = 2 * FRAME - 1 if separate.scheme == "sscc-ann" else FRAME
    assert len(by_step) == 80 + FRAME
    assert by_step[:waited] == [0.5] * waited and by_step[2 * FRAME - 1] > 0.8


def test_what_goes_step_by_step_refuses_separate_coding(separate):
    for make in (nj.snn_encoder, nj.snn_decoder, nj.online_decoder, nj.OnlineLearner):
        with pytest.raises(ValueError, match="codes whole frames"):
            make(separate)


@pytest.mark.parametrize(
    ("scheme", "options", "cause"),
    [
        ("sscc-snn", {"frames": 3}, "3 equal frames"),
        ("sscc-snn", {"frames": 80}, "cannot hold a codeword"),
        ("sscc-ann", {"rule": "online"}, "its rule is gradient"),
        ("uncoded", {"frames": 2}, "frames are for"),
    ],
)
def test_impossible_baselines_are_refused(digits, scheme, options, cause):
    with pytest.raises(ValueError, match=cause):
        baseline(digits, scheme, **options)


@pytest.mark.parametrize("scheme", ["uncoded", "ideal", "sscc-ann", "sscc-snn"])
def test_no_baseline_is_a_straw_man(shared, scheme):
    model = baseline(shared / "nmnist", scheme, epochs=10)
    assert nj.evaluate(model, shared / "nmnist", draws=2)["accuracy"] >= 0.95


def test_the_preset_has_the_papers_size():
    assert nj.Model.create("paper").describe()["parameters"] == pytest.approx(14.66e6, abs=5e3)


def test_mnist_dvs_is_read_as_distributed_and_binned_as_in_the_paper(shared, tmp_path):
    # Only zeros are at hand, so some are named as sevens.
    recordings = sorted((shared / "mnist-dvs").iterdir())
    for digit in (0, 7):
        for scale in (4, 16):
            folder = tmp_path / f"grabbed_data{digit}" / f"scale{scale}"
            folder.mkdir(parents=True)
            for number, recording in zip((1, 900, 901), recordings[digit:], strict=False):
                (folder / f"mnist_{digit}_scale{scale:02}_{number:04}.aedat").symlink_to(recording)
    data = nj.Dataset(tmp_path)
    assert (data.labels(), data.labels("test")) == (["0", "0", "7", "7"], ["0", "7"])

    model = nj.train(data, preset="paper", rate=0.05, epochs=0, progress=False)
    events = nj.read_events(recordings[0])
    step = (events["t"] - events["t"][0]) // 25_000
    x, y = 127 - events["x"].astype(int) - 48, events["y"].astype(int) - 48
    inside = (step < 80) & (x >= 0) & (x < 26) & (y >= 0) & (y < 26)
    expected = np.zeros((80, 26, 26), np.uint8)
    expected[step[inside], y[inside], x[inside]] = 1
    assert inside.mean() > 0.3
    assert np.array_equal(model.bin(events), expected.reshape(80, 676))

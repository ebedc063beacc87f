# SPDX-License-Identifier: GPL-3.0-or-later
"""The spiking algorithms against published results, other programs' answers, and their examples."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT
from gnuradio.neurojscc import algorithms as alg
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture(scope="module")
def data(shared):
    def read(name):
        path = shared / "algorithms" / name
        if path.suffix == ".npy":
            return np.load(path)
        return np.loadtxt(path, delimiter=",", skiprows=int(path.suffix == ".csv"))

    return read


@pytest.mark.parametrize("name", ["camera", "camera_sp10"])
@pytest.mark.parametrize("size", [3, 5])
def test_the_photograph_equals_scipys(data, name, size):
    expected = data(f"median/expected_{name}_median{size}.npy")
    assert_array_equal(alg.median_filter(data(f"median/{name}.npy"), size), expected)


def test_knn_gives_the_published_accuracies(data):
    train, test = data("digits/optdigits.tra"), data("digits/optdigits.tes")
    knn, published = (
        alg.KNN().fit(train[:, :64], train[:, 64]),
        data("digits/published_knn_accuracy.csv"),
    )
    scores = [100 * knn.set_params(k=k).score(test[:, :64], test[:, 64]) for k in range(1, 12)]
    print("accuracies:", np.round(scores, 2))
    assert_array_equal(np.round(scores, 2), published[:, 1])
    distances, _ = knn.set_params(k=12).kneighbors(test[:, :64])
    assert_array_equal(distances, np.sqrt(data("digits/expected_nn12_sqdist.npy").astype(float)))


@pytest.mark.parametrize(("column", "vigilance"), list(enumerate([0.5, 0.625, 0.75])))
def test_fuzzy_art_equals_artlib(data, column, vigilance):
    labels = alg.ART(vigilance, fuzzy=True, full_scale=16).fit_predict(
        data("digits/optdigits.tes")[:, :64]
    )
    assert_array_equal(labels, data("digits/expected_artlib_fuzzyart.csv")[:, column])


def test_piv_is_within_a_pixel_of_openpiv(data):
    flow = alg.piv(data("piv/exp1_001_a.npy"), data("piv/exp1_001_b.npy"), 32, 16)
    expected = data("piv/expected_openpiv_w32_o16.csv")
    apart = np.hypot(flow.dx.ravel() - expected[:, 2], flow.dy.ravel() - expected[:, 3])
    print(
        f"{np.sum(apart <= 1)} of {len(apart)} windows; median {np.median(apart):.3f} pixels apart"
    )
    assert np.sum(apart <= 1) >= 650


def test_coincidence_counts_equal_scipys(data):
    first, second = data("piv/exp1_001_a.npy") > 64, data("piv/exp1_001_b.npy") > 64
    for row, column, dx, dy, count, tied in data(
        "piv/expected_scipy_binary_gt64_w32_o16_max8.csv"
    ).astype(int):
        window = np.s_[row : row + 32, column : column + 32]
        result = alg.correlate(first[window], second[window], 8)
        assert result.values.max() == count and np.sum(result.values == count) == tied
        assert tied > 1 or result.shift == (dy, dx)


def script(name, *arguments):
    command = [sys.executable, ROOT / name, *arguments]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert finished.returncode == 0 and not finished.stderr, finished.stderr
    return finished.stdout


def example(name):
    return json.loads(script(f"examples/{name}.py"))


def test_ticks_follow_the_complexity_claims():
    races, medians = script("bench/spike_complexity.py", "300").split("\n\n")
    cells = np.array(re.findall(r"([\d.]+) \(([\d.]+)\)", races), float)
    assert len(cells) == 22
    assert_allclose(cells[:, 0], cells[:, 1], rtol=0.15)
    bounds = np.array(re.findall(r"\| (\d+) \| (\d+) \|$", medians, re.MULTILINE), int)
    assert len(bounds) == 5 and np.all(bounds[:, 0] <= bounds[:, 1])


def test_the_median_floor_finds_the_carrier_that_the_mean_hides():
    report = example("median_noise_floor")
    assert report["found_with_median"] == report["carriers"] != report["found_with_mean"]
    assert report["false_alarms"] == 0


def test_first_spike_fsk_matches_the_ideal_receiver():
    report = example("first_spike_fsk")
    assert report["error_rate"] == pytest.approx(report["ideal_error_rate"], rel=0.08)


def test_art_flags_the_stranger_alone():
    report = example("art_new_signal")
    assert report["categories"] == 4 and report["flagged"] == report["stranger_at"] == [70, 71, 72]


def test_event_frames_give_both_motions():
    report = example("event_optical_flow")
    for half in ("left", "right"):
        assert_allclose(report[half]["measured"], report[half]["true"], atol=0.2)


def test_the_rasters_are_drawn(tmp_path):
    script("examples/spike_rasters.py", tmp_path / "rasters.png")
    assert (tmp_path / "rasters.png").read_bytes().startswith(b"\x89PNG")

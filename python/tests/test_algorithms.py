# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc.algorithms against NumPy and SciPy, and its refusals."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gnuradio.neurojscc import algorithms as alg
from gnuradio.neurojscc.bench.algorithms import numpy_fuzzy_art
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal

TYPES = ["?", "u1", "i1", "u2", "i2", ">i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def random(shape, dtype="f8", seed=1):
    values = np.random.default_rng(seed).normal(0, 40, shape).clip(-127, 127)
    return values > 0 if dtype == "?" else (abs(values) if "u" in dtype else values).astype(dtype)


def cost(result):
    return result.neurons, result.ticks, result.spikes


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("length", [1, 9, 1001])
def test_order_along_the_last_axis_of_a_strided_array(dtype, length):
    values = random((length, 2, 20), dtype).T
    order = np.argsort(-values.astype(float), kind="stable")
    result = alg.sort(values)
    assert_array_equal(result.order, order)
    assert_array_equal(result.values, np.take_along_axis(values, order, -1), strict=True)
    assert_array_equal(alg.spike_max(values).index, values.argmax(-1))
    assert_array_equal(alg.spike_min(values, neurons=4).value, values.min(-1))
    assert_array_equal(alg.median(values).value, np.median(values.astype(float), -1))


@pytest.mark.parametrize("levels", [256, 65536, 1 << 20])
def test_long_sorts(levels):
    values = np.random.default_rng(1).integers(levels, size=100_000)
    order = np.argsort(-values, kind="stable")
    for result in (alg.sort(values, levels), alg.sort(values)):
        assert_array_equal(result.order, order)
        assert_array_equal(result.values, values[order])


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2"])
def test_a_long_sort_checks_the_range(dtype):
    values = np.resize(np.arange(5, 20, dtype=dtype), 30_000)
    assert_array_equal(alg.sort(values, 15, low=5).values, np.sort(values)[::-1])
    for low in (4, 6):
        with pytest.raises(ValueError, match="range"):
            alg.sort(values, 15, low=low)


def test_a_value_fires_at_levels_minus_itself():
    values = [3, 0, 7, 3]
    result = alg.sort(values, levels=8, simulate=True)
    assert cost(result) == cost(alg.sort(values, levels=8)) == (4, 8, 4)
    assert_array_equal(result.raster.matrix(), np.arange(1, 9)[:, None] == 8 - np.array(values))


def test_a_stated_resolution_ties_close_values():
    result = alg.spike_max([-0.9, 0.51, 0.54], levels=21, low=-1, resolution=0.1)
    assert (result.index, result.value, result.ticks, result.spikes) == (1, 0.51, 6, 2)


def test_the_cases_that_the_printed_circuits_get_wrong():
    assert alg.median([0, 0, 1, 2, 2, 2, 2], simulate=True).value == 2
    assert alg.spike_max([19, 21], 100, digits=2, simulate=True).value == 21
    assert alg.similarity([1, 0], [[10, 0], [1, 1]], simulate=True).nearest == 1


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "i2", "i8", "f4", "f8"])
@pytest.mark.parametrize("size", [1, 3, 5, 7, (3, 9), 13])
def test_median_filter_equals_scipy(dtype, size):
    image = random((15, 70), dtype)
    expected = ndimage.median_filter(image, size, mode="nearest")
    assert_array_equal(alg.median_filter(image, size), expected, strict=True)


def test_a_filter_costs_one_simulated_median_a_pixel():
    image = random((4, 5), "u1")
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 1, "edge"), (3, 3))
    simulated = alg.median(windows.reshape(4, 5, 9), simulate=True)
    assert_array_equal(simulated.value, alg.median_filter(image))
    assert cost(simulated) == cost(alg.median_filter_cost(image))


@pytest.mark.parametrize("window", [3, 15, 301])
def test_stream_medians_equal_scipy(window):
    samples, running = random(6000), alg.RunningMedian(window)
    expected = ndimage.median_filter(samples, window, mode="nearest")
    assert_array_equal(alg.median_filter(samples, window), expected)
    lagging = np.concatenate([running(piece) for piece in np.split(samples, [1, 8, 5000])])
    assert_array_equal(lagging[window // 2 :], expected[: -(window // 2)])


def test_lif_latencies_follow_the_closed_form():
    currents = np.array([-1, 0, 0.09, 0.11, 0.3, 1])
    with np.errstate(all="ignore"):
        ticks = np.ceil(np.log(1 - 0.1 / currents) / np.log(0.9) - 1e-9)
    result = alg.lif_module([1], currents[:, None] - 0.5, 0.5, leak=0.1)
    assert_array_equal(result.latencies, np.where(currents > 0.1, ticks, -1))
    assert cost(result) == (6, 256, 3)


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "f4"])
@pytest.mark.parametrize("shape", [(50,), (9, 13), (1, 6), (6, 1)])
def test_correlation_equals_scipy(dtype, shape):
    f, g = random(shape, dtype), random(shape, dtype, seed=2)
    expected = signal.correlate(g.astype(float), f.astype(float), method="direct")
    assert_allclose(alg.correlate(f, g).values, expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("shape", [(3000,), (40, 50)])
def test_a_wide_search_keeps_small_sums_beside_large_samples(shape):
    f, g = random(shape) * 1e-20, random(shape, seed=2) * 1e20
    expected = signal.correlate(g, f, method="direct")
    assert_allclose(alg.correlate(f, g).values, expected, rtol=0, atol=1e-8)
    f, g = np.zeros((2, *shape))
    f.flat[0], g.flat[-1], g.flat[3] = 1, 1e20, 0.5
    found = alg.correlate(f, g, tuple(side // 2 for side in shape))
    assert found.values.max() == found.values.sum() == 0.5


@pytest.mark.parametrize("least", [0, -128, -129, -(2**31) - 1])
@pytest.mark.parametrize("greatest", [127, 128, 256, 2**16, 2**31, 2**63 - 1])
def test_wide_integers_keep_their_values(least, greatest):
    assert alg.sort([1, least, greatest]).values.tolist() == [greatest, 1, least]


def test_piv_finds_a_fraction_of_a_pixel_and_admits_blank_windows():
    first = ndimage.gaussian_filter(random((64, 96)), 1)
    second = ndimage.shift(first, (2.3, -1.6), mode="grid-wrap")
    first[:, 64:] = 0
    flow = alg.piv(first, second, overlap=0)
    assert_allclose(flow.dy[:, :2], 2.3, atol=0.15)
    assert_allclose(flow.dx[:, :2], -1.6, atol=0.15)
    assert np.isnan(flow.dx[:, 2]).all() and flow.left.tolist() == [0, 32, 64]
    assert cost(flow) == cost(alg.piv(first, second, overlap=0, simulate=True))


@pytest.mark.parametrize(
    "names", [[7, 0, 3], [-1, 1, 5], ["b", 'a"', "é"], [0.5, 2.0, 1.0], [True, False, True]]
)
def test_knn_keeps_any_labels_through_a_file(tmp_path, names):
    templates, queries = random((90, 5)), random((60, 5), seed=2)
    labels = np.resize(names, 90)
    distances = np.linalg.norm(queries[:, None] - templates, axis=-1)
    knn = alg.KNN(k=1).fit(templates, labels)
    knn.save(tmp_path / "knn")
    for each in (knn, alg.KNN.load(tmp_path / "knn"), pickle.loads(pickle.dumps(knn))):
        assert_array_equal(each.predict(queries), labels[distances.argmin(1)], strict=True)
        found = each.set_params(k=4).kneighbors(queries)
        assert_array_equal(found[0], knn.kneighbors(queries)[0])
        assert_array_equal(found[1], distances.argsort(1)[:, :4])


def test_whole_templates_take_any_query_from_several_threads():
    knn = alg.KNN(k=1).fit([[0], [1], [2], [255]], [0, 1, 2, 3])
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(knn.predict, [[[1.6], [-5], [300]], [[1]]] * 200))
    assert [answer.tolist() for answer in answers] == [[2, 0, 3], [1]] * 200


def test_art_accepts_within_its_window_and_stops_at_its_cap():
    art = alg.ART(vigilance=4, max_categories=2).fit([[0], [2], [4], [9], [1]])
    assert art.labels_.tolist() == [0, 0, 1, -1, 0]
    assert art.templates_.tolist() == [[1], [4]]
    assert art.predict([[6], [6.1]]).tolist() == [1, -1]


@pytest.mark.parametrize("vigilance", [0.3, 0.6, 0.8])
def test_fuzzy_art_equals_numpy(vigilance):
    inputs = np.random.default_rng(1).random((500, 12))
    assert_array_equal(
        alg.ART(vigilance, fuzzy=True).fit_predict(inputs), numpy_fuzzy_art(inputs, vigilance)
    )


@pytest.mark.parametrize("settings", [{"fuzzy": True, "vigilance": 0.7}, {"resolution": 0.3}])
def test_art_resumes_from_a_file(tmp_path, settings):
    inputs = np.random.default_rng(1).random((400, 6))
    whole = alg.ART(learning_rate=0.3, **settings).fit(inputs)
    alg.ART(**whole.get_params()).fit(inputs[:150]).save(tmp_path / "art")
    resumed = alg.ART.load(tmp_path / "art")
    with pytest.raises(ValueError, match="NaN"):
        resumed.partial_fit([[0.5] * 6, [np.nan] * 6])
    assert_array_equal(resumed.partial_fit(inputs[150:]).labels_, whole.labels_[150:])
    assert_array_equal(resumed.templates_, whole.templates_)


def test_damaged_and_foreign_files_are_refused(tmp_path):
    alg.ART().fit([[1, 2]]).save(path := tmp_path / "art")
    with pytest.raises(ValueError, match="k-NN"):
        alg.KNN.load(path)
    path.write_bytes(path.read_bytes()[:-1])
    for name in (path, tmp_path / "missing"):
        with pytest.raises(ValueError, match=name.name):
            alg.ART.load(name)


EYE = np.eye(3)


@pytest.mark.parametrize(
    ("cause", "call"),
    [
        ("empty", lambda: alg.sort([])),
        ("empty", lambda: alg.median_filter(np.zeros((0, 4)))),
        ("empty", lambda: alg.KNN().fit(np.zeros((0, 2)), [])),
        ("axes", lambda: alg.spike_max(5)),
        ("axes", lambda: alg.median_filter(np.zeros((3, 3, 3)))),
        ("real numbers", lambda: alg.sort([1j])),
        ("real numbers", lambda: alg.sort([2**70])),
        ("range, 0 to 255", lambda: alg.sort([1, 256], levels=256)),
        ("range, 0 to 255", lambda: alg.spike_min([-1], levels=256)),
        ("range", lambda: alg.spike_max([2**32 + 1], levels=256)),
        ("between the levels", lambda: alg.sort([0.2, 0.4], levels=4)),
        ("levels", lambda: alg.sort([0], levels=0)),
        ("need levels", lambda: alg.sort([0], low=-1)),
        ("NaN", lambda: alg.sort([1, np.nan])),
        ("NaN", lambda: alg.spike_max([1, np.nan], levels=4)),
        ("NaN", lambda: alg.median_filter([1, np.nan, 2])),
        ("NaN", lambda: alg.similarity([np.inf, 0, 0], EYE)),
        ("NaN", lambda: alg.lif_module([1, 1, 1], EYE * np.nan)),
        ("NaN", lambda: alg.piv(EYE, EYE * np.nan, 2)),
        ("2 neurons", lambda: alg.spike_max([1, 2], neurons=1)),
        ("odd", lambda: alg.median([1, 2])),
        ("odd", lambda: alg.median_filter(EYE, 4)),
        ("odd", lambda: alg.RunningMedian(0)),
        ("negative", lambda: alg.median_filter(EYE, -3)),
        ("at most 255", lambda: alg.median_filter(EYE, 10**9 + 1)),
        ("do not fit", lambda: alg.RunningMedian(3, np.uint8)([300])),
        ("number of templates, 3", lambda: alg.KNN(k=4).fit(EYE, [0, 1, 2])),
        ("3 templates", lambda: alg.KNN().fit(EYE, [0, 1])),
        ("length 2", lambda: alg.KNN().fit(EYE, [0, 1, 2]).predict([[1, 2]])),
        ("not fitted", lambda: alg.KNN().predict(EYE)),
        ("full_scale", lambda: alg.ART(0.5, fuzzy=True).fit(2 * EYE)),
        ("whole number of ticks", lambda: alg.ART(0.5).fit(EYE)),
        ("biases", lambda: alg.lif_module([1, 1, 1], EYE, [0, 0])),
        ("one shape", lambda: alg.correlate([1, 2], [1, 2, 3])),
        ("max_shift", lambda: alg.correlate([1, 2], [1, 2], 2)),
        ("does not fit", lambda: alg.piv(EYE, EYE)),
        ("overlap", lambda: alg.piv(EYE, EYE, 2, 2)),
    ],
)
def test_bad_input_is_refused_with_its_cause(cause, call):
    with pytest.raises(ValueError, match=cause):
        call()


def test_ticks_stop_at_their_limit():
    assert alg.similarity([[1e30]] * 2, [[0]]).ticks == 2**64 - 1

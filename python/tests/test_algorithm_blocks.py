# SPDX-License-Identifier: GPL-3.0-or-later
"""The blocks of the spiking algorithms, in flowgraphs."""

import numpy as np
import pytest
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj
from gnuradio.neurojscc import algorithms as alg
from numpy.testing import assert_allclose, assert_array_equal

INDEX, FLOAT = "int32", "float32"


class Flow:
    """One block between sources and sinks of bytes, so that any type and length will do."""

    def __init__(self, block, inputs, types):
        self.top, self.types, self.sources, self.sinks = gr.top_block(), types, [], []
        for port, values in enumerate(inputs):
            self.sources.append(
                blocks.vector_source_b(list(values.tobytes()), False, values[0].nbytes)
            )
            self.top.connect(self.sources[-1], (block, port))
        self.widths = [
            block.output_signature().sizeof_stream_item(port) for port in range(len(types))
        ]
        for port, width in enumerate(self.widths):
            self.sinks.append(blocks.vector_sink_b(width))
            self.top.connect((block, port), self.sinks[-1])

    def results(self):
        return [
            np.array(sink.data(), np.uint8).reshape(-1, width).view(dtype).squeeze()
            for sink, width, dtype in zip(self.sinks, self.widths, self.types, strict=True)
        ]

    def run(self, most_items=10**7):
        for source in self.sources:
            source.rewind()
        for sink in self.sinks:
            sink.reset()
        self.top.run(most_items)
        return self.results()


@pytest.fixture(params=[1, 7, 4096])
def stream(request):
    """Runs a block with at most this many items a call, and returns its outputs."""
    return lambda block, inputs, *types: Flow(block, inputs, types).run(request.param)


@pytest.fixture(params=["uint8", "int16", "float32"])
def dtype(request):
    return request.param


def kind(dtype):
    return getattr(nj.item_type, dtype)


def random(shape, dtype, seed=1):
    values = np.random.default_rng(seed).uniform(0, 255, shape)
    return (values if dtype == "uint8" else 100 * values - 12000).astype(dtype)


def assert_cost(block, result):
    assert (block.neurons(), block.ticks(), block.spikes()) == (
        result.neurons,
        result.ticks,
        result.spikes,
    )
    assert block.invalid() == 0


@pytest.mark.parametrize("name", ["spike_min", "spike_max", "spike_median"])
def test_pickers(stream, dtype, name):
    values, block = random((150, 9), dtype), getattr(nj, name)(9, kind(dtype))
    expected = getattr(alg, name.replace("spike_median", "median"))(values)
    assert_array_equal(stream(block, [values], dtype, INDEX), [expected.value, expected.index])
    assert_cost(block, expected)


def test_sort(stream, dtype):
    values, block = random((20, 256), dtype), nj.spike_sort(256, kind(dtype))
    expected = alg.sort(values)
    assert_array_equal(stream(block, [values], dtype, INDEX), [expected.values, expected.order])
    assert_cost(block, expected)


def test_median_filters(stream, dtype):
    images = random((10, 8, 16), dtype)
    rows, samples = images.reshape(-1, 16), images.ravel()
    (filtered,) = stream(nj.spike_median(128, kind(dtype), 3, 8), [images], dtype)
    assert_array_equal(filtered, [alg.median_filter(image).ravel() for image in images])
    (filtered,) = stream(nj.spike_median(16, kind(dtype), 5), [rows], dtype)
    assert_array_equal(filtered, alg.median_filter(rows, (1, 5)))
    block, running = nj.spike_median(1, kind(dtype), 31), alg.RunningMedian(31, dtype)
    assert_array_equal(stream(block, [samples], dtype)[0], running(samples))
    assert_cost(block, running.cost)


def test_similarity_and_lif(stream, dtype):
    inputs, weights = random((120, 8), dtype), random((5, 8), dtype, seed=2)
    block, expected = nj.spike_similarity(8, weights, kind(dtype)), alg.similarity(inputs, weights)
    nearest, distances = stream(block, [inputs], INDEX, FLOAT)
    assert_array_equal(nearest, expected.nearest)
    assert_array_equal(distances, expected.distances.astype(FLOAT))
    assert_cost(block, expected)

    settings = {"bias": 3.0, "threshold": 20.0 * float(inputs.max()) ** 2, "leak": 0.01}
    block, expected = (
        nj.lif_module(8, weights, kind(dtype), **settings),
        alg.lif_module(inputs, weights, **settings),
    )
    assert_array_equal(stream(block, [inputs], INDEX)[0], expected.latencies)
    assert expected.spikes > 0
    assert_cost(block, expected)


def test_knn_from_a_file_or_from_lists(stream, dtype, tmp_path):
    inputs, templates, labels = random((120, 8), dtype), random((40, 8), dtype, seed=2), [0, 7] * 20
    knn = alg.KNN(k=5).fit(templates, labels)
    knn.save(tmp_path / "knn")
    given = nj.spike_knn(8, type=kind(dtype), templates=templates, labels=labels)
    given.set_k(5)
    for block in (nj.spike_knn(8, tmp_path / "knn", kind(dtype)), given):
        assert_array_equal(stream(block, [inputs], INDEX)[0], knn.predict(inputs))
        assert_cost(block, knn.cost_)
    given.save(tmp_path / "again")
    assert_array_equal(alg.KNN.load(tmp_path / "again").predict(inputs), knn.predict(inputs))


@pytest.mark.parametrize(
    "settings", [{"vigilance": 20000}, {"fuzzy": True, "vigilance": 0.6, "full_scale": 255}]
)
def test_art_saves_when_it_stops(stream, dtype, tmp_path, settings):
    inputs, path = random((200, 8), "uint8").astype(dtype), tmp_path / "art"
    block = nj.spike_art(8, type=kind(dtype), save_path=path, **settings)
    art = alg.ART(learning_rate=0.5, **settings).fit(inputs)
    categories, novel = stream(block, [inputs], INDEX, "uint8")
    assert_array_equal(categories, art.labels_)
    assert_array_equal(np.flatnonzero(novel), np.unique(categories, return_index=True)[1])
    assert_cost(block, art.cost_)
    assert_array_equal(alg.ART.load(path).templates_, art.templates_)
    watcher = nj.spike_art(8, path, kind(dtype), learn=False)
    assert_array_equal(stream(watcher, [inputs[:, ::-1]], INDEX)[0], art.predict(inputs[:, ::-1]))


@pytest.mark.parametrize("rows", [1, 16])
def test_correlation(stream, dtype, rows):
    f = random((60, rows, 256 // rows), dtype).squeeze()
    g = np.roll(f, 3, axis=-1)
    shifts, surfaces = stream(nj.spike_xcorr(256, kind(dtype), 4, rows, True), [f, g], FLOAT, FLOAT)
    expected = [alg.correlate(*pair, 4, subtract_mean=True) for pair in zip(f, g, strict=True)]
    assert_allclose(shifts, [np.flip(each.fine_shift) for each in expected], atol=1e-6)
    assert_array_equal(surfaces, [each.values.ravel().astype(FLOAT) for each in expected])
    assert np.all(shifts.reshape(60, -1)[:, 0].round() == 3)


def test_piv(stream, dtype):
    first = random((3, 32, 64), dtype)
    second = np.roll(first, (1, -2), (1, 2))
    block = nj.spike_xcorr(2048, kind(dtype), 4, 32, True, window=16, overlap=8)
    assert_array_equal(stream(block, [first, second], FLOAT)[0].round(), [[-2, 1] * 21] * 3)


NAN = np.nan
SPOILT = np.array([[1, 0, 0], [NAN, 9, -1], [0, 0, 1]], FLOAT)


@pytest.mark.parametrize(
    ("make", "dtype", "expected", "invalid"),
    [
        (lambda: nj.spike_max(3), FLOAT, [1, 9, 1], 1),
        (lambda: nj.spike_min(3), FLOAT, [0, -1, 0], 1),
        (lambda: nj.spike_max(3, levels=4), FLOAT, [1, 9, 1], 3),
        (lambda: nj.spike_sort(3), FLOAT, [[1, 0, 0], [9, -1, NAN], [1, 0, 0]], 1),
        (lambda: nj.spike_median(3), FLOAT, [0, -1, 0], 1),
        (lambda: nj.spike_median(3, window=3), FLOAT, [[1, 0, 0], [NAN, -1, -1], [0, 0, 1]], 1),
        (lambda: nj.spike_similarity(3, np.eye(3)), INDEX, [0, -1, 2], 1),
        (lambda: nj.spike_knn(3, k=1, templates=np.eye(3), labels=[4, 5, 6]), INDEX, [4, -1, 6], 1),
        (lambda: nj.spike_art(3), INDEX, [0, -1, 1], 1),
        (lambda: nj.spike_art(3, fuzzy=True), INDEX, [0, -1, 1], 3),
        (lambda: nj.lif_module(3, [[0.5, 0, 0.25]]), INDEX, [2, -1, 4], 1),
        (lambda: nj.spike_xcorr(3, max_shift=1), FLOAT, [0, 0, 0], 2),
    ],
)
def test_invalid_values_give_the_stated_result_and_are_counted(make, dtype, expected, invalid):
    block = make()
    inputs = [SPOILT] * block.input_signature().min_streams()
    assert_array_equal(Flow(block, inputs, [dtype]).run()[0], expected)
    assert block.invalid() == invalid


def test_a_second_start_is_silent_and_keeps_counting(capfd):
    block = nj.spike_sort(4)
    flow = Flow(block, [random((50, 4), FLOAT)], [FLOAT, INDEX])
    assert_array_equal(flow.run(), flow.run())
    assert block.spikes() == 2 * 50 * 4 * 4
    assert capfd.readouterr() == ("", "")


def test_setters_are_safe_while_running():
    art = nj.spike_art(8, vigilance=10**7, max_categories=50)
    flow = Flow(art, [random((500, 8), FLOAT)], [INDEX])
    flow.sources[0].set_repeat(True)
    flow.top.start(64)
    while art.spikes() < 20_000:
        art.set_vigilance(10**6 + art.spikes())
        art.set_learn(art.categories() < 50)
    flow.top.stop()
    flow.top.wait()
    assert np.unique(flow.results()[0]).tolist() == list(range(-1, 50))


@pytest.mark.parametrize(
    ("cause", "make"),
    [
        ("vlen", lambda: nj.spike_max(0)),
        ("levels", lambda: nj.spike_sort(8, levels=-1)),
        ("resolution", lambda: nj.spike_min(8, levels=4, resolution=NAN)),
        ("odd", lambda: nj.spike_median(8)),
        ("odd", lambda: nj.spike_median(1, window=4)),
        ("rows", lambda: nj.spike_median(10, window=3, rows=3)),
        ("vlen", lambda: nj.spike_similarity(2, np.eye(4))),
        ("empty", lambda: nj.lif_module(2, [])),
        ("either a file or templates", lambda: nj.spike_knn(2)),
        ("number of templates", lambda: nj.spike_knn(2, templates=np.eye(2), labels=[0, 1])),
        ("no-such", lambda: nj.spike_art(8, "no-such-file")),
        ("no-such", lambda: nj.spike_art(8, save_path="no-such-folder/file")),
        ("max_shift", lambda: nj.spike_xcorr(8)),
    ],
)
def test_bad_settings_are_refused_when_the_block_is_made(cause, make):
    with pytest.raises(ValueError, match=cause):
        make()


def test_a_file_must_fit_the_stream(tmp_path):
    alg.ART().fit(np.eye(3)).save(tmp_path / "art")
    with pytest.raises(ValueError, match="length 3, but vlen is 8"):
        nj.spike_art(8, tmp_path / "art")

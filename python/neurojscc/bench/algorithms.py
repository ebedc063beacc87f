# SPDX-License-Identifier: GPL-3.0-or-later
"""The spiking algorithms beside SciPy, OpenCV, faiss, NumPy and stock blocks, on one thread.

OpenCV and faiss are optional: without one, its rows are left out. A limit is the rate at which the
processor can just read the input, or just do the multiply-adds.
"""

import importlib.util
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage, signal
from scipy.spatial import distance
from threadpoolctl import threadpool_limits

from .. import algorithms
from .._native import circuits
from ..algorithms._arrays import Array
from . import Row, Settings, rate, run_peer
from ._circuit_blocks import flowgraphs

Work = Callable[[], object]


def _beside(
    seconds: float,
    work: str,
    unit: str,
    items: int,
    ours: Work,
    peers: dict[str, Work],
    limit: float | None = None,
) -> Iterator[Row]:
    speed = rate(ours, items, seconds)
    for name, peer in peers.items():
        yield Row(work, unit, speed, rate(peer, items, seconds), name, limit)


def _multiply_adds(seconds: float, dtype: str) -> float:
    """Return the most multiply-adds that the processor does in a second."""
    singles = rate(circuits.spin_multiply_adds, circuits.spin_multiply_adds(), seconds)
    return singles * 4 / np.dtype(dtype).itemsize


def _random(shape: int | tuple[int, ...], dtype: str) -> Array:
    chance = np.random.default_rng(1)
    if dtype.startswith("float"):
        return chance.standard_normal(shape).astype(dtype)
    return chance.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)  # type: ignore[call-overload,no-any-return]


def sorts(seconds: float) -> Iterator[Row]:
    shapes = {"16": (4096, 16), "1,024": (256, 1024), "1,000,000": (1, 1_000_000)}
    cases = [
        (dtype, name, shape)
        for dtype in ("uint8", "int16", "float32")
        for name, shape in shapes.items()
    ]
    standard = run_peer(
        "std_sort.py", seconds, *(f"{dtype}:{rows}:{length}" for dtype, _, (rows, length) in cases)
    )
    for (dtype, name, shape), peer in zip(cases, standard["rates"], strict=True):
        values, work = _random(shape, dtype), f"sort, {name} {dtype}"
        peers: dict[str, Work] = {
            "NumPy stable argsort": partial(np.argsort, values, kind="stable")
        }
        (row,) = _beside(
            seconds, work, "values/s", values.size, partial(algorithms.sort, values), peers
        )
        yield row
        yield Row(work, row.unit, row.ours, peer, "std::sort")


def medians(seconds: float) -> Iterator[Row]:
    for dtype, size in (
        ("uint8", 3),
        ("uint8", 5),
        ("uint8", 9),
        ("uint8", 15),
        ("int16", 5),
        ("float32", 3),
        ("float32", 5),
        ("float32", 7),
    ):
        image = _random((512, 512), dtype)
        peers: dict[str, Work] = {
            "SciPy": partial(ndimage.median_filter, image, size, mode="nearest")
        }
        if importlib.util.find_spec("cv2") and (dtype == "uint8" or size <= 5):
            import cv2

            cv2.setNumThreads(0)
            peers["OpenCV"] = partial(cv2.medianBlur, image, size)
        work, ours = (
            f"median filter, {size}x{size} {dtype}",
            partial(algorithms.median_filter, image, size),
        )
        yield from _beside(seconds, work, "pixels/s", image.size, ours, peers)
    stream = _random(1 << 15, "float32")
    for window in (5, 31, 101, 1001):
        ours = partial(algorithms.RunningMedian(window, stream.dtype), stream)
        peers = {"SciPy": partial(ndimage.median_filter, stream, window, mode="nearest")}
        yield from _beside(
            seconds, f"running median, {window} float32", "samples/s", stream.size, ours, peers
        )


def _one_by_one(search: Callable[[Array], object], queries: Array) -> None:
    for query in queries:
        search(query[None])


def neighbours(seconds: float) -> Iterator[Row]:
    if not importlib.util.find_spec("faiss"):
        return
    import faiss

    faiss.omp_set_num_threads(1)
    for count, features, dtype in (
        (10_000, 784, "uint8"),
        (4000, 64, "uint8"),
        (4000, 64, "float32"),
        (10_000, 200, "float32"),
    ):
        templates, queries = np.split(_random((count + 1000, features), dtype), [count])
        ours = algorithms.KNN(3).fit(templates, np.arange(count) % 10).predict
        index = faiss.IndexFlatL2(features)
        index.add(templates.astype(np.float32))
        floats, peer = queries.astype(np.float32), partial(index.search, k=3)
        work = f"k-NN, {count:,} x {features} {dtype}"
        limit = _multiply_adds(seconds, dtype) / templates.size if dtype == "float32" else None
        yield from _beside(
            seconds,
            f"{work}, batch",
            "queries/s",
            len(queries),
            partial(ours, queries),
            {"faiss": partial(peer, floats)},
            limit,
        )
        yield from _beside(
            seconds,
            f"{work}, singly",
            "queries/s",
            50,
            partial(_one_by_one, ours, queries[:50]),
            {"faiss": partial(_one_by_one, peer, floats[:50])},
        )


def numpy_fuzzy_art(inputs: Array, vigilance: float, choice: float = 1e-10) -> Array:
    """Fuzzy ART with fast learning, each input against all categories in one array operation."""
    coded = np.hstack([inputs, 1 - inputs])
    weights, divisors, count = np.empty_like(coded), np.empty(len(coded)), 0
    labels, least = np.empty(len(coded), int), vigilance * inputs.shape[1]
    for i, row in enumerate(coded):
        shared = np.minimum(weights[:count], row).sum(axis=1)
        choices = np.where(shared >= least, shared / divisors[:count], -1)
        if count == 0 or choices[winner := int(choices.argmax())] < 0:
            winner, weights[count], count = count, row, count + 1
        np.minimum(weights[winner], row, out=weights[winner])
        labels[i], divisors[winner] = winner, choice + weights[winner].sum()
    return labels


def resonance(seconds: float) -> Iterator[Row]:
    chance = np.random.default_rng(1)
    inputs = np.clip(
        chance.random((20, 64))[chance.integers(20, size=2000)]
        + chance.normal(0, 0.15, (2000, 64)),
        0,
        1,
    )
    for vigilance in (0.5, 0.75):
        art = algorithms.ART(vigilance, fuzzy=True).fit(inputs)
        work = f"fuzzy ART, 64 features, {len(art.templates_)} categories"
        yield from _beside(
            seconds,
            work,
            "inputs/s",
            len(inputs),
            partial(art.fit, inputs),
            {"NumPy": partial(numpy_fuzzy_art, inputs, vigilance)},
        )


def _fft_piv(first: Array, second: Array, window: int) -> Array:
    """The quickest FFT way: all windows at once, single precision, circular, whole pixels."""
    step = window // 2
    a, b = (
        fft.rfft2(sliding_window_view(frame, (window, window))[::step, ::step].astype(np.float32))
        for frame in (first, second)
    )
    product = a.conj() * b
    product[..., 0, 0] = 0  # subtracts the means
    peaks: Array = fft.irfft2(product).reshape(-1, window * window).argmax(axis=1)
    return peaks


def velocimetry(seconds: float) -> Iterator[Row]:
    for dtype, window in (
        ("uint8", 16),
        ("uint8", 32),
        ("uint8", 64),
        ("float32", 32),
        ("float32", 64),
    ):
        first = _random((384, 512), dtype)
        second = np.roll(first, (3, -2), (0, 1))
        ours = partial(algorithms.piv, first, second, window)
        yield from _beside(
            seconds,
            f"PIV, windows of {window} {dtype}",
            "windows/s",
            ours().dx.size,
            ours,
            {"SciPy FFT": partial(_fft_piv, first, second, window)},
        )


def maxima(seconds: float) -> Iterator[Row]:
    for length in (8, 64, 1024, 65536):
        rows = _random((2**18 // length, length), "float32")
        yield from _beside(
            seconds,
            f"spike_max, {length:,} float32",
            "values/s",
            rows.size,
            partial(algorithms.spike_max, rows),
            {"NumPy argmax": partial(rows.argmax, axis=1)},
            rate(rows.view(np.int32).max, rows.size, seconds),
        )


def _numpy_latencies(inputs: Array, weights: Array, leak: float) -> Array:
    currents = np.maximum(inputs @ weights.T, leak * (1 + 1e-6))
    ticks: Array = np.ceil(np.log1p(-leak / currents) / np.log1p(-leak))
    return ticks


def others(seconds: float) -> Iterator[Row]:
    for length in (9, 1001):
        rows = _random((2**18 // length, length), "float32")
        yield from _beside(
            seconds,
            f"median, {length:,} float32",
            "values/s",
            rows.size,
            partial(algorithms.median, rows),
            {"NumPy": partial(np.median, rows, axis=1)},
        )
    inputs, weights = np.split(_random((2256, 64), "float32") / 8, [2000])
    yield from _beside(
        seconds,
        "similarity, 256 x 64 float32",
        "inputs/s",
        len(inputs),
        partial(algorithms.similarity, inputs, weights),
        {"SciPy cdist": partial(distance.cdist, inputs, weights, "sqeuclidean")},
    )
    yield from _beside(
        seconds,
        "LIF module, 256 x 64 float32",
        "inputs/s",
        len(inputs),
        partial(algorithms.lif_module, inputs, weights, leak=0.05),
        {"NumPy closed form": partial(_numpy_latencies, inputs, weights, 0.05)},
        _multiply_adds(seconds, "float32") / weights.size,
    )


def correlations(seconds: float) -> Iterator[Row]:
    f, g = _random((2, 4096), "float32")
    for reach, method in ((32, "direct"), (4095, "fft")):
        shifts = 2 * reach + 1
        padded, mode = (np.pad(g, reach), "valid") if method == "direct" else (g, "full")
        yield from _beside(
            seconds,
            f"correlation, 4,096 float32, {shifts:,} shifts",
            "samples/s",
            len(f),
            partial(algorithms.correlate, f, g, reach),
            {f"SciPy {method}": partial(signal.correlate, padded, f, mode, method)},
            _multiply_adds(seconds, "float64") / shifts if method == "direct" else None,
        )


def _call_often(work: Work, times: int) -> None:
    for _ in range(times):
        work()


def single_calls(seconds: float) -> Iterator[Row]:
    short, long, image = _random(15, "float32"), _random(1024, "int16"), _random((16, 16), "uint8")
    weights, (f, g) = _random((32, 15), "float32") / 16, _random((2, 64), "float32")
    cases: dict[str, tuple[Work, str, Work]] = {
        "sort, 15 float32": (
            partial(algorithms.sort, short),
            "NumPy stable argsort",
            partial(np.argsort, short, kind="stable"),
        ),
        "sort, 1,024 int16": (
            partial(algorithms.sort, long),
            "NumPy stable argsort",
            partial(np.argsort, long, kind="stable"),
        ),
        "spike_max, 15 float32": (
            partial(algorithms.spike_max, short),
            "NumPy argmax",
            partial(np.argmax, short),
        ),
        "median, 15 float32": (
            partial(algorithms.median, short),
            "NumPy",
            partial(np.median, short),
        ),
        "median filter, 3x3 of 16 x 16 uint8": (
            partial(algorithms.median_filter, image),
            "SciPy",
            partial(ndimage.median_filter, image, 3, mode="nearest"),
        ),
        "similarity, 32 x 15 float32": (
            partial(algorithms.similarity, short, weights),
            "SciPy cdist",
            partial(distance.cdist, short[None], weights, "sqeuclidean"),
        ),
        "LIF module, 32 x 15 float32": (
            partial(algorithms.lif_module, short, weights, leak=0.05),
            "NumPy closed form",
            partial(_numpy_latencies, short, weights, 0.05),
        ),
        "correlation, 64 float32, 127 shifts": (
            partial(algorithms.correlate, f, g),
            "NumPy",
            partial(np.correlate, g, f, "full"),
        ),
    }
    times = 100  # between two readings of the clock, which take as long as a call
    for work, (ours, name, peer) in cases.items():
        many, peers = partial(_call_often, ours, times), partial(_call_often, peer, times)
        yield from _beside(seconds, f"one {work}", "calls/s", times, many, {name: peers})


def measure(settings: Settings) -> Iterator[Row]:
    with threadpool_limits(1):
        for group in (
            sorts,
            medians,
            neighbours,
            resonance,
            velocimetry,
            correlations,
            maxima,
            others,
            single_calls,
            flowgraphs,
        ):
            yield from group(settings.seconds)

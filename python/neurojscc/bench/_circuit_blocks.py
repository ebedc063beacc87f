# SPDX-License-Identifier: GPL-3.0-or-later
"""Each circuit's block in a flowgraph, beside the stock block where there is one.

A row's limit is the scheduler's: the same run, less the time inside the block's work().
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from gnuradio import blocks, gr

from .. import _native as nj
from . import Row
from ._flowgraph import looped

Maker = Callable[[], Any]


@contextmanager
def _counting_on_one_core() -> Iterator[None]:
    """One core, so that the figures do not depend on where the threads happen to run."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with patch.dict(os.environ, GR_CONF_PERFCOUNTERS_ON="True"):
            yield
    finally:
        os.sched_setaffinity(0, cores)


def _rates(block: Any, ports: int, seconds: float) -> tuple[float, float]:
    """Return input floats a CPU second of the whole flowgraph, and of all but the block's work."""
    graph = gr.top_block()
    inputs, outputs = block.input_signature(), block.output_signature()
    item_bytes = inputs.sizeof_stream_item(0)
    for port in range(inputs.min_streams()):
        values = np.random.default_rng(port).standard_normal(1 << 18, np.float32)
        graph.connect(looped(values, item_bytes), (block, port))
    for port in range(ports):
        graph.connect((block, port), blocks.null_sink(outputs.sizeof_stream_item(port)))
    start = time.process_time()
    graph.start()
    time.sleep(seconds)
    graph.stop()
    graph.wait()
    spent = time.process_time() - start
    floats = block.nitems_read(0) * item_bytes / 4
    return floats / spent, floats / (spent - block.pc_work_time_total() / gr.high_res_timer_tps())


def _cases() -> Iterator[tuple[str, Maker, Maker | None, str]]:
    for length in (8, 1024):
        peer = partial(blocks.argmax_fs, length)
        yield f"spike_max, {length:,}", partial(nj.spike_max, length), peer, "argmax_fs"
    yield "spike_min, 64", partial(nj.spike_min, 64), partial(blocks.min_ff, 64, 1), "min_ff"
    templates = np.random.default_rng(9).standard_normal((256, 64))
    labels = list(np.arange(len(templates)) % 10)
    alone: dict[str, Maker] = {
        "spike_sort, 64": partial(nj.spike_sort, 64),
        "spike_median, running 31": partial(nj.spike_median, 1, window=31),
        "spike_similarity, 256 x 64": partial(nj.spike_similarity, 64, templates),
        "spike_knn, 256 x 64": partial(nj.spike_knn, 64, templates=templates, labels=labels),
        "spike_art, 256 x 64": partial(nj.spike_art, 64, vigilance=80, max_categories=256),
        "spike_xcorr, 65 shifts of 1,024": partial(nj.spike_xcorr, 1024, max_shift=32),
        "lif_module, 256 x 64": partial(nj.lif_module, 64, templates / 64, leak=0.05),
    }
    for work, make in alone.items():
        yield work, make, None, ""


def flowgraphs(seconds: float) -> Iterator[Row]:
    for work, make, make_peer, peer_name in _cases():
        block, stock = make(), make_peer() if make_peer else None
        ports = stock.output_signature().max_streams() if stock else 1  # the same results from both
        with _counting_on_one_core():
            ours, limit = _rates(block, ports, seconds)
            peer = _rates(stock, ports, seconds)[0] if stock else None
        yield Row(f"flowgraph, {work} float32", "values/s", ours, peer, peer_name, limit)

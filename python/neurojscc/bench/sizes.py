# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's link at other sizes and firing rates."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import Row, Settings
from ._paper_link import paper_link, pytorch

SIZES = [  # lanes, filters, firing
    (16, 8, 0.05),
    (150, 3, 0.5),
    (333, 6, 0.15),
    (676, 2, 0.05),
    (676, 8, 0.001),
    (1500, 4, 0.01),
    (4096, 1, 0.02),
]


def measure(settings: Settings) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for lanes, filters, firing in SIZES:
            link = paper_link(settings, Path(folder), lanes, filters, firing)
            work = f"{lanes} lanes, K = {filters}, {100 * firing:g}% firing"
            stream = pytorch(settings, "stream", lanes, filters, firing)
            limit = link.limit(firing, in_flowgraph=True)
            yield Row(f"{work}, flowgraph", "steps/s", link.in_flowgraph(), *stream, limit)
            single = link.from_cpp(1)["steps_per_s"]
            yield Row(f"{work}, C++, single steps", "steps/s", single, *stream)
            ours = link.from_python(link.inputs)
            batch = pytorch(settings, "batch", lanes, filters, firing)
            yield Row(f"{work}, Python, batches", "steps/s", ours, *batch)

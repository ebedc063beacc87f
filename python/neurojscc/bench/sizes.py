# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's link at other sizes and firing rates."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import Row, Settings
from ._paper_link import paper_model, pytorch, random_spikes
from .link import flowgraph_rate

SIZES = [  # lanes, filters, firing
    (16, 8, 0.05),
    (150, 3, 0.5),
    (676, 2, 0.05),
    (676, 8, 0.001),
    (1500, 4, 0.01),
    (4096, 1, 0.02),
]


def measure(settings: Settings) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for lanes, filters, firing in SIZES:
            model = paper_model(lanes, filters, firing)
            model.save(Path(folder) / "link.safetensors")
            yield Row(
                f"{lanes} lanes, K = {filters}, {100 * firing:g}% firing, flowgraph",
                "steps/s",
                flowgraph_rate(model, random_spikes(8, lanes, firing), settings.seconds),
                *pytorch(settings, "stream", lanes, filters, firing),
            )

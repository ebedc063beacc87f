# SPDX-License-Identifier: GPL-3.0-or-later
"""Feeding and timing flowgraphs."""

import tempfile
from typing import Any

from gnuradio import blocks, gr
from numpy.typing import NDArray


def looped(items: NDArray[Any], item_bytes: int) -> gr.basic_block:
    """Return a source that repeats the items. A vector source would cost more than a small link."""
    with tempfile.NamedTemporaryFile() as file:
        items.tofile(file.name)
        return blocks.file_source(item_bytes, file.name, True)

# SPDX-License-Identifier: GPL-3.0-or-later
"""Feeding and timing flowgraphs."""

import tempfile
import time
from collections.abc import Sequence
from typing import Any

from gnuradio import blocks, gr
from numpy.typing import NDArray


def looped(items: NDArray[Any], item_bytes: int) -> gr.basic_block:
    """Return a source that repeats the items. A vector source would cost more than a small link."""
    with tempfile.NamedTemporaryFile() as file:
        items.tofile(file.name)
        return blocks.file_source(item_bytes, file.name, True)


def _item_bytes(block: gr.basic_block) -> int:
    return int(block.output_signature().sizeof_stream_item(0))


def _enlarge_buffer(block: gr.basic_block) -> None:
    block.set_max_output_buffer(0, -1)  # a run leaves its size here, which would win
    block.set_min_output_buffer(0, 1 << 18 if _item_bytes(block) <= gr.sizeof_gr_complex else 4096)


def items_per_cpu_second(
    source: gr.basic_block, chain: Sequence[gr.basic_block], seconds: float
) -> float:
    """Return the rate of the source's items through the chain, over all threads."""
    top, head = gr.top_block(), blocks.head(_item_bytes(source), 1)
    top.connect(source, head, *chain, blocks.null_sink(_item_bytes(chain[-1])))
    items, seconds = 256, max(seconds, 0.2)  # in less, starting the threads would be what is timed
    while True:
        head.reset()
        head.set_length(items)
        for block in (source, head, *(each for each in chain if each.name() == "copy")):
            _enlarge_buffer(block)
        start = time.process_time()
        top.run()
        if (spent := time.process_time() - start) > seconds / 2:
            return items / spent
        items = int(items * min(20, seconds / spent))


def scheduler_ceiling(item_bytes: int, length: int, seconds: float) -> float:
    """Return the rate through a chain of this many blocks that only copy."""
    chain = [blocks.copy(item_bytes) for _ in range(length)]
    return items_per_cpu_second(blocks.null_source(item_bytes), chain, seconds)

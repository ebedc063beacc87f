# SPDX-License-Identifier: GPL-3.0-or-later
"""Times spike_max beside GNU Radio's argmax in one flowgraph: stock_argmax.py SECONDS

Both the CPU time inside the block's work() and that of the whole flowgraph are reported. The limit
of the second is the same flowgraph with no block in it.
"""

import json
import os
import sys
import tempfile
import time

import numpy as np
from gnuradio import blocks, gr, neurojscc

VALUES = 1 << 25  # in one run


def run(make, length, path):
    """Return the CPU seconds of the block's work(), and of the whole flowgraph."""
    graph, block = gr.top_block(), make(length)
    graph.connect(
        blocks.file_source(4 * length, path, True), blocks.head(4 * length, VALUES // length), block
    )
    outputs = block.output_signature()
    for port in range(2 if outputs.max_streams() else 0):
        graph.connect((block, port), blocks.null_sink(outputs.sizeof_stream_item(port)))
    start = time.process_time()
    graph.run()
    return block.pc_work_time_total() / gr.high_res_timer_tps(), time.process_time() - start


def rates(make, length, path, seconds):
    runs = [run(make, length, path)]
    while sum(whole for _, whole in runs) < seconds:
        runs.append(run(make, length, path))
    return VALUES / np.mean(runs, axis=0)


def rows(path, seconds):
    makers = neurojscc.spike_max, blocks.argmax_fs, lambda length: blocks.null_sink(4 * length)
    for length in (8, 64, 1024):
        ours, peer, bare = (rates(make, length, path, seconds) for make in makers)
        for i, (part, limit) in enumerate((("work()", None), ("flowgraph", bare[1]))):
            work = f"spike_max {part}, {length:,} float32"
            yield {"work": work, "spike_max": ours[i], "argmax": peer[i], "limit": limit}


# On one core, so that the figures do not depend on where the threads happen to run.
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
os.environ["GR_CONF_PERFCOUNTERS_ON"] = "True"
with tempfile.NamedTemporaryFile() as file:
    np.random.default_rng(1).standard_normal(1 << 18, np.float32).tofile(file.name)
    print(json.dumps({"rows": list(rows(file.name, float(sys.argv[1])))}))

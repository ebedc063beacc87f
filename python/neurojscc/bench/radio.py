# SPDX-License-Identifier: GPL-3.0-or-later
"""The waveform blocks in flowgraphs, beside a chain of stock blocks."""

import json
import time
from collections.abc import Callable, Iterator

import numpy as np
from gnuradio import blocks, gr

from .._native import FrameLayout, ir_channel, spike_channel
from ..waveform import waveform_chain
from . import Row, Settings, run_peer

# The peer's pulse density, noise, echoes and fading.
LANES, STEPS, DENSITY, SIGMA = 676, 80, 0.05, 0.1
CHANNELS = {
    "awgn": json.dumps({"taps": [1, [0.3, 0.2], [0.1, -0.1]]}),
    "fading": json.dumps({"delays": [0, 1.3, 2.9], "powers": [1, 0.25, 0.0625], "doppler": 1e-5}),
}
B210 = 61.44e6  # samples a second
UNIT = "samples/s"

Chain = list[gr.basic_block]


def _frame(sps: int = 8, lanes: int = LANES) -> str:
    link = {"lanes": lanes, "steps": STEPS, "density": DENSITY, "sigma": SIGMA}
    return json.dumps({**link, "radio": {"sps": sps}})


def _spikes(lanes: int = LANES) -> gr.basic_block:
    pattern = np.random.default_rng(0).random(STEPS * lanes) < DENSITY
    return blocks.vector_source_b(pattern.astype(np.uint8).tolist(), True, lanes)


def _connect(
    source: gr.basic_block, items: int, chain: Chain, sink: gr.basic_block
) -> gr.top_block:
    size = source.output_signature().sizeof_stream_item(0)
    head, top = blocks.head(size, items), gr.top_block()
    for block in (source, head):
        block.set_max_output_buffer(0, -1)
        block.set_min_output_buffer(0, 1 << 16 if size == gr.sizeof_gr_complex else 4096)
    top.connect(source, head, *chain, sink)
    return top


def _items_per_cpu_second(
    source: gr.basic_block, make: Callable[[], Chain], seconds: float
) -> float:
    items = 1024
    while True:
        chain = make()
        sink = blocks.null_sink(chain[-1].output_signature().sizeof_stream_item(0))
        top, start = _connect(source, items, chain, sink), time.process_time()
        top.run()
        if (spent := time.process_time() - start) >= seconds / 2:
            return items / spent
        items = int(items * min(20.0, seconds / spent))


def _chain(
    channel: str, seconds: float, blind: bool = False, sps: int = 8, lanes: int = LANES
) -> float:
    frame = _frame(sps, lanes)
    samples = FrameLayout(frame).samples(STEPS) / STEPS if blind else lanes * sps
    return samples * _items_per_cpu_second(
        _spikes(lanes), lambda: waveform_chain(frame, channel, SIGMA, 1, blind), seconds
    )


def _receiver(locked: bool, seconds: float) -> float:
    """Time ir_sync and ir_detector on a looped recording of one frame, or of noise."""
    sink, chain = blocks.vector_sink_c(), waveform_chain(_frame(), "sdr", SIGMA, 1, True)[:2]
    if not locked:
        chain[1] = ir_channel(SIGMA, profile='{"gain": 1e-6}')
    _connect(_spikes(), STEPS, chain, sink).run()
    recording = blocks.vector_source_c(sink.data(), True)
    return _items_per_cpu_second(
        recording, lambda: waveform_chain(_frame(), blind=True)[2:], seconds
    )


def _slots(profile: str, seconds: float) -> float:
    return LANES * _items_per_cpu_second(
        _spikes(), lambda: [spike_channel(LANES, SIGMA, profile=profile)], seconds
    )


def measure(settings: Settings) -> Iterator[Row]:
    seconds = settings.seconds
    for name, channel in CHANNELS.items():
        report = run_peer("stock_chain.py", "--channel", name, "--seconds", seconds)
        peer = report["samples_per_cpu_s"], "stock blocks"
        yield Row(f"waveform chain, {name}", UNIT, _chain(channel, seconds), *peer)
        yield Row(f"blind chain, {name}", UNIT, _chain(channel, seconds, blind=True), *peer)
    for sps, lanes in ((4, 16), (32, 4096)):
        ours = _chain(CHANNELS["awgn"], seconds, sps=sps, lanes=lanes)
        yield Row(f"waveform chain, {lanes} lanes of {sps} samples", UNIT, ours)
    for state in ("locked", "searching"):
        ours = _receiver(state == "locked", seconds)
        yield Row(f"blind receiver, {state}", UNIT, ours, B210, "a B210")
    for name in ("awgn", "fading"):
        yield Row(f"spike_channel, {name}", "slots/s", _slots(name, seconds))

# SPDX-License-Identifier: GPL-3.0-or-later
"""The waveform blocks in flowgraphs, beside a chain of stock blocks."""

import json
from collections.abc import Iterator

import numpy as np
from gnuradio import blocks, gr

from .._native import FrameLayout, ir_channel, spike_channel
from ..model import Spikes
from ..waveform import waveform_chain
from . import Row, Settings, run_peer
from ._flowgraph import items_per_cpu_second, looped, scheduler_ceiling
from ._paper_link import STEPS, random_spikes

# The peer's pulse density, noise, echoes and fading.
LANES, DENSITY, SIGMA = 676, 0.05, 0.1
CHANNELS = {
    "awgn": json.dumps({"taps": [1, [0.3, 0.2], [0.1, -0.1]]}),
    "fading": json.dumps({"delays": [0, 1.3, 2.9], "powers": [1, 0.25, 0.0625], "doppler": 1e-5}),
}
B210 = 61.44e6  # samples a second
UNIT = "samples/s"


def _frame(sps: int = 8, lanes: int = LANES) -> str:
    link = {"lanes": lanes, "steps": STEPS, "density": DENSITY, "sigma": SIGMA}
    return json.dumps({**link, "radio": {"sps": sps}})


def _pattern(lanes: int = LANES) -> Spikes:
    return random_spikes(1, lanes, DENSITY)


def _chain(
    channel: str, seconds: float, blind: bool = False, sps: int = 8, lanes: int = LANES
) -> float:
    frame = _frame(sps, lanes)
    samples = FrameLayout(frame).samples(STEPS) / STEPS if blind else lanes * sps
    chain = waveform_chain(frame, channel, SIGMA, 1, blind)
    return samples * items_per_cpu_second(looped(_pattern(lanes), lanes), chain, seconds)


def _receiver(locked: bool, seconds: float) -> float:
    """Time ir_sync and ir_detector on a looped recording of one frame, or of noise."""
    modulator, channel, *receiver = waveform_chain(_frame(), "sdr", SIGMA, 1, True)
    if not locked:
        channel = ir_channel(SIGMA, profile='{"gain": 1e-6}')
    top, sink = gr.top_block(), blocks.vector_sink_c()
    source = blocks.vector_source_b(_pattern().ravel().tolist(), False, LANES)
    source.set_min_output_buffer(0, 1024)
    top.connect(source, modulator, channel, sink)
    top.run()
    recording = looped(np.array(sink.data(), np.complex64), gr.sizeof_gr_complex)
    return items_per_cpu_second(recording, receiver, seconds)


def _slots(profile: str, seconds: float) -> float:
    chain = [spike_channel(LANES, SIGMA, profile=profile)]
    return LANES * items_per_cpu_second(looped(_pattern(), LANES), chain, seconds)


def _stock(channel: str, seconds: float, sps: int = 8) -> tuple[float, str]:
    report = run_peer("stock_chain.py", "--channel", channel, "--sps", sps, "--seconds", seconds)
    return report["samples_per_cpu_s"], "stock blocks"


def measure(settings: Settings) -> Iterator[Row]:
    seconds = settings.seconds
    limit = scheduler_ceiling(gr.sizeof_gr_complex, 2, seconds)
    for name, channel in CHANNELS.items():
        peer = _stock(name, seconds)
        yield Row(f"waveform chain, {name}", UNIT, _chain(channel, seconds), *peer, limit)
        yield Row(f"blind chain, {name}", UNIT, _chain(channel, seconds, blind=True), *peer)
    for sps, lanes in ((4, 16), (13, 300), (32, 4096)):
        ours = _chain(CHANNELS["awgn"], seconds, sps=sps, lanes=lanes)
        work = f"waveform chain, {lanes} lanes of {sps} samples"
        yield Row(work, UNIT, ours, *_stock("awgn", seconds, sps), limit)
    for state in ("locked", "searching"):
        ours = _receiver(state == "locked", seconds)
        yield Row(f"blind receiver, {state}", UNIT, ours, B210, "a B210")
    for name in ("awgn", "fading"):
        yield Row(f"spike_channel, {name}", "slots/s", _slots(name, seconds))

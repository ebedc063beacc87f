# SPDX-License-Identifier: GPL-3.0-or-later
"""The blocks between an encoder and a decoder."""

import json
from os import PathLike

from gnuradio import gr

from ._native import (
    FrameLayout,
    describe_channel,
    ir_channel,
    ir_detector,
    ir_modulator,
    ir_sync,
)


def waveform_chain(
    frame: str | PathLike[str],
    channel: str = "awgn",
    sigma: float = 0.0,
    seed: int = 0,
    blind: bool = False,
) -> list[gr.basic_block]:
    """Return modulator, channel and receiver for a model, its path or a JSON frame format.

    Spikes go in, and detected spikes come out with an ``example_start`` tag on each example. A
    blind receiver finds frames by itself. The other is told the timing, the carrier and the taps,
    and expects examples of the model's length.
    """
    frame = FrameLayout(frame).format
    link = json.loads(frame)
    lanes, radio = link["lanes"], link["radio"]
    shape = {key: radio[key] for key in ("sps", "pulse_width", "pulse")}
    decision = {key: radio[key] for key in ("detector", "threshold", "false_alarm")}
    if blind:
        return [
            ir_modulator(lanes, radio["sps"], frame=frame),
            ir_channel(sigma, seed, profile=channel),
            ir_sync(frame),
            ir_detector(lanes, **shape, **decision),
        ]
    shape["step_period"] = radio["step_period"]
    known = describe_channel(channel, synchronised=True)
    return [
        ir_modulator(lanes, **shape),
        ir_channel(sigma, seed, profile=known),
        ir_detector(
            lanes, **shape, **decision, sigma=sigma, profile=known, seed=seed, steps=link["steps"]
        ),
    ]

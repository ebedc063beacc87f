#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Train a link on sampled signals, then classify a running stream of them in a flowgraph.

The signals are made-up ECG strips of three rhythms. For your own, give `neurojscc train --data`
class folders of WAV or .npy files.

    ./run python examples/train_on_signals.py
"""

import numpy as np
import pmt
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj
from numpy.typing import NDArray

RATE, SECONDS, SNR_DB = 250, 4, -8
# The waves of a beat, each as (seconds from the beat, width in seconds, height in mV).
NORMAL = [(-0.18, 0.025, 0.15), (0, 0.012, 1.0), (0.03, 0.012, -0.25), (0.26, 0.05, 0.3)]
WIDE = [(0, 0.04, 1.1), (0.09, 0.035, -0.5), (0.28, 0.07, -0.35)]
# Each rhythm's waves and its range of beats a minute.
RHYTHMS = {"normal": (NORMAL, (55, 90)), "fast": (NORMAL, (115, 160)), "wide": (WIDE, (55, 90))}


def strip(rhythm: str, random: np.random.Generator) -> NDArray[np.float32]:
    waves, rates = RHYTHMS[rhythm]
    t = np.arange(RATE * SECONDS) / RATE
    gaps = 60 / random.uniform(*rates) * random.normal(1, 0.03, 15)
    from_beats = t[:, None] - (np.cumsum(gaps) - random.uniform(1, 2))
    beats = sum(
        height * np.exp(-(((from_beats - at) / width) ** 2) / 2) for at, width, height in waves
    )
    drift = 0.15 * np.sin(2 * np.pi * 0.3 * t + random.uniform(0, 7))
    noise = random.normal(0, 0.02, len(t))
    return (random.uniform(0.7, 1.3) * np.sum(beats, axis=1) + drift + noise).astype(np.float32)


def classify_stream(model: nj.Model, samples: NDArray[np.float32]) -> list[str]:
    decision, decisions, graph = nj.rate_decision(model), blocks.message_debug(), gr.top_block()
    graph.connect(
        blocks.vector_source_f(samples),
        nj.delta_encoder(model=model),
        nj.snn_encoder(model),
        nj.spike_channel(model.lanes, model.sigma(SNR_DB)),
        nj.snn_decoder(model),
        decision,
    )
    graph.msg_connect(decision, "decisions", decisions, "store")
    graph.run()
    messages = map(decisions.get_message, range(decisions.num_messages()))
    return [str(pmt.dict_ref(message, pmt.intern("label"), pmt.PMT_NIL)) for message in messages]


def main() -> None:
    random = np.random.default_rng(0)
    model = nj.train([(strip(name, random), name) for name in list(RHYTHMS) * 60], snr=SNR_DB)

    truth = random.choice(list(RHYTHMS), 150)
    heard = classify_stream(model, np.concatenate([strip(name, random) for name in truth]))
    print(f"{np.sum(truth == heard)} of {len(truth)} new strips right at {SNR_DB} dB")


if __name__ == "__main__":
    main()

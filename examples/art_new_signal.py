# SPDX-License-Identifier: GPL-3.0-or-later
"""ART learns what a band usually holds, then flags a signal that it has not seen.

One flowgraph surveys the band and saves its categories. A second loads them and only watches.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from gnuradio import blocks, fft, gr, neurojscc

BINS, AVERAGED = 32, 64
USUAL = [range(0), range(3, 6), range(10, 18), range(24, 26)]  # the bins that each signal fills
STRANGER = range(19, 22)


def bursts(signals, chance):
    """Unit noise with, for each signal in turn, a burst that is 13 dB stronger in its bins."""
    gains = np.ones((len(signals), 1, BINS))
    for gain, occupied in zip(gains, signals, strict=True):
        gain[0, list(occupied)] = 10 ** (13 / 20)
    noise = chance.normal(size=(len(signals), AVERAGED, BINS, 2)) @ [1, 1j]
    return np.fft.ifft(gains * noise).ravel()


def listen(samples, art):
    """Feed averaged spectra in dB to the block, and return which of them were novel."""
    graph, novel = gr.top_block(), blocks.vector_sink_b()
    graph.connect(
        blocks.vector_source_c(samples.tolist(), False, BINS),
        fft.fft_vcc(BINS, True, []),
        blocks.complex_to_mag_squared(BINS),
        blocks.integrate_ff(AVERAGED, BINS),
        blocks.nlog10_ff(10, BINS),
        art,
        blocks.null_sink(gr.sizeof_int),
    )
    graph.connect((art, 1), novel)
    graph.run()
    return np.flatnonzero(novel.data()).tolist()


def main():
    chance = np.random.default_rng(1)
    survey, later = ([USUAL[i] for i in chance.integers(len(USUAL), size=100)] for _ in range(2))
    later[70:73] = [STRANGER] * 3
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "band.safetensors")
        # Two spectra of one signal are about 20 dB² apart, and those of two signals over 300.
        learner = neurojscc.spike_art(BINS, vigilance=100, learning_rate=0.1, save_path=path)
        listen(bursts(survey, chance), learner)
        flagged = listen(bursts(later, chance), neurojscc.spike_art(BINS, path, learn=False))
    report = {
        "categories": learner.categories(),
        "stranger_at": [i for i, signal in enumerate(later) if signal == STRANGER],
        "flagged": flagged,
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()

# SPDX-License-Identifier: GPL-3.0-or-later
"""16-FSK by the first spike: each tone charges a neuron, and the strongest fires first.

The race has 256 levels, and its error rate is that of the ideal noncoherent receiver.
"""

import json
import math

import numpy as np
from gnuradio import analog, blocks, digital, fft, gr, neurojscc

TONES, SYMBOLS, SNR_DB = 16, 100_000, 10.0  # Es/N0
LEVELS, FULL_SCALE = 256, 2.5  # a clean tone has a magnitude of 1


def ideal_error_rate(snr):
    return sum(
        (-1) ** (n + 1) * math.comb(TONES - 1, n) / (n + 1) * math.exp(-n / (n + 1) * snr)
        for n in range(1, TONES)
    )


def main():
    snr = 10 ** (SNR_DB / 10)
    sent = np.random.default_rng(1).integers(TONES, size=SYMBOLS)
    waves = np.exp(2j * np.pi * np.outer(range(TONES), range(TONES)) / TONES) / TONES

    graph, air = gr.top_block(), blocks.add_cc()
    modulator = digital.chunks_to_symbols_bc(waves.ravel().tolist(), TONES)
    graph.connect(blocks.vector_source_b(sent.tolist()), modulator, air)
    graph.connect(analog.noise_source_c(analog.GR_GAUSSIAN, (TONES * snr) ** -0.5, 1), (air, 1))

    race = neurojscc.spike_max(TONES, levels=LEVELS, resolution=FULL_SCALE / (LEVELS - 1))
    decisions = blocks.vector_sink_i()
    graph.connect(
        air,
        blocks.stream_to_vector(gr.sizeof_gr_complex, TONES),
        fft.fft_vcc(TONES, True, []),
        blocks.complex_to_mag(TONES),
        race,
        blocks.null_sink(gr.sizeof_float),
    )
    graph.connect((race, 1), decisions)
    graph.run()

    report = {
        "symbols": SYMBOLS,
        "error_rate": float(np.mean(sent != decisions.data())),
        "ideal_error_rate": ideal_error_rate(snr),
        "ticks_per_symbol": race.ticks() / SYMBOLS,
        "spikes_per_symbol": race.spikes() / SYMBOLS,
        "out_of_range": race.invalid(),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()

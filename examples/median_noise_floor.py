# SPDX-License-Identifier: GPL-3.0-or-later
"""A detector whose threshold follows the noise floor: the median of the neighbouring bins.

The noise slopes across the band, and a weak carrier sits beside one that is 30 dB stronger. A floor
from the mean of the same bins is pulled up by the strong carrier, and hides the weak one.
"""

import json

import numpy as np
from gnuradio import analog, blocks, fft, filter, gr, neurojscc

BINS, AVERAGED, SPECTRA, WINDOW = 512, 32, 20, 31
MARGIN = 3.0  # of the threshold over the floor, in power
CARRIERS = {60: 10.0, 68: 0.3, 250: 0.1, 400: 0.25}  # bin: amplitude


def main():
    graph, air = gr.top_block(), blocks.add_cc()
    noise = analog.noise_source_c(analog.GR_GAUSSIAN, 1.0, 1)
    graph.connect(noise, filter.fir_filter_ccf(1, [1.0, 0.6]), air)
    for port, (place, amplitude) in enumerate(CARRIERS.items(), 1):
        graph.connect(analog.sig_source_c(BINS, analog.GR_COS_WAVE, place, amplitude), (air, port))

    power = blocks.integrate_ff(AVERAGED, BINS)
    graph.connect(
        air,
        blocks.head(gr.sizeof_gr_complex, BINS * AVERAGED * SPECTRA),
        blocks.stream_to_vector(gr.sizeof_gr_complex, BINS),
        fft.fft_vcc(BINS, True, []),
        blocks.complex_to_mag_squared(BINS),
        power,
    )
    floor = neurojscc.spike_median(BINS, window=WINDOW)
    excess, excesses, spectra = (
        blocks.sub_ff(BINS),
        blocks.vector_sink_f(BINS),
        blocks.vector_sink_f(BINS),
    )
    graph.connect(power, excess, excesses)
    graph.connect(power, floor, blocks.multiply_const_ff(MARGIN, BINS), (excess, 1))
    graph.connect(power, spectra)
    graph.run()

    by_median = np.reshape(excesses.data(), (-1, BINS)) > 0
    by_mean = np.array(
        [
            spectrum > MARGIN * np.convolve(spectrum, np.ones(WINDOW) / WINDOW, "same")
            for spectrum in np.reshape(spectra.data(), (-1, BINS))
        ]
    )
    report = {
        "carriers": list(CARRIERS),
        "found_with_median": np.flatnonzero(by_median.mean(axis=0) > 0.5).tolist(),
        "found_with_mean": np.flatnonzero(by_mean.mean(axis=0) > 0.5).tolist(),
        "false_alarms": int(np.delete(by_median, list(CARRIERS), axis=1).sum()),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()

# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws a raster of each spiking algorithm from the simulator: spike_rasters.py PICTURE"""

import sys

import numpy as np
from gnuradio.neurojscc import algorithms
from gnuradio.neurojscc.figures import save_figure
from matplotlib.figure import Figure

VALUES = [3, 11, 6, 14, 1, 11, 8]
POINTS = [[0, 0], [1, 2], [2, 1], [5, 5], [6, 4], [4, 3]]


def results():
    watch = {"simulate": True}
    module = algorithms.lif_module(
        [1], [[0.08], [0.12], [0.16], [0.25], [0.5]], leak=0.1, max_ticks=24, **watch
    )
    yield "LIF module: drives 0.08 to 0.5, leak 0.1", module
    yield f"SpikeMax of {VALUES}", algorithms.spike_max(VALUES, 16, **watch)
    yield "SpikeMin of the same, 3 neurons", algorithms.spike_min(VALUES, 16, neurons=3, **watch)
    pairs = [19, 21, 27, 8, 24]
    yield f"Two-digit SpikeMax of {pairs}", algorithms.spike_max(pairs, 100, digits=2, **watch)
    yield f"Sort of {VALUES}", algorithms.sort(VALUES, 16, **watch)
    yield f"Median of {VALUES[:5]}", algorithms.median(VALUES[:5], **watch)
    yield "Similarity of (4, 4) to six points", algorithms.similarity([4, 4], POINTS, **watch)

    knn = algorithms.KNN(k=3).fit(POINTS, [0, 0, 0, 1, 1, 1])
    knn.predict([[3, 3]], **watch)
    yield "3-NN of (3, 3) among them", knn.cost_
    yield "ART on the six points, vigilance 6", algorithms.ART(6).fit(POINTS, **watch).cost_
    pulses = np.array([0, 1, 1, 0, 1, 0, 0, 1, 0, 0, 0, 0])
    yield (
        "Correlation: a shift of +2, of -3 to +3",
        algorithms.correlate(pulses, np.roll(pulses, 2), 3, **watch),
    )


def main(path):
    figure = Figure((10, 10), layout="constrained")
    for axes, (title, result) in zip(figure.subplots(5, 2).flat, results(), strict=True):
        result.raster.plot(axes).set_title(title, fontsize="medium")
    save_figure(figure, path, dpi=90)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])

# SPDX-License-Identifier: GPL-3.0-or-later
"""What a matched filter makes of uncoded transmission: a yardstick for that baseline's decoder.

Each class's template is its mean raster, so this receiver knows exactly when an example began.

    ./run python bench/uncoded_templates.py N-MNIST_FOLDER SNR_DB
"""

import math
import sys
from pathlib import Path

import numpy as np
from gnuradio import neurojscc as nj

DRAWS = 2


def read_part(model, folder):
    files = sorted(folder.glob("*/*.bin"))
    spikes = np.array([model.bin(nj.read_events(file)).ravel() for file in files])
    return spikes, np.array([int(file.parent.name) for file in files])


def main():
    folder, snr = Path(sys.argv[1]), 10 ** (float(sys.argv[2]) / 10)
    binning = nj.Model.create("paper", lanes=1)
    (known, classes), (sent, labels) = (read_part(binning, folder / p) for p in ("Train", "Test"))
    error_rate = math.erfc(0.5 / math.sqrt(2 * sent.mean() / snr)) / 2
    means = np.array([known[classes == k].mean(axis=0) for k in range(classes.max() + 1)])
    templates = error_rate + (1 - 2 * error_rate) * means
    random, right = np.random.default_rng(0), []
    for _ in range(DRAWS):
        detected = sent ^ (random.random(sent.shape) < error_rate)
        scores = detected @ templates.T - (templates**2).sum(axis=1) / 2
        right.append(scores.argmax(axis=1) == labels)
    print(f"{np.mean(right):.1%} of {len(labels)} examples")


if __name__ == "__main__":
    main()

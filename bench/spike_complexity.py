# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures the ticks of SpikeMax and of the median in the simulator: spike_complexity.py [TRIALS]

Values are uniform over 256 levels. Beside each mean is its expectation: a round whose winner is the
greatest of m values takes the sum over j = 1..256 of (j / 256)^m ticks.
"""

import sys

import numpy as np
from gnuradio.neurojscc import algorithms

LEVELS, LOT = 256, 100
chance = np.random.default_rng(1)
trials = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000


def expected_ticks(count, neurons):
    seen = [*range(neurons, count, neurons - 1), count]
    return np.power.outer(np.arange(1, LEVELS + 1) / LEVELS, seen).sum()


def spike_max_cell(count, neurons):
    if neurons > count:
        return ""
    lots = np.array_split(chance.integers(LEVELS, size=(trials, count)), -(-trials // LOT))
    ticks = sum(
        algorithms.spike_max(lot, LEVELS, neurons=neurons, simulate=True).ticks for lot in lots
    )
    return f"{ticks / trials:.1f} ({expected_ticks(count, neurons):.1f})"


print("| N | P = 2 | P = 4 | P = 16 | P = 64 | P = N |\n|---|---|---|---|---|---|")
for count in (4, 16, 64, 256, 1024):
    cells = {neurons: spike_max_cell(count, neurons) for neurons in sorted({2, 4, 16, 64, count})}
    print(f"| {count} |", " | ".join(cells[neurons] for neurons in (2, 4, 16, 64, count)), "|")

print("\n| N | Most ticks of the median | (N + 1) / 2 |\n|---|---|---|")
for count in (1, 3, 9, 25, 49):
    rows = chance.integers(chance.integers(1, LEVELS, (trials, 1)), size=(trials, count))
    most = max(algorithms.median(row, simulate=True).ticks for row in rows)
    print(f"| {count} | {most} | {(count + 1) // 2} |")

# SPDX-License-Identifier: GPL-3.0-or-later
"""Times whole trainings on N-MNIST at -20 dB, ours and PyTorch's: time_to_accuracy.py DATA PYTHON

PYTHON has PyTorch. Times are CPU seconds on one thread, with start-up, reading and the test.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

from gnuradio.neurojscc.bench import last_json, run_peer

PEERS = ["torch_link.py --epochs 60", "torch_conv_link.py --epochs 70 --batch 16 --decay 3"]
OURS = ["--epochs 25", "--epochs 60", "--preset best --epochs 50", "--preset best --epochs 110"]
SEEDS = (0, 1, 2)  # of ours; the peers take too long for more than one
CONDITIONS = ("--snr", -20, "--threads", 1)


def peer_accuracy(line: str, data: str, python: str) -> float:
    script, *options = line.split()
    accuracy = run_peer(script, data, *CONDITIONS, *options, python=python)["accuracy"]
    # One peer decides in several ways, and is given its best.
    return float(max(accuracy.values()) if isinstance(accuracy, dict) else accuracy)


def our_accuracy(options: str, data: str, seed: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        model, common = Path(folder, "link.safetensors"), ("--data", data, *CONDITIONS, "--json")
        last_json("neurojscc", "train", "--out", model, "--seed", seed, *options.split(), *common)
        return float(last_json("neurojscc", "eval", model, *common)["accuracy"])


def show(name: str, runs: list[Callable[[], float]]) -> None:
    before = os.times()
    accuracies = [run() for run in runs]
    after = os.times()
    spent = after.children_user + after.children_system
    spent -= before.children_user + before.children_system
    each = ", ".join(f"{accuracy:.2%}" for accuracy in accuracies)
    print(f"{name}: {mean(accuracies):.2%} ({each}) in {spent / len(runs):.1f} s", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    data, python = sys.argv[1:]
    for line in PEERS:
        show(line, [partial(peer_accuracy, line, data, python)])
    for options in OURS:
        show(f"train {options}", [partial(our_accuracy, options, data, seed) for seed in SEEDS])

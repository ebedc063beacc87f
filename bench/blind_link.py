#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Test tx and rx through a channel that shares no code with the module.

    ./run python bench/blind_link.py MODEL --data DATA --snr -8 -12 -16

The output of tx is cut into stretches of a few frames. Each gets its own delay, gain (0.01 to 10),
phase, carrier offset (up to 0.01 cycles a sample), wandering phase (0.1 rad in 10,000 samples),
clock offset (up to 20 ppm) and three echoes within two slots. The noise is set from the energy
received, so the frames' overhead is counted. The last line printed is JSON.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import fft

FRAMES_IN_A_STRETCH = 4
BLOCK, MARGIN = 1024, 64  # samples; within a block the clock's drift stands still


def command(*words):
    line = [sys.executable, "-m", "gnuradio.neurojscc", *map(str, words), "--json"]
    return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)


def propagate(samples, rng, sps, echoes):
    """Apply delay, clock offset and echoes, block by block in the frequency domain."""
    hop, lead = BLOCK - 2 * MARGIN, 3000
    padded = np.pad(samples, (lead, lead + 2 * BLOCK))
    starts = np.arange(0, len(samples) + lead, hop) * (1 + rng.uniform(-20e-6, 20e-6))
    starts += rng.uniform(0, lead - 2 * MARGIN)
    whole = starts.astype(int)
    spectra = fft.fft(np.lib.stride_tricks.sliding_window_view(padded, BLOCK)[whole])
    turns = 2j * np.pi * fft.fftfreq(BLOCK)
    paths = 1 + sum(
        size * np.exp(2j * np.pi * rng.random() - turns * rng.uniform(0, 2 * sps))
        for size in echoes
    )
    fractions = (paths * np.exp(np.outer(np.arange(257) / 256, turns))).astype(np.complex64)
    spectra *= fractions[np.rint(256 * (starts - whole)).astype(int)]
    return fft.ifft(spectra)[:, MARGIN:-MARGIN].ravel()


def turn(samples, rng):
    steps = 2 * np.pi * rng.uniform(-0.01, 0.01) + 1e-3 * rng.standard_normal(len(samples))
    phase = ((np.cumsum(steps) + rng.uniform(0, 2 * np.pi)) % (2 * np.pi)).astype(np.float32)
    return samples * (np.cos(phase) + 1j * np.sin(phase)) * np.float32(10 ** rng.uniform(-2, 1))


def energy(samples):
    return np.square(samples.view(np.float32)).sum(dtype=float)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model")
    parser.add_argument("--data", default="synthetic")
    parser.add_argument("--snr", type=float, nargs="+", default=[-8])
    parser.add_argument(
        "--echoes", type=float, nargs="*", default=[0.5, 0.35, 0.25], help="amplitudes"
    )
    parser.add_argument("--limit", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, data = np.random.default_rng(args.seed), ("--data", args.data, "--limit", args.limit)
    sps = command("inspect", args.model)["radio"]["sps"]

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "air.cf32"
        sent = command("tx", args.model, *data, "--out", path)
        frames = np.fromfile(path, np.complex64).reshape(sent["examples"], -1)
        slot_energy = energy(frames) / (sent["examples"] * sent["slots_per_example"])
        stretches = []
        for first in range(0, len(frames), FRAMES_IN_A_STRETCH):
            clean = frames[first : first + FRAMES_IN_A_STRETCH].ravel()
            impaired = turn(propagate(clean, rng, sps, args.echoes), rng)
            stretches.append((impaired, slot_energy * energy(impaired) / energy(clean)))
        for snr in args.snr:
            with path.open("wb") as file:
                for samples, received_energy in stretches:
                    noise = rng.standard_normal(2 * len(samples), np.float32).view(np.complex64)
                    (
                        samples + noise * np.float32(np.sqrt(received_energy / 10 ** (snr / 10)))
                    ).tofile(file)
            received = command("rx", args.model, "--in", path)
            decisions = received["decisions"]
            right = sum(sent["labels"][one["sequence"]] == one["label"] for one in decisions)
            row = {
                "snr_db": snr,
                "measured_snr_db": received["snr_db"],
                "found": len(decisions) / sent["examples"],
                "accuracy": right / sent["examples"],
                "eval_accuracy": command("eval", args.model, *data, f"--snr={snr}")["accuracy"],
            }
            print(
                f"{snr:6g} dB: {row['found']:6.1%} found, {row['accuracy']:6.1%} right; "
                f"eval {row['eval_accuracy']:6.1%}",
                flush=True,
            )
            rows.append(row)
    print(
        json.dumps({"examples": sent["examples"], "overhead_db": sent["overhead_db"], "rows": rows})
    )


if __name__ == "__main__":
    main()

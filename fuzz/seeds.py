# SPDX-License-Identifier: GPL-3.0-or-later
"""Write small valid inputs for the fuzzers: one folder for each extension, packets and models."""

import struct
import sys
import wave
from pathlib import Path

import numpy as np
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.bench._formats import WRITERS, random_events


def place(kind: str, name: str = "") -> Path:
    folder = Path(sys.argv[1]) / kind
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{name or 'seed'}.{kind}"


events = random_events(12, (30, 30), gap=300)
for file_name, (write, _) in WRITERS.items():
    stem, extension = file_name.replace(".txt", ".csv").split(".")
    place(extension, stem).write_bytes(write(events, (34, 34)))
place("csv").write_text('\ufeffTake 1\n# y;x;"t [ms]";p;note\n1;2;"0,5";true;a\r\n;;\n3;4;1e1;-1;b')

spikes = np.eye(6, dtype=np.uint8).reshape(2, 3, 2, 3)
matrix = np.array(events.tolist(), np.float32)
for name, array in {"rows": matrix, "columns": matrix.T.copy().T, "spikes": spikes.T}.items():
    np.save(place("npy", name), array)
np.save(place("npy", "signal"), matrix[:, :2])
np.savez(place("npz", "set"), spikes=spikes, labels=["a", "é"])
np.savez_compressed(place("npz", "numbered"), spikes=spikes * 1.0, labels=[3, 4])
with wave.open(str(place("wav")), "wb") as sound:
    sound.setparams((2, 2, 8000, 0, "NONE", ""))
    sound.writeframes(bytes(range(64)))

place("packets").write_bytes(struct.pack("=B4IBI", 16, 1 << 16, 5000, 2, 9, 4, 1 << 31))

for name, recording in {"events": events, "signal": matrix[:, 1], "spikes": spikes}.items():
    binning = {"pool": 8} if name == "events" else {}
    pairs = [(recording, label) for label in "abab"]
    options = {"lanes": 2, "epochs": 1, "progress": False, **binning}
    nj.train(pairs, preset="paper", **options).save(place("model", name))

# SPDX-License-Identifier: GPL-3.0-or-later
"""Sizes that cannot fit are refused, naming the limit, before they take any memory."""

import subprocess
import sys

import numpy as np
import pytest

# Far less than any of these would need, so a refusal that came late would fail another way.
LITTLE_MEMORY = ["prlimit", f"--data={2 << 30}"]
HIDDEN = "[[encoder]]\nneurons = {}\n[[encoder]]"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    events = np.zeros(50, [(field, np.int64) for field in "txyp"])
    events["t"], events["x"], events["y"] = np.outer([10_000, 26, 14], np.arange(50))
    events["p"][::2] = 1
    for name in "ab":
        (folder / "camera" / name).mkdir(parents=True)
        np.save(folder / "camera" / name / "0.npy", events)
    np.savez(folder / "long.npz", spikes=np.ones((4, 8192, 4), np.uint8), labels=[0, 1, 0, 1])
    for neurons in (10**5, 10**6, 10**7):
        (folder / f"{neurons}.toml").write_text(HIDDEN.format(neurons))
    return folder


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ("--lanes 65537", "between 1 and 65536"),
        ("--lanes 99999999999999999999", "between 1 and 65536"),
        ("--steps 65537", "between 1 and 65536"),
        ("--network 10000000.toml", "between 1 and 1048576"),
        (
            "--data camera --pool 32 --network 1000000.toml",
            "weights are over the limit of 536870912",
        ),
        ("--data camera --sensor 30000x30000", "8388608 pixels"),
        ("--data camera --pool 1", "between 1 and 1048576"),
        ("--data camera --pool 2 --steps 1000", "between 1 and 268435456"),
        ("--data camera --pool 8 --steps 1000 --batch 4096", "limit of 8192 MB"),
        ("--data long.npz --lanes 65536", "limit of 268435456 slots"),
        ("--data long.npz --network 100000.toml", "limit of 8192 MB"),
    ],
)
def test_the_command(cli, folder, options, limit):
    line = [*LITTLE_MEMORY, *cli.line("train", "--out", "model", "--threads", 1, *options.split())]
    finished = subprocess.run(line, cwd=folder, capture_output=True, text=True, timeout=60)
    assert finished.returncode == 1 and limit in finished.stderr, finished.stderr


CALLS = {
    "Model.create(lanes=65537)": "65536",
    "Model.create(steps=65537)": "65536",
    "Model.create(steps=-1)": "steps cannot be -1",
    "Model.create(inputs=(2, 1024, 1024))": "1048576",
    "Model.create(inputs=4, steps=65536, lanes=65536)": "268435456 slots",
    "Model.create(inputs=4, steps=65536, network=hidden(10**6), busy_lanes=2)": "8192 MB",
    "Model.create(network=hidden(10**7))": "1048576",
    "Model.create(network=hidden(50_000), transmitters=16, shared_slots=True)": "33554432",
    "train([('camera/a/0.npy', 'ab'[i % 2]) for i in range(10**5)], pool=2, steps=580)": "memory",
    "event_source(sensor=[30000, 30000])": "8388608 pixels",
    "delta_encoder(channels=1025)": "1024",
    "spike_channel(2**20 + 1)": "1048576",
    "ir_modulator(2**20 + 1)": "1048576",
    "ir_detector(2**20 + 1)": "1048576",
    "link_monitor(2**20 + 1)": "1048576",
    'ir_sync(\'{"lanes": 1, "steps": 65536}\')': "65535",
    "transmitter(Model.create(inputs=1, lanes=4, radio={'step_period': 2**20}))": "268435456",
    "online_encoder(Model.create(inputs=1, lanes=4, steps=2049))": "2048",
    "spike_sort(2**24 + 1)": "16777216",
    "spike_art(2**20 + 1)": "1048576",
}


def test_python_and_blocks(folder):
    script = f"""
from gnuradio.neurojscc import *
def hidden(neurons):
    return {{"encoder": [{{"neurons": neurons}}, {{}}]}}
for call in {list(CALLS)}:
    try:
        print(eval(call))
    except ValueError as error:
        print(error)
"""
    line = [*LITTLE_MEMORY, sys.executable, "-c", script]
    finished = subprocess.run(line, cwd=folder, capture_output=True, text=True, timeout=60)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    for (call, limit), said in zip(CALLS.items(), finished.stdout.splitlines(), strict=True):
        assert limit in said, call

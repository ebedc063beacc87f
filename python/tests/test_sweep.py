# SPDX-License-Identifier: GPL-3.0-or-later
import csv
import json
import subprocess
import time

import numpy as np
import pytest
from conftest import ROOT
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.sweep.plan import read_plan

SWEEP = """
data = "data"
[train]
lanes = 16
epochs = 3
seed = [0, 1]
[test]
snr = [-20, 0]
draws = 1
[[experiment]]
label = "=joint $_ at {snr} dB"
snr = [-10, 0]
test = { curve = 3 }
[[experiment]]
rule = "online"
[[plot]]
x = "snr"
"""
# Shared memory between the ranks, and only loopback for the launcher.
MPIRUN = "mpirun -n 2 --oversubscribe --allow-run-as-root --mca pml ob1 --mca btl self,vader "
MPIRUN += "--mca oob_tcp_if_include lo"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("sweep"), np.random.default_rng(0)
    (folder / "data").mkdir()
    for part in ("train", "test"):
        labels = np.arange(100) % 2
        spikes = random.random((100, 20, 30)) < 0.1 + 0.2 * (
            np.arange(30) % 2 == labels[:, None, None]
        )
        np.savez(folder / "data" / f"{part}.npz", spikes=spikes.astype(np.uint8), labels=labels)
    (folder / "a.toml").write_text(SWEEP)
    return folder


@pytest.fixture(scope="module")
def alone(cli, folder):
    report = cli("sweep", folder / "a.toml", "--out", folder / "alone", "--threads", 1)
    return report, (folder / "alone" / "a.json").read_text()


def test_a_sweep_writes_tables_and_plots(alone, folder):
    report, text = alone
    assert (report["points"], report["reused"]) == (12, 0)
    assert [name.split(".")[-1] for name in report["files"]] == ["csv", "json", "png", "pdf"]
    curves = report["curves"]["a"]
    assert list(curves) == ["=joint $_ at -10 dB", "=joint $_ at 0 dB", "jscc"]
    noisy, clean = curves["=joint $_ at 0 dB"]
    assert noisy["high"] < clean["low"] < clean["accuracy"] <= clean["high"]

    points = json.loads(text)["points"]
    rows = list(csv.DictReader((folder / "alone" / "a.csv").read_text().splitlines()))
    assert [float(row["accuracy"]) for row in rows] == [point["accuracy"] for point in points]
    assert rows[0]["label"].startswith("'=joint")
    assert len(points[0]["curve"]) == 3 and points[0]["curve"][-1][1] == points[0]["accuracy"]


def test_mpi_gives_the_same_numbers(cli, alone, folder, no_network):
    # Open MPI 5 will use loopback only where there is nothing else.
    loopback = [*no_network, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    line = cli.line("sweep", folder / "a.toml", "--out", folder / "mpi", "--json")
    finished = subprocess.run(
        loopback + MPIRUN.split() + line, capture_output=True, text=True, timeout=300
    )
    assert finished.returncode == 0, finished.stderr
    assert json.loads(finished.stdout)["points"] == 12
    assert (folder / "mpi" / "a.json").read_text() == alone[1]


def test_a_killed_sweep_resumes_to_the_same_numbers(cli, alone, folder):
    words = ["sweep", folder / "a.toml", "--out", folder / "killed", "--quiet"]
    with subprocess.Popen(cli.line(*words, "--threads", 1)) as sweep:
        while sweep.poll() is None and not list(folder.glob("killed/points/*.json")):
            time.sleep(0.002)
        sweep.kill()
    assert 0 < cli(*words, "--threads", 2)["reused"] < 12
    assert (folder / "killed" / "a.json").read_text() == alone[1]


def test_a_failed_point_is_reported_and_loses_no_other(cli, folder):
    (folder / "b.toml").write_text(
        'data = "data"\n[train]\nepochs = 1\nlanes = [0, 8]\n[test]\nchannel = ["awgn", "fog"]'
    )
    message = cli.refusal("sweep", folder / "b.toml", "--out", folder / "failed")
    assert "3 of 4 points failed" in message and "lanes must be between" in message
    points = json.loads((folder / "failed" / "b.json").read_text())["points"]
    assert ["accuracy" in point for point in points] == [False, False, True, False]
    assert "fog" in points[3]["error"] and (folder / "failed" / "b.png").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[train", "c.toml"),
        ("[train]\nsnr = 0", "names no data"),
        ("[trian]", "not 'trian'"),
        ("[train]\nsnr = nan", "finite"),
        ("[train]\nsnr = []", "empty"),
        ("[experiment]\nsnr = 0", r"\[\[experiment\]\]"),
        ('[[plot]]\nx = "colour"', "not 'colour'"),
        ('[[plot]]\nname = "../up"', "letters"),
        ("[train]\n" + "".join(f"a{i} = [1, 2]\n" for i in range(40)), "at most 100000"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, cause):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_plan(tmp_path / "c.toml")


@pytest.mark.parametrize("file", sorted(ROOT.glob("examples/sweeps/*.toml")), ids=lambda f: f.name)
def test_the_shipped_sweeps_ask_for_links_that_can_be_made(file):
    for point in {point.label: point for point in read_plan(file, "synthetic").points}.values():
        link = {k: v for k, v in point.train.items() if k not in ("crop", "polarity", "classes")}
        assert nj.Model.create(**link, inputs=50).scheme == point.train.get("scheme", "jscc")

# SPDX-License-Identifier: GPL-3.0-or-later
"""Commands that are killed, whose disk fails them, or that are told to overwrite their input."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import wait_until
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.bench._formats import random_events
from gnuradio.neurojscc.cli import COMMANDS, main

OPTIONS = {"steps": 10, "epochs": 2, "lanes": 40, "progress": False}


def test_a_killed_training_resumes_from_its_last_checkpoint(tmp_path):
    checkpoint = tmp_path / "checkpoint"
    script = f"""
import os
from gnuradio.neurojscc import training
training.CHECKPOINT_SECONDS = 0.02
def kill(report):
    if report.epoch >= 1:
        os.kill(os.getpid(), 9)
training.train("synthetic", checkpoint={str(checkpoint)!r}, on_progress=kill, **{OPTIONS})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    reports = []
    resumed = nj.train(
        "synthetic", checkpoint=checkpoint, resume=True, on_progress=reports.append, **OPTIONS
    )
    assert reports[0].epoch > 0.5
    assert resumed.describe() == nj.train("synthetic", **OPTIONS).describe()


def test_running_the_command_again_keeps_what_a_killed_one_learnt(cli, inputs, tmp_path):
    words = ["train", "--data", inputs / "set", "--lanes", 8, "--epochs", 300, "--out"]
    script = f"""
import os
from gnuradio.neurojscc import cli, training
training.CHECKPOINT_SECONDS = 0
training._line = lambda report: os.kill(os.getpid(), 9)
cli.main({list(map(str, [*words, tmp_path / "model"]))})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    shutil.copy(tmp_path / "model.checkpoint", tmp_path / "other.checkpoint")
    assert "resuming" in cli.run(*words, tmp_path / "model").stderr
    assert "resuming" not in cli.run(*words, tmp_path / "unbroken").stderr
    assert (tmp_path / "model").read_bytes() == (tmp_path / "unbroken").read_bytes()
    assert cli(*words, tmp_path / "other", "--snr", 3)["history"][0]["epoch"] < 20


@pytest.fixture(scope="module")
def inputs(cli, tmp_path_factory):
    """A folder with all that the commands below read."""
    folder = tmp_path_factory.mktemp("inputs")
    for seed, name in enumerate(["train/3", "train/7", "test/3", "test/7"]):
        (folder / "set" / name).mkdir(parents=True)
        np.save(folder / "set" / name / "a.npy", random_events(2500, (34, 34), gap=100, seed=seed))
    shutil.copy(folder / "set/test/3/a.npy", folder / "events.npy")
    shutil.copy(nj.Model.load().path, folder / "model")
    (folder / "network.toml").write_text("[[encoder]]")
    (folder / "a.toml").write_text('data = "set"\n[train]\nepochs = 1\nlanes = 8')
    cli("tx", "demo", "--limit", 2, "--out", folder / "air", "--log", folder / "tx")
    cli("rx", "demo", "--in", folder / "air", "--log", folder / "rx")
    return folder


# Each way to write a file, into the folder OUT, and what must survive if that disk is full: the
# report, or files that are saved elsewhere.
WRITERS = {
    "demo --picture OUT/a.png": "report",
    "train --data set --epochs 1 --out OUT/model": {"model"},
    "eval model --data set --plot OUT/a.png": "report",
    "run model --data set --plot OUT/a.png": "report",
    "tx model --data set --out OUT/air": None,
    "tx model --data set --out OUT/air.cf32": None,
    "tx model --data set --out spare.cf32 --log OUT/log": None,
    "rx model --in air --log OUT/log": None,
    "score tx rx --plot OUT/a.png": "report",
    "sweep a.toml --out OUT": {"a.json", "KEY.safetensors", "KEY.json"},
    "inspect set --plot OUT/a.png": "report",
    "convert events.npy OUT/a.csv": None,
    "record --data events.npy --duration 0.1 --label a --out OUT": None,
}


def test_no_command_is_left_out():
    assert {words.split()[0] for words in WRITERS} == set(COMMANDS) - {"doctor", "bench"}


@pytest.fixture
def on_disk(cli, inputs, tmp_path):
    """Run a command with OUT on a small disk of its own, which ``prepare`` may fill or lock.

    Return how it finished, and the sizes of the files that it left there.
    """
    isolated = ["unshare", "-m" if os.geteuid() == 0 else "-rm"]
    if subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("needs a mount namespace")

    def run(words, prepare, temporary=tmp_path):
        (disk := tmp_path / "disk").mkdir()
        script = f"""mount -t tmpfs -o size=64k none "$DISK" && {prepare} && "$@"; status=$?
            find "$DISK" -type f ! -name filler -printf '%f %s\\n' >"$DISK.files"; exit $status"""
        finished = subprocess.run(
            [*isolated, "sh", "-c", script, "sh"]
            + cli.line(*(word.replace("OUT", str(disk)) for word in words.split()), "--json"),
            cwd=inputs,
            capture_output=True,
            text=True,
            env={**os.environ, "TMPDIR": str(temporary), "DISK": str(disk)},
            timeout=120,
        )
        assert finished.returncode == 1 and "Traceback" not in finished.stderr, finished.stderr
        return finished, dict(map(str.split, (tmp_path / "disk.files").read_text().splitlines()))

    return run


def filling(kilobytes):
    return f'head -c {kilobytes}k /dev/zero >"$DISK/filler"'


def rescued_by(finished):
    return [Path(name) for name in re.findall(r"it is in (\S+) instead", finished.stderr)]


@pytest.mark.parametrize("words", WRITERS)
def test_a_read_only_disk_is_refused_before_the_work(on_disk, words):
    finished, left = on_disk(words, 'mount -o remount,ro "$DISK"')
    assert "Read-only" in finished.stderr.splitlines()[-1]
    assert not (left or finished.stdout or rescued_by(finished) or "epoch" in finished.stderr)


@pytest.mark.parametrize("words", WRITERS)
def test_a_full_disk_is_named_and_loses_no_finished_work(on_disk, words):
    # With room for the start of a file, unless a whole one would fit into that.
    finished, left = on_disk(words, filling(64 if re.search("log|sweep", words) else 60))
    assert "No space left" in finished.stderr.splitlines()[-1]
    assert left in ({}, {"log": "0"})
    if WRITERS[words] == "report":
        assert json.loads(finished.stdout).keys() & {"accuracy", "recordings"}
    elif WRITERS[words]:
        rescued = rescued_by(finished)
        assert {re.sub("[0-9a-f]{20}", "KEY", path.name) for path in rescued} == WRITERS[words]
        for path in rescued:
            assert json.loads(path.read_text()) if path.suffix == ".json" else nj.Model.load(path)


def test_a_model_is_rescued_when_the_temporary_folder_is_on_the_full_disk(on_disk, tmp_path):
    finished, left = on_disk(
        "train --data set --epochs 1 --out OUT/model", filling(60), tmp_path / "disk"
    )
    (rescued,) = rescued_by(finished)
    try:
        assert not left and nj.Model.load(rescued).classes == ["3", "7"]
    finally:
        shutil.rmtree(rescued.parent)


def test_a_killed_transmission_leaves_the_earlier_recording(cli, tmp_path):
    earlier = [tmp_path / "air.sigmf-data", tmp_path / "air.sigmf-meta"]
    for path in earlier:
        path.write_text("earlier")
    with subprocess.Popen(cli.line("tx", "demo", "--real-time", "--out", tmp_path / "air")) as tx:
        try:
            wait_until(lambda: any(part.stat().st_size > 1e6 for part in tmp_path.glob(".*.part")))
        finally:
            tx.kill()
    assert sorted(tmp_path.glob("[!.]*")) == earlier
    assert [path.read_text() for path in earlier] == ["earlier"] * 2


# A command with the output OUT, and the input that OUT is made to name.
OVERWRITERS = [
    ("train --data set --out OUT", "set/train/3/a.npy"),
    ("train --data set --network network.toml --out OUT", "network.toml"),
    ("eval model --data set --plot OUT", "model"),
    ("run model --data set --plot OUT", "set/test/7/a.npy"),
    ("tx model --data set --out spare.cf32 --log OUT", "set/test/7/a.npy"),
    ("tx model --data events.npy --out spare.cf32 --log OUT", "model"),
    ("rx model --in air --log OUT", "air.sigmf-meta"),
    ("score tx rx --plot OUT", "rx"),
    ("inspect events.npy --plot OUT", "events.npy"),
    ("convert events.npy OUT", "events.npy"),
]


@pytest.fixture
def refused(inputs, tmp_path, monkeypatch, capsys):
    """Check, in a copy of the inputs, that a command refuses and leaves a file as it is."""
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "copy"))

    def check(words, victim):
        before = Path(victim).read_bytes()
        assert main(words.split()) == 1 and "also an input" in capsys.readouterr().err
        assert Path(victim).read_bytes() == before

    return check


@pytest.mark.parametrize(("words", "victim"), OVERWRITERS)
def test_no_name_for_an_input_is_taken_as_an_output(refused, words, victim):
    Path("soft.npy").symlink_to(victim)
    Path("hard.npy").hardlink_to(victim)
    Path("here").symlink_to(".")
    for name in (victim, "soft.npy", "hard.npy", f"here/{victim}", f"absent/../{victim}"):
        refused(words.replace("OUT", name), victim)


@pytest.mark.parametrize(
    ("words", "output", "victim"),
    [
        ("train --data set --out m", "m.checkpoint", "set/train/3/a.npy"),
        ("tx model --out b", "b.sigmf-meta", "model"),
        ("sweep a.toml --out .", "a.png", "a.toml"),
        ("sweep a.toml --out .", "a.csv", "set/test/3/a.npy"),
    ],
)
def test_nor_as_an_output_whose_name_is_implied(refused, words, output, victim):
    Path(output).symlink_to(victim)
    refused(words, victim)


def test_the_demo_model_is_an_input_too(refused):
    Path("soft.png").symlink_to(nj.Model.load().path)
    refused("eval demo --data absent --plot soft.png", "soft.png")


def test_an_earlier_output_inside_the_data_folder_may_be_replaced(refused):
    words = ["train", "--data", "set", "--epochs", "0", "--out", "set/model.safetensors"]
    assert main(words) == main(words) == 0

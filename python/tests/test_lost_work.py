# SPDX-License-Identifier: GPL-3.0-or-later
"""Training, when it is killed or its disk fails it."""

import os
import subprocess
import sys

import pytest
from gnuradio import neurojscc as nj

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


@pytest.mark.parametrize(("mount", "cause"), [("size=64k", "No space left"), ("ro", "Read-only")])
def test_a_full_or_read_only_disk_is_named_and_left_clean(cli, tmp_path, mount, cause):
    isolated = ["unshare", "-m" if os.geteuid() == 0 else "-rm"]
    if subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("needs a mount namespace")
    disk = tmp_path / "disk"
    disk.mkdir()
    script = 'mount -t tmpfs -o "$0" none "$1" && disk=$1 && shift && "$@"; ls -A "$disk"'
    command = cli.line("train", "--steps", 10, "--epochs", 1, "--quiet", "--out", disk / "model")
    finished = subprocess.run(
        [*isolated, "sh", "-c", script, mount, disk, *command],
        capture_output=True,
        text=True,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    )
    assert cause in finished.stderr and not finished.stdout
    if mount == "ro":  # refused before any training
        assert list(tmp_path.iterdir()) == [disk]
    else:
        (rescued,) = tmp_path.glob("*.safetensors")
        assert str(rescued) in finished.stderr
        assert nj.evaluate(rescued, "synthetic")["accuracy"] > 0.5


def test_training_does_not_overwrite_its_data(cli, tmp_path):
    (tmp_path / "set.npz").write_bytes(b"precious")
    assert "also an input" in cli.refusal(
        "train", "--data", tmp_path / "set.npz", "--out", tmp_path / "set.npz"
    )
    assert (tmp_path / "set.npz").read_bytes() == b"precious"

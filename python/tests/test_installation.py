# SPDX-License-Identifier: GPL-3.0-or-later
"""Installs the build into a private prefix, uses it from there, breaks it and removes it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

BUILD = Path(os.environ.get("NEUROJSCC_BUILD", ROOT / "build"))
PATHS = ("PYTHONPATH", "GRC_BLOCKS_PATH")


def call(*words, **variables):
    """Run a command in an environment that knows nothing of the build."""
    plain = {name: value for name, value in os.environ.items() if name not in PATHS}
    return subprocess.run(
        words, env=plain | variables, cwd="/", capture_output=True, text=True, timeout=600
    )


def succeed(*words, **variables):
    finished = call(*words, **variables)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.fixture
def prefix(tmp_path):
    """A new installation, whose list of files is kept apart from that of any real one."""
    manifest = BUILD / "install_manifest.txt"
    earlier = manifest.read_bytes() if manifest.exists() else None
    try:
        succeed("cmake", "--install", BUILD, "--prefix", tmp_path / "my prefix")
        shutil.move(manifest, tmp_path / "manifest")
    finally:
        if earlier:
            manifest.write_bytes(earlier)
    return tmp_path / "my prefix"


def diagnose(prefix, **variables):
    finished = call(prefix / "bin/neurojscc", "doctor", "--json", **variables)
    checks = json.loads(finished.stdout)["checks"]
    faults = {check["name"]: check for check in checks if check["state"] == "fault"}
    assert finished.returncode == bool(faults)
    return faults


def test_command_needs_no_settings_and_uninstalling_leaves_only_the_users_files(prefix):
    report = json.loads(succeed(prefix / "bin/neurojscc", "run", "demo", "--limit", "20", "--json"))
    assert report["accuracy"] >= 0.9

    own = prefix / "share/gnuradio/examples/neurojscc/mine.grc"
    own.touch()
    succeed("cmake", f"-DMANIFEST={prefix.parent}/manifest", "-P", ROOT / "cmake/uninstall.cmake")
    assert [path for path in prefix.rglob("*") if not path.is_dir()] == [own]
    assert set(prefix.rglob("*neurojscc*")) == {own.parent}


def test_following_the_doctors_advice_cures_a_private_prefix(prefix):
    faults = diagnose(prefix)
    assert "Python's path" in faults
    advice = [fault["advice"].partition("export ")[2].split("=") for fault in faults.values()]
    assert not diagnose(prefix, **{name: value.strip("'") for name, value in advice})


def test_doctor_runs_when_the_module_does_not_import(prefix):
    for library in list(prefix.rglob("libgnuradio-neurojscc.so*")):
        library.write_bytes(b"")
    assert "libgnuradio-neurojscc" in diagnose(prefix)["Module"]["found"]
    assert "neurojscc doctor" in call(prefix / "bin/neurojscc", "demo").stderr


def test_another_project_finds_and_links_the_library(prefix, tmp_path):
    source, build = ROOT / "examples/cpp_project", tmp_path / "build"
    succeed("cmake", "-S", source, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    succeed("cmake", "--build", build)
    right, _, total = succeed(build / "slot_link").split()[:3]
    assert int(total) == 100 and int(right) >= 95

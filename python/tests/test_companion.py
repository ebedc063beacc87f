# SPDX-License-Identifier: GPL-3.0-or-later
"""Compiles every example flowgraph with grcc, and runs it in a window, with USRPs on the mock."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from conftest import ROOT

EXAMPLES = sorted((ROOT / "examples").glob("*.grc"))
SCENARIOS = Path(__file__).with_name("example_scenarios.py")
NAMES = [
    "live_link",
    "paper_link",
    "blind_fading",
    "record_and_replay",
    "replay_with_no_recording",
    "two_hosts",
    "usrp_transmit_and_receive",
    "usrp_loopback",
    "spiking_algorithms",
]
COMPLAINT = re.compile(r"warn|error|traceback|deprecat", re.IGNORECASE)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a command quietly among the compiled examples, as a user with a new home folder."""
    pytest.importorskip("gnuradio.qtgui", reason="needs GNU Radio's Qt sinks")
    if not (shutil.which("grcc") and shutil.which("xvfb-run")):
        pytest.skip("needs grcc and xvfb-run")
    folder = tmp_path_factory.mktemp("examples")
    home = {name: str(folder) for name in ("HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR")}

    def run(*words):
        finished = subprocess.run(
            words,
            cwd=folder,
            env=os.environ | home | {"QT_QPA_PLATFORM": "xcb"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        assert finished.returncode == 0 and not COMPLAINT.search(finished.stdout), finished.stdout

    run("grcc", "--output", ".", *EXAMPLES)
    assert all((folder / f"{example.stem}.py").exists() for example in EXAMPLES)
    return run


@pytest.mark.parametrize("name", NAMES)
def test_example_gives_the_right_results_and_no_warning(run, name, request):
    words = [sys.executable, SCENARIOS, name]
    if name.startswith("usrp"):
        words = [*request.getfixturevalue("mock_usrp"), *words]
    run("xvfb-run", "--auto-servernum", *words)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example_is_up_to_date_and_has_a_scenario(example):
    """grcc drops unknown parameters in silence."""
    assert f'example("{example.stem}"' in SCENARIOS.read_text()
    for block in yaml.safe_load(example.read_text())["blocks"]:
        if block["id"].startswith("neurojscc_"):
            definition = yaml.safe_load((ROOT / f"grc/{block['id']}.block.yml").read_text())
            known = {entry["id"] for entry in definition["parameters"]}
            common = {"alias", "affinity", "comment", "minoutbuf", "maxoutbuf"}
            assert set(block["parameters"]) <= known | common, block["name"]

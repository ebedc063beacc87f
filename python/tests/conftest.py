# SPDX-License-Identifier: GPL-3.0-or-later
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture(scope="session")
def shared():
    """The folder of public recordings, which is not part of the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the recordings in ../shared/data")
    return folder


class Command:
    """The neurojscc command, run as a user would."""

    @staticmethod
    def line(*words):
        return [sys.executable, "-m", "gnuradio.neurojscc", *map(str, words)]

    def run(self, *words):
        return subprocess.run(self.line(*words), capture_output=True, text=True, timeout=600)

    def __call__(self, *words):
        """Return the report of a command that must succeed."""
        finished = self.run(*words, "--json")
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout)

    def refusal(self, *words):
        """Return the one-line message of a command that must fail."""
        finished = self.run(*words)
        assert finished.returncode in (1, 2) and not finished.stdout, finished
        assert "Traceback" not in finished.stderr
        return finished.stderr.splitlines()[-1]


@pytest.fixture(scope="session")
def cli():
    return Command()


@pytest.fixture(scope="session")
def no_network():
    """The words that go before a command to cut it off from every network."""
    isolated = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    if subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("needs a network namespace")
    return isolated


@pytest.fixture(scope="session")
def mock_usrp(no_network):
    """The words that go before a command to give it the mock USRP."""
    module = os.environ.get("NEUROJSCC_MOCK_USRP", "")
    if not Path(module).is_file():
        pytest.skip("the mock USRP was not built; it needs UHD's headers")
    # UHD's search for devices broadcasts, so it gets no network.
    return [*no_network, "env", f"UHD_MODULE_PATH={module}"]

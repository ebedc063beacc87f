# SPDX-License-Identifier: GPL-3.0-or-later
"""The README and the manual must be true of this build.

Every neurojscc command in a shell block goes through the real parser. A shell or Python block after
a line ``<!-- run -->`` is also run, with those before it on its page, in a new folder.
"""

import importlib
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT
from gnuradio.neurojscc import cli

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")])
BLOCK = re.compile(r"^(<!-- run -->\n+)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SHELLS = ("sh", "bash", "console")
RUN_ITSELF = {"build", "companion", "deb", "lint", "python", "test", "--help"}
# What ./run does once it has built, except for starting these tests again.
RUN = f"""#!/bin/sh
if [ "$1" = python ]; then shift; exec {shlex.quote(sys.executable)} "$@"; fi
[ "$1" = test ] || exec neurojscc "$@"
"""


def pages(wanted):
    chosen = [page for page in PAGES if wanted in page.read_text()]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


def commands_in(page):
    for _, language, text in BLOCK.findall(page.read_text()):
        lines = text.replace("\\\n", " ").splitlines() if language in SHELLS else []
        for line in lines:
            for found in re.finditer(r"(?:^|\s)(?:\./run|neurojscc) +([^|&>]*)", line):
                words = shlex.split(found[1], comments=True)
                if words[0] not in RUN_ITSELF and "--help" not in words:
                    yield words


class Parsed(Exception):
    pass


@pages("```")
def test_commands_parse(page, monkeypatch):
    def stop(_args):
        raise Parsed

    monkeypatch.setenv("GR_CONF_LOG_LOG_FILE", "stderr")  # so that main's own setting is undone
    for words in commands_in(page):
        assert words[0] in cli.COMMANDS
        monkeypatch.setattr(importlib.import_module(f"{cli.__name__}.{words[0]}"), "run", stop)
        with pytest.raises(Parsed):
            cli.main(words)


def make_recordings(folder, seed):
    """Stand in for a reader's own data: two classes, with events on the left or on the right."""
    random = np.random.default_rng(seed)
    for side, name in enumerate(("left", "right")):
        (folder / name).mkdir(parents=True)
        for number in range(6):
            events = np.zeros(200, [(field, np.int64) for field in "txyp"])
            events["t"] = np.sort(random.integers(100_000, size=200))
            events["x"], events["y"], events["p"] = random.integers([4, 8, 2], size=(200, 3)).T
            events["x"] += 4 * side
            np.save(folder / name / f"{number}.npy", events)


@pages("<!-- run -->")
def test_marked_blocks_run(page, tmp_path, request):
    folder = tmp_path / "clone"
    folder.mkdir()
    (folder / "examples").symlink_to(ROOT / "examples")
    make_recordings(folder / "my-recordings", seed=1)
    make_recordings(folder / "more-recordings", seed=2)
    (folder / "run").write_text(RUN)
    (folder / "run").chmod(0o755)
    blocks = [block[1:] for block in BLOCK.findall(page.read_text()) if block[0]]
    assert blocks
    if any("../shared" in text for _, text in blocks):
        (tmp_path / "shared").symlink_to(request.getfixturevalue("shared").parent)
    scripts = [["bash", "-ec", text] for language, text in blocks if language in SHELLS]
    program = "\n".join(text for language, text in blocks if language == "python")
    for script in [*scripts, [sys.executable, "-c", program]]:
        finished = subprocess.run(script, cwd=folder, capture_output=True, text=True, timeout=900)
        assert finished.returncode == 0, f"{script[-1]}\n{finished.stderr}"


@pages("](")
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_command_is_in_the_manual():
    assert {words[0] for words in commands_in(ROOT / "docs/commands.md")} == set(cli.COMMANDS)

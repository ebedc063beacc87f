# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc doctor

This file also runs alone, and imports nothing of the package, since that may be what is broken.
Each probe runs in a new Python, which sees the user's environment and may crash.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Check = dict[str, str]  # name, state (ok, note or fault), found, advice
SITE = Path(__file__).absolute().parents[3]
DEFINITION = "neurojscc_model.block.yml"
REBUILD = "Build and install the module again, against the GNU Radio and Python that you use now."
BLOCK_PATHS = """
from gnuradio import gr
from gnuradio.grc.core.Config import Config
print(*Config(gr.version(), prefs=gr.prefs()).block_paths, sep=":")
"""
SMALL_LINK = """
from gnuradio import neurojscc
report = neurojscc.LinkFlowgraph("demo", limit=10).run()
print(f"{report['accuracy']:.0%} of {report['examples']} simulated digits right")
"""


def _probe(code: str, *, with_site: bool = False, python: str = sys.executable) -> tuple[bool, str]:
    """Return whether the code ran, and the last line of its output or of its error."""
    start = f"import sys; sys.path.insert(0, {str(SITE)!r})\n" if with_site else ""
    finished = subprocess.run([python, "-c", start + code], capture_output=True, text=True, cwd="/")
    lines = (finished.stderr if finished.returncode else finished.stdout).strip().splitlines()
    ending = f"Python ended with status {finished.returncode}"
    return finished.returncode == 0, lines[-1] if lines else ending


def _check(name: str, is_ok: bool, found: str, advice: str, otherwise: str = "fault") -> Check:
    state, advice = ("ok", "") if is_ok else (otherwise, advice)
    return {"name": name, "state": state, "found": found, "advice": advice}


def _export(variable: str, folder: Path) -> str:
    rest = f":${variable}" if os.getenv(variable) else ""
    return f"Add to your shell's profile: export {variable}={shlex.quote(str(folder))}{rest}"


def _import_advice(error: str) -> str:
    if "unknown base type" in error:
        return f"GNU Radio was built with another pybind11 or compiler. {REBUILD}"
    if "cannot open shared object" in error:
        return f"Install that library, or put its folder on LD_LIBRARY_PATH. Or: {REBUILD}"
    if "No module named" in error and "neurojscc" not in error:
        return f"Install that package for {sys.executable}."
    return REBUILD


def _check_python_path() -> Check:
    _, found = _probe("from gnuradio import neurojscc; print(*neurojscc.__path__)")
    is_ours = Path(found).resolve() == (SITE / "gnuradio" / "neurojscc").resolve()
    if not is_ours:
        is_other = found.startswith("/")
        found = f"finds another copy first, {found}" if is_other else "does not find the module"
    return _check("Python's path", is_ours, found, _export("PYTHONPATH", SITE))


def _check_python_command() -> Check:
    python = shutil.which("python3") or sys.executable
    is_ok, _ = _probe("from gnuradio import gr", python=python)
    found = python if is_ok else f"{python} has no GNU Radio"
    return _check("python3", is_ok, found, f"Run your scripts with {sys.executable}.", "note")


def _check_companion() -> Check:
    is_ok, paths = _probe(BLOCK_PATHS)
    if not is_ok:
        return _check("Companion", False, "not installed", "conda: install gnuradio-grc.", "note")
    copies = [folder for folder in paths.split(":") if Path(folder, DEFINITION).exists()]
    if len(copies) > 1:
        found = f"finds the blocks more than once: {', '.join(copies)}"
        return _check("Companion", False, found, "The last wins; uninstall the others.", "note")
    folders = (parent / "share/gnuradio/grc/blocks" for parent in SITE.parents)
    ours = next((folder for folder in folders if (folder / DEFINITION).exists()), None)
    advice = _export("GRC_BLOCKS_PATH", ours) if ours else "Start it with ./run companion."
    found = f"blocks in {copies[0]}" if copies else f"finds no NeuroJSCC blocks in {paths}"
    return _check("Companion", bool(copies), found, advice)


def _check_extra(name: str, code: str, advice: str) -> Check:
    is_ok, error = _probe(code, with_site=True)
    return _check(name, is_ok, "imports" if is_ok else error, advice, "note")


def _checks() -> Iterator[Check]:
    is_ok, found = _probe("from gnuradio import gr; print(gr.version())")
    yield _check("GNU Radio", is_ok, found, f"Install GNU Radio 3.10 for {sys.executable}.")
    if not is_ok:
        return
    is_ok, found = _probe("from gnuradio import neurojscc; print('imports')", with_site=True)
    yield _check("Module", is_ok, found, _import_advice(found))
    if not is_ok:
        return
    yield _check("Demo link", *_probe(SMALL_LINK, with_site=True), REBUILD)
    yield _check_python_path()
    yield _check_python_command()
    yield _check_companion()
    yield _check_extra(
        "GTK",
        "import gi; gi.require_version('Gtk', '3.0')",
        "Companion's window needs it. apt: gir1.2-gtk-3.0; conda: gnuradio-grc.",
    )
    yield _check_extra(
        "Qt views",
        "import gnuradio.qtgui, gnuradio.neurojscc.views",
        "The examples need them. apt: python3-pyqtgraph; conda: gnuradio-qtgui pyqtgraph.",
    )
    yield _check_extra("USRP", "import gnuradio.uhd", "For radios. conda: gnuradio-uhd.")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command has none of its own."""


def run(args: argparse.Namespace) -> dict[str, Any]:
    report = {"checks": list(_checks())}
    if faults := [check for check in report["checks"] if check["state"] == "fault"]:
        print(json.dumps(report) if args.json else describe(report), flush=True)
        raise ValueError(f"{faults[0]['name']}: {faults[0]['found']}")
    return report


def describe(report: dict[str, Any]) -> str:
    return "\n".join(
        f"{check['state']:6}{check['name']:15}{check['found']}"
        + (f"\n{'':21}{check['advice']}" if check["advice"] else "")
        for check in report["checks"]
    )


def _main() -> None:
    parser = argparse.ArgumentParser(prog="neurojscc doctor", description="check the installation")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    args = parser.parse_args()
    try:
        report = run(args)
    except ValueError as fault:
        sys.exit(f"{parser.prog}: {fault}")
    print(json.dumps(report) if args.json else describe(report))
    sys.exit(0)


if __name__ == "__main__":
    _main()

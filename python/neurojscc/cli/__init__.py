# SPDX-License-Identifier: GPL-3.0-or-later
"""The neurojscc command.

Each command is a module of this package with three functions: ``add_arguments(parser)``,
``run(args)``, which returns a report, and ``describe(report)``, which words it for a person.
"""

import argparse
import importlib
import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from ..text import printable

Report = dict[str, Any]

COMMANDS = {
    "demo": "train a small link on simulated digits, run it and draw it",
    "train": "train an encoder and a decoder together, through a channel",
    "eval": "measure a model's accuracy, slot by slot",
    "run": "measure it in the GNU Radio waveform flowgraph",
    "tx": "transmit examples to a file, a socket or a USRP",
    "rx": "receive and classify them",
    "score": "join the logs of tx and rx into accuracy against SNR",
    "sweep": "run the experiments of a TOML file and plot them",
    "inspect": "describe a recording, a data set or a model",
    "convert": "write a recording in another format",
    "record": "collect labelled recordings from a live sensor",
    "doctor": "check the installation",
    "bench": "time the module beside its peers",
}
INTERRUPTED = 130
FAILURES = (ValueError, OSError, RuntimeError, MemoryError)


class _PartlyDone(Exception):
    def __init__(self, cause: Exception, report: Report) -> None:
        super().__init__(_cause_of(cause))
        self.report = report


@contextmanager
def keeping(report: Report) -> Iterator[None]:
    """Have a finished report printed even if what follows it, such as a plot, fails."""
    try:
        yield
    except FAILURES as error:
        raise _PartlyDone(error, report) from None


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        # Otherwise a value such as -20:0 or -1e3 is taken for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)}\n")


def _cause_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: '{error.filename}'"
    return "out of memory" if isinstance(error, MemoryError) else str(error)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = _Parser(prog="neurojscc", description="All-spike wireless inference for GNU Radio.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:  # importing the others would only slow the start
            command = importlib.import_module(f".{name}", __name__)
            command.add_arguments(subparser)
            subparser.add_argument("--json", action="store_true", help="print one JSON object")
    args = parser.parse_args(words)

    def show(report: Report) -> None:
        text = json.dumps(report, allow_nan=False) if args.json else command.describe(report)
        print("\n".join(map(printable, text.split("\n"))))

    def complain(cause: str) -> None:
        print(f"neurojscc {words[0]}: {printable(cause)}", file=sys.stderr)

    try:
        report = command.run(args)
    except _PartlyDone as failure:
        show(failure.report)
        complain(str(failure))
        return 1
    except FAILURES as error:
        complain(_cause_of(error))
        return 1
    except KeyboardInterrupt as interruption:
        complain(str(interruption) or "interrupted")
        return INTERRUPTED
    show(report)
    return 0

# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc record"""

import argparse
import contextlib
import itertools
import math
import secrets
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from .._native import Recorder
from ..data import read_options
from ..outputs import check_output
from ..text import printable
from . import Report, data_options, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--label", required=True, metavar="NAME", help="the class that is being shown")
    add("--out", default="recordings", metavar="FOLDER", help="the set (default: recordings)")
    add(
        "--data",
        default="udp://127.0.0.1:3333",
        help="where to listen (default: %(default)s), or a long recording to cut up",
    )
    add("--count", type=options.count, default=0, metavar="N", help="stop after N recordings")
    add("--seconds", type=data_options.seconds, default=math.inf, help="stop after this long")
    add(
        "--duration",
        type=data_options.seconds,
        default=1.0,
        metavar="TIME",
        help="of each recording (default: 1s)",
    )
    add(
        "--activity",
        type=options.count,
        default=0,
        metavar="PIXELS",
        help="start when so many fire in a sixteenth of the duration (default: 1%% of the sensor)",
    )
    data_options.add_reading(parser, fitting=False)


def _free_names(folder: Path) -> Iterator[Path]:
    names = (folder / f"{number:05}.npy" for number in itertools.count())
    return (name for name in names if not name.exists())


def run(args: argparse.Namespace) -> Report:
    if not args.label or args.label.startswith(".") or "/" in args.label:
        raise ValueError("a label names a folder, so it cannot be empty, start with . or hold /")
    if printable(args.label) != args.label:
        raise ValueError(f"the label {args.label} has a control character, or is not UTF-8")
    reading = read_options(**data_options.reading_keywords(args))
    recorder = Recorder(args.data, args.duration, args.activity, reading)
    folder = Path(args.out) / args.label
    folder.mkdir(parents=True, exist_ok=True)
    files: list[str] = []
    names, deadline = _free_names(folder), time.monotonic() + args.seconds
    # A recording is named only once it is whole, as another recorder may be filling the folder too.
    check_output(unnamed := folder / f".neurojscc-{secrets.token_hex(4)}.npy")
    print(f"listening to {recorder.address}; Ctrl-C ends", file=sys.stderr, flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        while not recorder.has_ended and time.monotonic() < deadline:
            if (events := recorder.poll(unnamed)) is not None:
                target = unnamed.rename(next(names))
                files.append(str(target))
                print(f"{target}: {events:,} events", file=sys.stderr, flush=True)
                if len(files) == args.count:
                    break
    return {"label": args.label, "recordings": len(files), "files": files, **recorder.counters()}


def describe(report: Report) -> str:
    text = (
        f"{report['recordings']} recordings of {report['label']} from {report['events']:,} events"
    )
    for fault in ("overflows", "malformed_packets", "backward_times"):
        if report.get(fault):
            text += f"; {fault.replace('_', ' ')}: {report[fault]:,}"
    if report["events"] and not report["recordings"]:
        text += "; a lower --activity starts one sooner"
    return text

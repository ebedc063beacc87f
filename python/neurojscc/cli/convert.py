# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc convert"""

import argparse

from .._native import convert_events
from ..data import read_options
from ..outputs import refuse_overwriting
from . import Report, data_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help="a recording of events, in any format")
    parser.add_argument("target", metavar="OUT", help="a .npy, .csv, .tsv or .txt file")
    data_options.add_reading(parser, fitting=False)


def run(args: argparse.Namespace) -> Report:
    refuse_overwriting(args.target, args.source)
    reading = read_options(**data_options.reading_keywords(args))
    return {"events": convert_events(args.source, args.target, reading), "out": args.target}


def describe(report: Report) -> str:
    return f"wrote {report['events']:,} events to {report['out']}"

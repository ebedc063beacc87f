# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc run"""

import argparse

from ..flowgraph import LinkFlowgraph
from ..model import Model
from . import Report, data_options, link_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    link_report.add_arguments(parser)
    parser.add_argument(
        "--blind", action="store_true", help="send frames; the receiver finds timing and taps"
    )


def run(args: argparse.Namespace) -> Report:
    link_report.check_plot(args)
    report = LinkFlowgraph(
        Model.load(args.model),
        args.data,
        args.snr,
        channel=args.channel,
        blind=args.blind,
        seed=args.seed,
        limit=args.limit,
        **data_options.reading_keywords(args),
    ).run()
    link_report.plot(args, report)
    return report


describe = link_report.describe

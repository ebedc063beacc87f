# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc eval"""

import argparse

from ..evaluation import OPERATION_PJ, PULSE_PJ, evaluate
from ..model import Model
from . import Report, data_options, link_report, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    link_report.add_arguments(parser)
    options.add_threads(parser)
    parser.add_argument(
        "--draws", type=options.count, help="of the noise (default: up to 10, on a small set)"
    )
    parser.add_argument("--precision", default="int8", help="of the weights: int8 (default) or f32")
    parser.add_argument(
        "--pulse-pj", type=float, default=PULSE_PJ, help="a pulse's energy (default: %(default)s)"
    )
    parser.add_argument(
        "--operation-pj",
        type=float,
        default=OPERATION_PJ,
        help="a synaptic operation's (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> Report:
    link_report.check_plot(args)
    report = evaluate(
        Model.load(args.model),
        data_options.open_data(args),
        args.snr,
        channel=args.channel,
        seed=args.seed,
        draws=args.draws,
        limit=args.limit,
        precision=args.precision,
        threads=args.threads,
        pulse_pj=args.pulse_pj,
        operation_pj=args.operation_pj,
    )
    link_report.plot(args, report)
    return report


describe = link_report.describe

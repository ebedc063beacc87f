# SPDX-License-Identifier: GPL-3.0-or-later
"""What eval, run and demo share: their options, and the wording of their reports."""

import argparse
import math

from .. import _native
from ..outputs import check_output
from ..text import columns, padding, printable
from . import Report, data_options, keeping, options

MOST_CLASSES_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    options.add_data(parser)
    parser.add_argument("--snr", type=float, metavar="DB", help="default: the model's own")
    parser.add_argument(
        "--channel", default="awgn", help="awgn (default), multipath, fading, ..., or JSON"
    )
    parser.add_argument(
        "--limit", type=options.count, default=0, metavar="N", help="use only N examples"
    )
    parser.add_argument("--plot", metavar="FILE", help="draw the confusions and accuracy over time")
    options.add_seed(parser)
    data_options.add_reading(parser)


def check_plot(args: argparse.Namespace) -> None:
    if args.plot:
        check_output(args.plot, _native._locate_model(args.model), args.data)


def plot(args: argparse.Namespace, report: Report) -> None:
    if args.plot:
        from ..link_plots import plot_report

        with keeping(report):
            plot_report(report, args.plot)


def headline(report: Report) -> list[str]:
    if report["accuracy"] is None:
        decisions = printable(", ".join(report.get("decisions", [])))
        lines = [f"decisions  {decisions}"] if decisions else []
        lines += ["accuracy   unknown: the examples have no labels"]
    else:
        low, high = report["accuracy_interval"]
        draws = f", {report['draws']} noise draws" if report["draws"] > 1 else ""
        lines = [
            f"accuracy   {report['accuracy']:.2%} on {report['examples']} examples{draws} "
            f"(95% interval {low:.1%} to {high:.1%})"
        ]
    if report["skipped"]:
        lines += [f"skipped    {report['skipped']} examples of classes that the model lacks"]
    if report.get("lost"):
        lines += [f"lost       {report['lost']} examples, counted as errors"]

    snr = "no noise"
    if report["pulse_snr_db"] is not None:
        snr = f"{report['snr_db']:g} dB, or {report['pulse_snr_db']:.1f} dB for one pulse"
    seconds = (
        f" ({1e3 * report['seconds_to_decision']:.0f} ms)" if report["seconds_to_decision"] else ""
    )
    return [
        *lines,
        f"SNR        {snr}; channel {report['channel']}",
        f"pulses     {report['pulses_per_example']:.1f} an example, "
        f"in {report['slots_per_example']:,} slots",
        f"decided    after {report['steps_to_decision']:.1f} of {report['steps']} steps"
        f"{seconds} on average",
    ]


def _energy(report: Report) -> list[str]:
    energy = report["energy_pj"]
    return [
        f"operations {report['encoder_operations']:,.0f} in the encoder "
        f"and {report['decoder_operations']:,.0f} in the decoder, an example",
        f"energy     pulses {energy['pulses'] / 1e3:,.2f} nJ, "
        f"encoder {energy['encoder'] / 1e3:,.0f} nJ, "
        f"decoder {energy['decoder'] / 1e3:,.0f} nJ "
        f"({energy['per_pulse']:g} pJ a pulse, {energy['per_operation']:g} pJ an operation)",
    ]


def _over_time(report: Report) -> list[str]:
    accuracies = report["accuracy_by_step"]
    steps = sorted({math.ceil(len(accuracies) * eighth / 8) for eighth in range(1, 9)})
    return [
        "",
        "after step" + "".join(f"{step:7}" for step in steps),
        "accuracy  " + "".join(f"{accuracies[step - 1]:7.1%}" for step in steps),
    ]


def _confusion(report: Report) -> list[str]:
    names, rows = list(map(printable, report["classes"])), report["confusion"]
    side = max(map(columns, [*names, "true \\ decided"]))
    width = 2 + max(columns(str(cell)) for row in [names, *rows] for cell in row)
    lines = [""]
    for name, row in zip(["true \\ decided", *names], [names, *rows], strict=True):
        cells = (str(cell or ".") for cell in row)
        lines.append(name + padding(name, side) + "".join(padding(c, width) + c for c in cells))
    return lines


def describe(report: Report) -> str:
    lines = headline(report)
    if "energy_pj" in report:
        lines += _energy(report)
    if report["accuracy_by_step"]:
        lines += _over_time(report)
        if len(report["classes"]) <= MOST_CLASSES_SHOWN:
            lines += _confusion(report)
    return "\n".join(lines)

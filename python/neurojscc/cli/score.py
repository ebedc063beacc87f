# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc score"""

import argparse
import math
import statistics
from collections import defaultdict

from .. import _native
from ..outputs import check_output
from . import Report, keeping, logs
from .logs import Entry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sent", metavar="TX_LOG", help="from tx --log")
    parser.add_argument("received", metavar="RX_LOG", help="from rx --log")
    parser.add_argument("--plot", metavar="FILE", help="draw accuracy against the measured SNR")
    parser.add_argument(
        "--force", action="store_true", help="join logs that seem to be of different transmissions"
    )


def _tally(sent: list[Entry], received: dict[int, Entry]) -> Report:
    found = [(one, received[one["sequence"]]) for one in sent if one["sequence"] in received]
    accuracy = sum(one["label"] == decided["label"] for one, decided in found) / len(sent)
    return {
        "examples": len(sent),
        "lost": len(sent) - len(found),
        "accuracy": accuracy,
        "accuracy_interval": _native._confidence_interval(accuracy, len(sent)),
        "snr_db": statistics.median(decided["snr_db"] for _, decided in found) if found else None,
    }


def _plot(points: list[Report], path: str) -> None:
    from matplotlib.figure import Figure

    from ..figures import save_figure

    placed = sorted(
        (one for one in points if one["snr_db"] is not None), key=lambda one: float(one["gain"])
    )
    if not placed:
        raise ValueError("there is nothing to plot: no example was received")
    snr = [one["snr_db"] for one in placed]
    accuracy = [100 * one["accuracy"] for one in placed]
    reach = [
        [abs(100 * (one["accuracy_interval"][side] - one["accuracy"])) for one in placed]
        for side in (0, 1)
    ]
    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.errorbar(snr, accuracy, reach, marker="o", capsize=3, label="right (95% interval)")
    found = [100 * (1 - one["lost"] / one["examples"]) for one in placed]
    axes.plot(snr, found, "--", color="grey", marker=".", label="received")
    axes.set(
        xlabel="measured SNR, overhead included (dB)", ylabel="examples sent (%)", ylim=(-3, 103)
    )
    axes.set_xlim(min(snr) - 1, max(snr) + 1)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    save_figure(figure, path)


def _read_logs(args: argparse.Namespace) -> tuple[logs.Log, logs.Log]:
    sent = logs.read_log(args.sent, "tx", "gain")
    received = logs.with_whole_sequences(sent, logs.read_log(args.received, "rx", "snr_db"))
    if not args.force and (sign := logs.sign_of_mismatch(sent, received)):
        raise ValueError(
            f"{args.sent} and {args.received} are not of one transmission: {sign}; "
            "--force joins them even so"
        )
    return sent, received


def run(args: argparse.Namespace) -> Report:
    if args.plot:
        check_output(args.plot, args.sent, args.received)
    sent, received = _read_logs(args)
    labelled = [entry for entry in sent.values() if entry["label"] is not None]
    if not labelled:
        raise ValueError(f"{args.sent} has no example with a label")
    by_gain = defaultdict(list)
    for entry in labelled:
        by_gain[entry["gain"]].append(entry)
    points = [{"gain": gain, **_tally(entries, received)} for gain, entries in by_gain.items()]

    # Where most frames are lost, those that arrive are the lucky ones, or there are none. The
    # gain then places the point, against the nearest that lost few.
    trusted = [one for one in points if 2 * one["lost"] < one["examples"]]
    for point in points:
        point["snr_measured"] = point in trusted or not trusted
        if not point["snr_measured"]:
            nearest = min(trusted, key=lambda one: math.fabs(one["gain"] - point["gain"]))
            point["snr_db"] = nearest["snr_db"] + point["gain"] - nearest["gain"]
    unmatched = len(received.keys() - sent.keys())
    report = {**_tally(labelled, received), "unmatched": unmatched, "points": points}
    if args.plot:
        with keeping(report):
            _plot(points, args.plot)
    return report


def describe(report: Report) -> str:
    lines = ["gain dB   SNR dB  examples  lost  accuracy  95% interval"]
    for point in report["points"]:
        snr = "" if point["snr_db"] is None else f"{point['snr_db']:.1f}"
        low, high = point["accuracy_interval"]
        lines.append(
            f"{point['gain']:7g}{snr if point['snr_measured'] else f'({snr})':>9}"
            f"{point['examples']:10}{point['lost']:6}{point['accuracy']:10.1%}"
            f"  {low:.1%} to {high:.1%}"
        )
    lines.append("Lost examples count as errors. An SNR in brackets follows from the gain.")
    if report["unmatched"]:
        lines.append(f"{report['unmatched']} decisions match no example that was sent.")
    return "\n".join(lines)

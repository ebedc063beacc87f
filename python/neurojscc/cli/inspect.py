# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc inspect"""

import argparse
import statistics
import textwrap
from collections import Counter
from pathlib import Path

from .. import _native
from ..data import Dataset
from ..model import Model
from ..outputs import check_output
from ..text import columns, padding, printable
from . import Report, data_options, keeping, options

AMOUNTS = {"events": "events", "signal": "samples", "spikes": "spikes"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="WHAT", help="a recording, a data set or a model")
    parser.add_argument("--plot", metavar="FILE", help="draw the recording, or one of each class")
    options.add_threads(parser)
    data_options.add_reading(parser, fitting=False)


def _is_model(name: str) -> bool:
    """Tell by the name, or else by safetensors' start: a length of eight bytes, then JSON."""
    path = Path(name)
    if name == "demo" or path.suffix.lower() == ".safetensors":
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(10)[4:] == b'\0\0\0\0{"' and path.suffix.lower() != ".bin"


def _rate(events: int, seconds: float) -> float | None:
    return events / seconds if seconds else None


def _recording_report(data: Dataset) -> Report:
    (facts,) = data.native.facts("train", 1)
    if "events" in facts:
        facts["events_per_second"] = _rate(facts["events"], facts["duration_s"])
    return facts


def _set_report(data: Dataset, threads: int) -> Report:
    parts = ["train", "test"] if data.has_test_part else ["train"]
    facts = [one for part in parts for one in data.native.facts(part, threads)]
    if len(kinds := {one["kind"] for one in facts}) > 1:
        raise ValueError(f"'{data.native.name}' mixes {' and '.join(sorted(kinds))}")
    counts = {part: Counter(data.labels(part)) for part in parts}
    names = dict.fromkeys(name for part in parts for name in data.native.classes(part))
    amount = AMOUNTS[facts[0]["kind"]]
    report = {
        "kind": "set",
        "holds": facts[0]["kind"],
        "recordings": len(facts),
        amount: sum(one[amount] for one in facts),
        "classes": {name: sum(part[name] for part in counts.values()) for name in names},
    }
    if data.has_test_part:
        report["parts"] = {part: {name: counts[part][name] for name in names} for part in parts}
    for size in ("width", "height", "channels", "steps", "sample_rate"):
        if sizes := [one[size] for one in facts if size in one]:
            report[size] = max(sizes)
    if durations := [one["duration_s"] for one in facts if one["duration_s"] is not None]:
        report["duration_s"] = statistics.median(durations)
        report["duration_range_s"] = [min(durations), max(durations)]
    if "events" in report:
        report["events_per_second"] = _rate(report["events"], sum(durations))
    return report


def run(args: argparse.Namespace) -> Report:
    if _is_model(args.data):
        if args.plot:
            raise ValueError("--plot draws recordings, and this is a model")
        return {"kind": "model", **Model.load(args.data).describe()}
    if args.plot:
        check_output(args.plot, args.data)
    data = data_options.open_data(args)
    is_one = _native.is_one_recording(args.data)
    report = _recording_report(data) if is_one else _set_report(data, args.threads)
    if args.plot:
        from .. import data_plots  # Matplotlib is slow to import

        with keeping(report):
            data_plots.save(data, None if is_one else data.classes or [""], report, args.plot)
    return report


def _model_rows(report: Report) -> dict[str, str]:
    rows = {
        "scheme": report["scheme"],
        "classes": printable(", ".join(report["classes"])),
        "input": report["input"],
        "on air": "{steps} steps of {lanes} lanes, {density:.3g} pulses a slot".format_map(report),
        "trained for": f"{report['snr_db']:g} dB",
        "parameters": f"{report['parameters']:,}",
        "fingerprint": report["fingerprint"],
    }
    for section in ("radio", "training"):
        plain = [item for item in report[section].items() if not isinstance(item[1], list | dict)]
        settings = [f"{key}={value}" for key, value in plain]
        rows[section] = textwrap.fill(", ".join(settings), 88).replace("\n", "\n" + " " * 13)
    return rows


def _class_lines(report: Report) -> list[str]:
    parts = report.get("parts", {"recordings": report["classes"]})
    shown = {name: printable(name) for name in report["classes"]}
    width = max(map(columns, ["class", *shown.values()]))
    lines = ["class".ljust(width) + "".join(f"{part:>12}" for part in parts)]
    for name, text in shown.items():
        counts = "".join(f"{part[name]:12,}" for part in parts.values())
        lines.append(text + padding(text, width) + counts)
    return lines if report["classes"] else ["no class folders, so no labels"]


def _data_rows(report: Report) -> dict[str, str]:
    amount = AMOUNTS[report.get("holds", report["kind"])]
    rows = {key: f"{report[key]:,}" for key in ("recordings", amount) if key in report}
    if "format" in report:
        rows = {"format": report["format"], **rows}
    if report.get("on_events"):
        rows["events"] += f", {report['on_events'] / report['events']:.0%} ON"
    if amount == "spikes":
        rows["size"] = "{steps} steps of {channels} x {height} x {width}".format_map(report)
    elif amount == "samples":
        rows["channels"] = str(report["channels"])
    elif report["width"]:
        judged = "" if report.get("size_is_stated", True) else ", judged from the events"
        rows["sensor"] = f"{report['width']} x {report['height']}{judged}"
    if report.get("duration_s") is not None:
        rows["duration"] = f"{report['duration_s']:.4g} s"
    if "duration_range_s" in report:
        rows["duration"] += " (median; {:.4g} to {:.4g})".format(*report["duration_range_s"])
    if rate := report.get("events_per_second") or report.get("sample_rate"):
        rows["rate"] = f"{rate:,.0f} {amount}/s"
    return rows


def describe(report: Report) -> str:
    rows = _model_rows(report) if report["kind"] == "model" else _data_rows(report)
    lines = [f"{name:13}{text}" for name, text in rows.items()]
    return "\n".join(lines + (["", *_class_lines(report)] if report["kind"] == "set" else []))

# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc sweep"""

import argparse
from dataclasses import asdict
from pathlib import Path

from ..outputs import check_output
from ..sweep import tables
from ..sweep.curves import curves_of
from ..sweep.measure import measure_points, name_of
from ..sweep.plan import Plan, Plot, Table, read_plan
from ..sweep.workers import workers
from . import Report, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a sweep, in TOML")
    parser.add_argument("--data", help="in place of the file's own; it needs train and test parts")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("results"),
        metavar="FOLDER",
        help="for tables, plots, models and finished points (default: %(default)s)",
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    options.add_threads(parser)


def run(args: argparse.Namespace) -> Report:
    report: Report = {"points": 0, "reused": 0, "files": [], "curves": {}}
    failures = []
    with workers(args.threads) as submit:
        plans = {file.stem: read_plan(file, args.data) for file in args.files}
        if len(plans) < len(args.files):
            raise ValueError("two sweep files have the same name, and so would their results")
        for name, plan in plans.items():
            _check_outputs(plan, name, args)
            results, reused = measure_points(plan, args.out, submit, not args.quiet)
            _write(plan, results, args.out, name, report)
            report["points"] += len(results)
            report["reused"] += reused
            failures += [
                f"{name_of(point)}: {result['error']}"
                for point, result in zip(plan.points, results, strict=True)
                if "error" in result
            ]
    if failures:
        raise RuntimeError(
            f"{len(failures)} of {report['points']} points failed, and the rest are in {args.out}; "
            f"the first was {failures[0]}"
        )
    return report


def _stem(plan: Plan, plot: Plot, name: str) -> str:
    return name if len(plan.plots) == 1 else f"{name}-{plot.name}"


def _check_outputs(plan: Plan, name: str, args: argparse.Namespace) -> None:
    networks = [point.train.get("network") for point in plan.points]
    inputs = [*args.files, plan.data, *{each for each in networks if isinstance(each, str)}]
    plots = [f"{_stem(plan, plot, name)}.{kind}" for plot in plan.plots for kind in ("png", "pdf")]
    args.out.mkdir(parents=True, exist_ok=True)
    for output in (f"{name}.csv", f"{name}.json", *plots):
        check_output(args.out / output, *inputs)


def _write(plan: Plan, results: list[Table], folder: Path, name: str, report: Report) -> None:
    from ..sweep.plots import save_plot  # Matplotlib is slow to load, and MPI workers never draw

    files = [folder / f"{name}.csv", folder / f"{name}.json"]
    tables.write_json(files[1], plan.data, plan.points, results)  # first, as it holds everything
    tables.write_csv(files[0], plan.points, results)
    for plot in plan.plots:
        stem = _stem(plan, plot, name)
        if curves := curves_of(plot, list(zip(plan.points, results, strict=True))):
            files += [folder / f"{stem}.png", folder / f"{stem}.pdf"]
            save_plot(plot, curves, files[-2:])
        report["curves"][stem] = {label: list(map(asdict, own)) for label, own in curves.items()}
    report["files"] += map(str, files)


def describe(report: Report) -> str:
    summary = f"{report['points']} points, of which {report['reused']} were already done. Wrote:"
    return "\n  ".join([summary, *report["files"]])

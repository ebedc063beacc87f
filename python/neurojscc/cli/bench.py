# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc bench"""

import argparse
import importlib
import os
import pkgutil
import sys
from dataclasses import asdict

from .. import _native, bench
from . import Report, keeping

AREAS = [area.name for area in pkgutil.iter_modules(bench.__path__) if area.name[0] != "_"]
TIME_UNITS = ("µs", "ms")  # less is better


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"of {', '.join(AREAS)} (all)")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each figure (default: 1)")
    parser.add_argument(
        "--avx2", action="store_true", help="keep us and PyTorch, but not commands, from AVX-512"
    )
    parser.add_argument("--torch", metavar="PYTHON", help="a Python with PyTorch, for those peers")


def _check_torch(python: str) -> None:
    try:
        bench.last_json(python, "-c", "import torch; print('{}')")
    except (OSError, RuntimeError) as error:
        raise ValueError(f"--torch must name a Python that has PyTorch: {error}") from None


def run(args: argparse.Namespace) -> Report:
    if unknown := set(args.areas) - set(AREAS):
        raise ValueError(f"no benchmark is called {min(unknown)}; there are {', '.join(AREAS)}")
    if not 0 < args.seconds <= 3600:
        raise ValueError("--seconds must be above 0 and at most 3600")
    if args.torch:
        _check_torch(args.torch)
    if args.avx2:
        _native._limit_to_avx2()
        os.environ.update(
            ONEDNN_MAX_CPU_ISA="AVX2", ATEN_CPU_CAPABILITY="avx2", FBGEMM_ENABLE_INSTRUCTIONS="AVX2"
        )
    settings = bench.Settings(args.seconds, args.torch, args.avx2)
    report: Report = {"rows": []}
    for area in args.areas or AREAS:
        print(f"timing {area}", file=sys.stderr)
        module = importlib.import_module(f".{area}", bench.__name__)
        with keeping(report):
            for row in module.measure(settings):
                report["rows"].append({"area": area, **asdict(row)})
                print(f"  {row.work}", file=sys.stderr)
    return report


def _figure(value: float, unit: str) -> str:
    if unit in TIME_UNITS and value >= 1e3:
        return f"{value:.0f}"
    for scale, prefix in ((1e9, " G"), (1e6, " M"), (1e3, " k")):
        if value >= scale:
            return f"{value / scale:.4g}{prefix}"
    return f"{value:.3g}"


def describe(report: Report) -> str:
    width, lines = max((len(row["work"]) for row in report["rows"]), default=0), []
    for row in report["rows"]:
        line = f"{row['work']:{width}}  {_figure(row['ours'], row['unit']):>8} {row['unit']:12}"
        if row["peer"]:
            lead = (row["ours"] / row["peer"]) ** (-1 if row["unit"] in TIME_UNITS else 1)
            line += f" {lead:6.1f}x {row['peer_name']} ({_figure(row['peer'], row['unit'])})"
        if row["limit"]:
            line += f"  {row['ours'] / row['limit']:.0%} of the limit"
        lines.append(line.rstrip())
    return "\n".join(lines)

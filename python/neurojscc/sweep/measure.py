# SPDX-License-Identifier: GPL-3.0-or-later
"""Measuring a plan's points, each kept in a file as soon as it is finished."""

import json
import sys
from concurrent.futures import as_completed
from pathlib import Path

from ..data import Dataset
from ..outputs import write_finished
from ..text import printable
from .jobs import Job, failure, going_on_unsaved, key_of
from .plan import Plan, Point, Table, as_text
from .workers import Submit


def measure_points(plan: Plan, folder: Path, submit: Submit, show: bool) -> tuple[list[Table], int]:
    """Return each point's result, and how many were kept from an earlier run."""
    data_key = _data_key(plan)
    for part in ("points", "models"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    files = [folder / "points" / f"{key_of(data_key, p.train, p.test)}.json" for p in plan.points]
    results = {file: kept for file in files if (kept := _read_point(file))}
    reused = sum(file in results for file in files)

    # Points that differ only in how they are tested share a training.
    missing: dict[str, dict[Path, Point]] = {}
    for file, point in zip(files, plan.points, strict=True):
        if file not in results:
            missing.setdefault(key_of(data_key, point.train), {})[file] = point
    running = {}
    for key, points in missing.items():
        train, tests = next(iter(points.values())).train, [p.test for p in points.values()]
        job = Job(plan.data, plan.reading, train, tests, folder / "models" / f"{key}.safetensors")
        running[submit(job, len(missing))] = points

    for finished in as_completed(running):
        points, crash = running[finished], finished.exception()
        if isinstance(crash, KeyboardInterrupt):
            raise crash
        outcomes = [failure(crash)] * len(points) if crash else finished.result()
        for (file, point), outcome in zip(points.items(), outcomes, strict=True):
            results[file] = json.loads(text := json.dumps(outcome))
            if "error" not in outcome:
                with going_on_unsaved():
                    write_finished(file, text.encode())
            if show:
                said = outcome.get("error") or f"{outcome['accuracy']:.1%}"
                line = f"[{len(results)}/{len(set(files))}] {name_of(point)}: {said}"
                print(printable(line), file=sys.stderr)
    return [results[file] for file in files], reused


def name_of(point: Point) -> str:
    return " ".join(f"{name}={as_text(value)}" for name, value in point.settings.items())


def _read_point(file: Path) -> Table | None:
    try:
        return dict(json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError):
        return None


def _data_key(plan: Plan) -> str:
    data = Dataset(plan.data, **plan.reading)
    if not data.has_test_part:
        raise ValueError(f"a sweep needs data with train and test parts, unlike {plan.data}")
    place = plan.data if plan.data == "synthetic" else str(Path(plan.data).resolve())
    return key_of(place, plan.reading, {part: data.labels(part) for part in ("train", "test")})

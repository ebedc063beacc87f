# SPDX-License-Identifier: GPL-3.0-or-later
"""A sweep's results as CSV and JSON."""

import csv
import io
import json
import re
from pathlib import Path

from ..outputs import write_finished
from .plan import Point, Table, as_text

SERIES = ("accuracy_by_step", "curve")  # only in the JSON


def write_json(path: Path, data: str, points: list[Point], results: list[Table]) -> None:
    rows = [
        {"label": point.name, "train": point.train, "test": point.test, **result}
        for point, result in zip(points, results, strict=True)
    ]
    write_finished(path, json.dumps({"data": data, "points": rows}, indent=1).encode())


def write_csv(path: Path, points: list[Point], results: list[Table]) -> None:
    settings = dict.fromkeys(name for point in points for name in point.settings)
    figures = dict.fromkeys(name for result in results for name in result if name not in SERIES)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, ["label", *settings, *figures]))
    for point, result in zip(points, results, strict=True):
        values = [point.name, *map(point.settings.get, settings), *map(result.get, figures)]
        writer.writerow(map(_cell, values))
    write_finished(path, text.getvalue().encode(errors="backslashreplace"))


def _cell(value: object) -> str:
    """A spreadsheet would run text that begins like a formula."""
    if isinstance(value, str) and re.match(r"[\t\r]|\s*[=+\-@]", value):
        return "'" + value
    return "" if value is None else as_text(value)

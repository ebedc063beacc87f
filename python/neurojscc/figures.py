# SPDX-License-Identifier: GPL-3.0-or-later
"""Saving a plot."""

import io
import os
from pathlib import Path

from matplotlib.figure import Figure

from ._native import write_whole_file


def save_figure(figure: Figure, path: str | os.PathLike[str], dpi: int = 120) -> None:
    """Write a figure whole or not at all, in the format that the name's ending gives."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format=Path(path).suffix[1:] or "png", dpi=dpi)
    write_whole_file(path, drawn.getvalue())

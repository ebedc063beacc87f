# SPDX-License-Identifier: GPL-3.0-or-later
"""Putting users' text into a plot, and saving it."""

import contextlib
import functools
import io
import os
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from ._native import write_whole_file
from .text import escaped, printable

LONGEST_NAME = 24  # characters; more would squeeze a plot's panels away


@functools.cache
def _installed_fonts() -> list[FT2Font]:
    """Regular faces first. Matplotlib's own list lacks those installed since its first run."""
    fonts = []
    for path in sorted(font_manager.findSystemFonts()):
        with contextlib.suppress(RuntimeError, OSError):  # such as fonts of bitmaps
            fonts.append(FT2Font(path))
    return sorted(fonts, key=lambda font: (font.style_flags != 0, "Regular" not in font.style_name))


@functools.cache
def _families_for(character: str) -> list[str] | None:
    """Return what must be added to the default font to draw it, or None if nothing can."""
    default = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    if default.get_char_index(ord(character)):
        return []
    for font in _installed_fonts():
        if font.scalable and font.get_char_index(ord(character)):
            font_manager.fontManager.addfont(font.fname)
            return [font.family_name]
    return None


def _spelt_out(line: str) -> str:
    return "".join(escaped(c) if _families_for(c) is None else c for c in printable(line))


def short_name(name: str) -> str:
    """Return a class's or a file's name as one short line that can be drawn."""
    name, half = _spelt_out(name), LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def keep_as_text(*labels: Text) -> None:
    """Have labels drawn as written, not as formulas, in whichever fonts have their characters."""
    for label in labels:
        lines = [_spelt_out(line) for line in label.get_text().split("\n")]
        added = {family for c in "".join(lines) for family in _families_for(c) or []}
        families = [*label.get_fontfamily(), *sorted(added)]
        label.set(text="\n".join(lines), parse_math=False, usetex=False, fontfamily=families)


def save_figure(figure: Figure, path: str | os.PathLike[str], dpi: int = 120) -> None:
    """Write a figure whole or not at all, in the format that the name's ending gives."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format=Path(path).suffix[1:] or "png", dpi=dpi)
    write_whole_file(path, drawn.getvalue())

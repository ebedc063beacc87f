# SPDX-License-Identifier: GPL-3.0-or-later
"""Showing users' names, which may hold anything."""

import re
import unicodedata

# Control characters, line breaks, and the surrogates by which Python carries a file name's bytes
# that are not UTF-8.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def escaped(character: str) -> str:
    """Spell a character as Python would, and a file name's stray byte as that byte."""
    is_byte = "\udc80" <= character <= "\udcff"
    return ascii(chr(ord(character) & 0xFF) if is_byte else character)[1:-1]


def printable(text: str) -> str:
    """Return text as one line that can be encoded and does not steer a terminal."""
    return _UNPRINTABLE.sub(lambda found: escaped(found[0]), text)


def columns(text: str) -> int:
    """Return how many of a terminal's columns printable text takes."""
    spacing = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)


def padding(text: str, width: int) -> str:
    """Return the spaces that bring text to this many columns."""
    return " " * (width - columns(text))

# SPDX-License-Identifier: GPL-3.0-or-later
"""Options that say how recordings are read and binned."""

import argparse
import re
from typing import Any

from ..data import BINNING_KEYWORDS, Dataset
from .options import count

SECONDS_IN = {"": 1, "s": 1, "ms": 1e-3, "us": 1e-6}


def seconds(text: str) -> float:
    """Parse a time such as 0.3, 300ms or 500us."""
    number = text.rstrip("mus")
    if (unit := text[len(number) :]) not in SECONDS_IN:
        raise ValueError(text)
    return float(number) * SECONDS_IN[unit]


def _whole_numbers(text: str, form: str) -> tuple[int, ...]:
    parts = re.split("[x,]", text.lower())
    if len(parts) != len(re.split("[x,]", form)) or not all(
        re.fullmatch(r"\s*\d{1,6}\s*", part) for part in parts
    ):
        raise argparse.ArgumentTypeError(f"{text} is not {form}")
    return tuple(map(int, parts))


def add_reading(parser: argparse.ArgumentParser, fitting: bool = True) -> None:
    group = parser.add_argument_group("reading recordings")
    group.add_argument("--columns", metavar="x,y,p,t", help="a table's columns, in order")
    group.add_argument("--time-unit", choices=["s", "ms", "us", "ns"], help="of a table's times")
    group.add_argument(
        "--sensor",
        metavar="WxH",
        type=lambda text: _whole_numbers(text, "WxH"),
        help="the sensor's size, where the recordings do not state it",
    )
    if fitting:
        group.add_argument(
            "--fit-sensor", action="store_true", help="scale another sensor onto the model's"
        )


def reading_keywords(args: argparse.Namespace) -> dict[str, Any]:
    """Return what add_reading parsed, as Dataset, read_events and read_options take it."""
    names = ("columns", "time_unit", "sensor", "fit_sensor")
    return {name: value for name in names if (value := getattr(args, name, None))}


def open_data(args: argparse.Namespace) -> Dataset:
    return Dataset(args.data, **reading_keywords(args))


def add_binning(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("binning", "chosen from the training set unless given")
    add = group.add_argument
    add("--steps", type=count, metavar="N", help="in an example")
    add("--duration", type=seconds, metavar="TIME", help="of an example, such as 2s or 300ms")
    add(
        "--crop",
        metavar="X,Y,W,H",
        type=lambda text: _whole_numbers(text, "X,Y,W,H"),
        help="the pixels to keep, counted after any flip",
    )
    add("--pool", type=count, metavar="N", help="join N x N pixels into one input")
    add("--polarity", choices=["both", "merge", "on", "off"], help="which events, in which inputs")
    add("--flip-x", action="store_true", help="mirror left and right")
    add("--flip-y", action="store_true", help="mirror top and bottom")
    add(
        "--denoise",
        type=seconds,
        metavar="TIME",
        nargs="?",
        const=0.01,
        help="drop hot pixels and background noise: events with no neighbour within TIME (10ms)",
    )
    add("--events-per-spike", type=count, metavar="N", help="events that an input needs in a step")
    add("--delta", type=float, metavar="D", help="signals: the change that counts as one move")
    add("--levels", type=count, metavar="N", help="signals: inputs for 1, 2, 4... moves in a step")
    add("--bands", type=count, metavar="N", help="signals: frequency bands, beside each channel")


def binning_keywords(args: argparse.Namespace) -> dict[str, Any]:
    """Return what add_binning parsed, as keywords for train."""
    return {name: getattr(args, name) for name in BINNING_KEYWORDS}

# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc train"""

import argparse
import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..outputs import check_output, save_finished
from ..training import Progress, train
from . import Report, data_options, options

CHANGES = "shift, rotation, scale, warp, jitter, drop, add"


def _numbers(text: str) -> list[float]:
    return [float(part) for part in text.split(":")]


def _views(text: str) -> list[list[float]]:
    return [_numbers(part) for part in text.split(",")]


def _augment(text: str) -> bool | dict[str, float]:
    if text in ("none", "off"):
        return False
    return {
        name.strip(): float(amount)
        for name, amount in (part.split("=") for part in text.split(","))
    }


def _settings(text: str) -> dict[str, Any]:
    pairs = (map(str.strip, part.split("=")) for part in text.split(","))
    words = {"true": True, "false": False}
    return {
        name: words.get(value, value) if value.isalpha() else float(value) for name, value in pairs
    }


_settings.__name__ = "NAME=VALUE"


def _json(text: str) -> Any:
    return json.loads(text)


# argparse names the function when it refuses a value.
_numbers.__name__, _views.__name__, _augment.__name__ = "number or range", "view", "NAME=AMOUNT"

_json.__name__ = "JSON"

# Each is passed to train() under its own name. Those left out are chosen to suit the data.
OPTIONS: dict[str, dict[str, dict[str, Any]]] = {
    "the link": {
        "preset": {"help": "default; best, the most accurate; or paper"},
        "network": {"metavar": "FILE", "help": "your own encoder or decoder, in TOML"},
        "scheme": {"help": "jscc (default), uncoded, ideal, sscc-ann or sscc-snn"},
        "frames": {"type": int, "metavar": "F", "help": "of an example, for sscc (default: 5)"},
        "lanes": {"type": int, "help": "slots in a step (default: 54,080 in an example)"},
        "rate": {"type": float, "help": "lanes for each input, in place of --lanes"},
        "busy_lanes": {"type": int, "metavar": "N", "help": "how many carry pulses"},
        "transmitters": {"type": int, "metavar": "N", "help": "each sees a strip of the scene"},
        "views": {"type": _views, "help": "their strips of the width, as in 0:0.5,0.5:1"},
        "shared_slots": {"action": "store_true", "help": "their pulses add up in the same slots"},
    },
    "the radio": {
        "snr": {"type": _numbers, "metavar": "DB", "help": "default: -8; or a range, as in -20:0"},
        "channel": {"help": "awgn (default), multipath, fading, ..., or a JSON object"},
        "detector": {"help": "coherent (default) or envelope"},
        "radio": {"type": _json, "metavar": "JSON", "help": 'settings, as in {"sps": 4}'},
    },
    "learning": {
        "rule": {"help": "gradient (default), or online: the paper's Algorithm 1"},
        "online": {"type": _settings, "help": "its settings, as in baseline=weight,kappa=0.2"},
        "epochs": {"type": int, "metavar": "N", "help": "passes over the training set"},
        "batch": {"type": int, "metavar": "N", "help": "examples in an update"},
        "learning_rate": {"type": float, "metavar": "X", "help": "at its peak"},
        "weight_decay": {"type": float, "metavar": "X", "help": "relative to the learning rate"},
        "firing": {"type": float, "metavar": "X", "help": "the neurons' rate at the start"},
        "spread": {"type": float, "metavar": "X", "help": "of their potentials at the start"},
        "augment": {"type": _augment, "help": f"none, or as in shift=0,drop=0.3; of {CHANGES}"},
        "validation": {"type": float, "metavar": "SHARE", "help": "of the examples, held back"},
        "freeze_encoder": {"action": "store_true", "help": "a control: it keeps random weights"},
        "pulse_price": {"type": float, "metavar": "X", "help": "loss for each pulse; try 0.0003"},
        "operation_price": {"type": float, "metavar": "X", "help": "for a million; try 0.1"},
        "lateness_price": {"type": float, "metavar": "X", "help": "for deciding late; try 1"},
    },
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data(parser)
    parser.add_argument("--out", required=True, metavar="MODEL", help="the file to write")
    parser.add_argument("--classes", metavar="A,B", help="learn only these")
    parser.add_argument("--resume", action="store_true", help="insist on using MODEL.checkpoint")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    options.add_seed(parser)
    options.add_threads(parser)
    for title, group in OPTIONS.items():
        section = parser.add_argument_group(title)
        for name, settings in group.items():
            section.add_argument("--" + name.replace("_", "-"), **settings)
    data_options.add_binning(parser)
    data_options.add_reading(parser)


def run(args: argparse.Namespace) -> Report:
    checkpoint, started = Path(f"{args.out}.checkpoint"), time.monotonic()
    for output in (args.out, checkpoint):
        check_output(output, *filter(None, [args.data, args.network]))
    history: list[Progress] = []
    model = train(
        data_options.open_data(args),
        classes=args.classes,
        checkpoint=checkpoint,
        resume=args.resume or None,
        threads=args.threads,
        seed=args.seed,
        progress=not args.quiet,
        on_progress=history.append,
        **{name: getattr(args, name) for group in OPTIONS.values() for name in group},
        **data_options.binning_keywords(args),
    )
    save_finished(model.save, args.out)
    checkpoint.unlink(missing_ok=True)
    return {
        **model.training,
        "model": args.out,
        "classes": model.classes,
        "input": model.native.front_end(),
        "pulses_per_example": model.density * model.steps * model.lanes,
        "seconds": time.monotonic() - started,
        "history": [asdict(report) for report in history],
    }


def describe(report: Report) -> str:
    line = f"Wrote {report['model']} after {report['seconds']:.0f} s: "
    line += f"{report['pulses_per_example']:.0f} pulses an example"
    if report["validation_examples"]:
        line += f", {report['validation_accuracy']:.1%} right on the "
        line += f"{report['validation_examples']} examples held back, at {report['snr'][0]:g} dB"
    return line + "."

# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc rx"""

import argparse
import math
import statistics
import sys
import time
from array import array
from collections.abc import Callable
from typing import Any

import pmt
from gnuradio import gr

from .. import _native, iq_files
from ..model import Model
from ..outputs import refuse_overwriting
from ..text import printable
from . import Report, air, logs, options

COUNTERS = ("found", "lost", "resynchronised", "foreign", "overflows")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    add = parser.add_argument
    add("--early", type=float, default=0, metavar="P", help="decide once this confident, as in 0.6")
    add("--unsure", type=float, default=0, metavar="P", help="give no class below this confidence")
    add("--limit", type=options.count, default=0, metavar="N", help="stop after N decisions")
    add("--seconds", type=air.positive, default=math.inf, help="stop after this long")
    add(
        "--idle",
        type=air.positive,
        default=math.inf,
        metavar="SECONDS",
        help="stop once frames have come and then none for this long",
    )
    options.add_seed(parser)
    radio = air.add_endpoint(parser, "--in")
    radio.add_argument("--gain", type=air.finite, metavar="DB", help="default: half the range")


def _open_source(args: argparse.Namespace) -> tuple[list[gr.basic_block], iq_files.Metadata | None]:
    """Return the blocks that give samples, and a recording's metadata."""
    if args.device is not None:
        source = air.open_usrp(args, "usrp_source")
        if args.gain is None:
            source.set_normalized_gain(0.5, 0)
        else:
            air.check_gain(source, args.gain)
            source.set_gain(args.gain, 0)
    elif args.endpoint.startswith(air.SOCKETS):
        from gnuradio import zeromq

        try:
            source = zeromq.pull_source(gr.sizeof_gr_complex, 1, args.endpoint, 100, False, 16)
        except RuntimeError as error:
            raise ValueError(f"cannot connect to {args.endpoint}: {error}") from None
    else:
        return iq_files.read_samples(args.endpoint)
    source.set_min_output_buffer(0, 1 << 21)  # so that a busy moment is no overflow
    return [source], None


def _decision(message: Any, rate: float) -> dict[str, Any]:
    def field(key: str) -> Any:
        return pmt.to_python(pmt.dict_ref(message, pmt.intern(key), pmt.PMT_NIL))

    return {
        "sequence": field("index"),
        **{key: field(key) for key in ("label", "confidence", "step", "steps", "snr_db")},
        "carrier_offset_hz": field("carrier_offset") * rate,
    }


def _line(decision: dict[str, Any]) -> str:
    label = printable(decision["label"])
    return (
        f"{decision['sequence']:6}  {label:8} {decision['confidence']:6.1%} after "
        f"{decision['steps']} steps, SNR {decision['snr_db']:5.1f} dB, carrier "
        f"{decision['carrier_offset_hz']:+.0f} Hz"
    )


class _Decisions:
    """Logs and shows each decision. Only --json needs them kept, and rx may run for days."""

    def __init__(self, model: Model, recording: iq_files.Metadata | None, as_json: bool) -> None:
        self.kept: list[logs.Entry] = []
        self.snr_db = array("d")
        self._is_live, self._as_json = recording is None, as_json
        self._origin = {"model": model.describe()["fingerprint"]}
        if recording and recording.transmission:
            self._origin["transmission"] = recording.transmission

    def add(self, decision: logs.Entry, log: Callable[[logs.Entry], None]) -> None:
        self.snr_db.append(decision["snr_db"])
        if self._as_json:
            self.kept.append(decision)
        print(_line(decision), file=sys.stderr if self._as_json else sys.stdout, flush=True)
        log(decision | self._origin | ({"time": time.time()} if self._is_live else {}))


def run(args: argparse.Namespace) -> Report:
    model = Model.load(args.model)
    if args.log:
        files = iq_files.files_of(args.endpoint) if args.endpoint else []
        refuse_overwriting(args.log, model, *files)
    receiver = _native.receiver(model, args.seed, args.early, args.unsure)
    source, recording = _open_source(args)
    top, inbox = gr.top_block(), air.Inbox()
    top.connect(*source, receiver)
    top.msg_connect(receiver, "decisions", inbox, "in")

    decisions = _Decisions(model, recording, args.json)
    limit, rate = args.limit or math.inf, (recording and recording.rate) or args.rate
    deadline, last_heard, heard = time.monotonic() + args.seconds, math.inf, 0
    with logs.open_log(args.log) as log:

        def poll() -> bool:
            nonlocal last_heard, heard
            for message in inbox.take():
                if len(decisions.snr_db) < limit:
                    decisions.add(_decision(message, rate), log)
            now, status, decided = time.monotonic(), receiver.status(), len(decisions.snr_db)
            if (news := status.found + status.foreign + decided) > heard:
                last_heard, heard = now, news
            return decided < limit and now < min(deadline, last_heard + args.idle)

        air.watch(top, poll, None if recording else "listening; Ctrl-C ends it")

    counters = {name: getattr(receiver.status(), name) for name in COUNTERS}
    if counters["foreign"] and not counters["found"]:
        raise ValueError(
            f"the {counters['foreign']} frames came from another model than {args.model}"
        )
    snr = statistics.median(decisions.snr_db) if decisions.snr_db else None
    return {
        "decisions": decisions.kept,
        "decided": len(decisions.snr_db),
        **counters,
        "snr_db": snr,
    }


def describe(report: Report) -> str:
    counts = ", ".join(f"{report[name]} {name}" for name in COUNTERS)
    return f"{report['decided']} decisions. Frames: {counts}."

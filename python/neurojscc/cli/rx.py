# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc rx"""

import argparse
import math
import statistics
import sys
import time
from typing import Any

import pmt
from gnuradio import gr

from .. import _native, iq_files
from ..model import Model
from . import Report, air, options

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


def _open_source(args: argparse.Namespace) -> tuple[list[gr.basic_block], float]:
    """Return the blocks that give samples, and their rate."""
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
        chain, rate = iq_files.read_samples(args.endpoint)
        return chain, rate or args.rate
    source.set_min_output_buffer(0, 1 << 21)  # so that a busy moment is no overflow
    air.say("listening; Ctrl-C ends it")
    return [source], args.rate


def _decision(message: Any, rate: float) -> dict[str, Any]:
    def field(key: str) -> Any:
        return pmt.to_python(pmt.dict_ref(message, pmt.intern(key), pmt.PMT_NIL))

    return {
        "sequence": field("index"),
        **{key: field(key) for key in ("label", "confidence", "step", "steps", "snr_db")},
        "carrier_offset_hz": field("carrier_offset") * rate,
    }


def _line(decision: dict[str, Any]) -> str:
    label = decision["label"] if decision["label"].isprintable() else repr(decision["label"])
    return (
        f"{decision['sequence']:6}  {label:8} {decision['confidence']:6.1%} after "
        f"{decision['steps']} steps, SNR {decision['snr_db']:5.1f} dB, carrier "
        f"{decision['carrier_offset_hz']:+.0f} Hz"
    )


def run(args: argparse.Namespace) -> Report:
    model = Model.load(args.model)
    if args.log:
        recording = iq_files.files_of(args.endpoint) if args.endpoint else []
        options.refuse_overwriting(args.log, model.__fspath__(), *recording)
    receiver = _native.receiver(model, args.seed, args.early, args.unsure)
    source, rate = _open_source(args)
    top, inbox = gr.top_block(), air.Inbox()
    top.connect(*source, receiver)
    top.msg_connect(receiver, "decisions", inbox, "in")

    decisions: list[dict[str, Any]] = []
    limit = args.limit or math.inf
    deadline, last_heard, heard = time.monotonic() + args.seconds, math.inf, 0
    with air.open_log(args.log) as log:

        def poll() -> bool:
            nonlocal last_heard, heard
            for message in inbox.take():
                if len(decisions) < limit:
                    decisions.append(_decision(message, rate))
                    log(decisions[-1])
                    print(
                        _line(decisions[-1]),
                        file=sys.stderr if args.json else sys.stdout,
                        flush=True,
                    )
            now, status = time.monotonic(), receiver.status()
            if (news := status.found + status.foreign + len(decisions)) > heard:
                last_heard, heard = now, news
            return len(decisions) < limit and now < min(deadline, last_heard + args.idle)

        air.watch(top, poll)

    counters = {name: getattr(receiver.status(), name) for name in COUNTERS}
    if counters["foreign"] and not counters["found"]:
        raise ValueError(
            f"the {counters['foreign']} frames came from another model than {args.model}"
        )
    snr = statistics.median(each["snr_db"] for each in decisions) if decisions else None
    return {"decisions": decisions, **counters, "snr_db": snr}


def describe(report: Report) -> str:
    counts = ", ".join(f"{report[name]} {name}" for name in COUNTERS)
    return f"{len(report['decisions'])} decisions. Frames: {counts}."

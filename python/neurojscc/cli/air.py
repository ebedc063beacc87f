# SPDX-License-Identifier: GPL-3.0-or-later
"""What tx and rx share: the radio's options, its set-up, and watching a running flowgraph."""

import argparse
import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import pmt
from gnuradio import gr

SOCKETS = ("tcp://", "ipc://")
STOP_SECONDS = 30
POLL_SECONDS = 0.01


def positive(text: str) -> float:
    """Parse a finite number above zero."""
    if not 0 < (value := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number above 0")
    return value


def finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise argparse.ArgumentTypeError(f"{text} is not a finite number")
    return value


def add_endpoint(parser: argparse.ArgumentParser, option: str) -> Any:
    """Add the choice of file, socket or USRP, and return the group for the radio's settings."""
    endpoint = parser.add_mutually_exclusive_group(required=True)
    endpoint.add_argument(
        option,
        dest="endpoint",
        metavar="FILE",
        help="SigMF, raw complex64 if *.cf32, or a ZeroMQ address such as tcp://127.0.0.1:5555",
    )
    endpoint.add_argument("--device", metavar="ARGS", help="a USRP, such as type=b200")
    parser.add_argument("--log", metavar="FILE", help="a line of JSON for each example, for score")
    radio = parser.add_argument_group("the radio")
    add = radio.add_argument
    add("--rate", type=positive, default=2e6, metavar="HZ", help="samples a second (default: 2e6)")
    add("--frequency", type=positive, default=2.45e9, metavar="HZ", help="default: 2.45e9")
    add("--lo-offset", type=finite, metavar="HZ", help="default: the rate, up to 5e6")
    add("--antenna", metavar="NAME", help="default: the device's own")
    return radio


def open_usrp(args: argparse.Namespace, kind: str) -> Any:
    """Return a tuned usrp_sink or usrp_source."""
    from gnuradio import uhd

    try:
        usrp = getattr(uhd, kind)(args.device, uhd.stream_args(cpu_format="fc32", channels=[0]))
    except RuntimeError as error:
        raise ValueError(f"cannot open the USRP: {' '.join(str(error).split())}") from None
    usrp.set_samp_rate(args.rate)
    if not math.isclose(usrp.get_samp_rate(), args.rate, rel_tol=2e-6):
        raise ValueError(
            f"the USRP's nearest --rate is {usrp.get_samp_rate():.0f}; use it at both ends"
        )
    lo_offset = min(args.rate, 5e6) if args.lo_offset is None else args.lo_offset
    usrp.set_center_freq(uhd.tune_request(args.frequency, lo_offset), 0)
    if abs(usrp.get_center_freq(0) - args.frequency) > 1e-3 * args.rate:
        raise ValueError(f"the USRP cannot tune to {args.frequency:.0f} Hz")
    if args.antenna:
        if args.antenna not in (antennas := usrp.get_antennas(0)):
            raise ValueError(f"the USRP's antennas are {', '.join(antennas)}, not {args.antenna}")
        usrp.set_antenna(args.antenna, 0)
    return usrp


def check_gain(usrp: Any, gain: float) -> None:
    limits = usrp.get_gain_range(0)
    if not limits.start() <= gain <= limits.stop():
        raise ValueError(
            f"the USRP's gain is {limits.start():g} to {limits.stop():g} dB, not {gain:g}"
        )


class Inbox(gr.basic_block):  # type: ignore[misc]
    """Keeps the messages of its port "in" for the main thread, also after the flowgraph ends."""

    def __init__(self) -> None:
        super().__init__("inbox", None, None)
        self.message_port_register_in(pmt.intern("in"))

    def take(self) -> Iterator[Any]:
        while (message := self.delete_head_nowait(pmt.intern("in"))) is not None:
            yield message


def watch(top: gr.top_block, poll: Callable[[], bool], greeting: str | None = None) -> bool:
    """Run a flowgraph until it ends or ``poll`` returns False. Return whether a signal ended it.

    The greeting is said once it runs, so that whoever waits for that misses nothing.
    """
    signalled = threading.Event()
    earlier = {
        number: signal.signal(number, lambda *_: signalled.set())
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    top.start()
    waiter = threading.Thread(target=top.wait)
    waiter.start()
    if greeting:
        say(greeting)
    try:
        while waiter.is_alive() and not signalled.is_set() and poll():
            waiter.join(POLL_SECONDS)
    finally:
        top.stop()
        waiter.join(STOP_SECONDS)
        if waiter.is_alive():  # its threads would hold up an ordinary exit for ever
            say("the flowgraph will not stop; the radio may have failed")
            os._exit(1)
        for number, handler in earlier.items():
            signal.signal(number, handler)
    poll()
    return signalled.is_set()


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)

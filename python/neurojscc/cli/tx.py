# SPDX-License-Identifier: GPL-3.0-or-later
"""neurojscc tx"""

import argparse
import hashlib
import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pmt
from gnuradio import blocks, gr

from .. import _native, iq_files
from ..model import Model
from ..outputs import refuse_overwriting
from . import Report, air, data_options, logs, options

SAFE_AMPLITUDE = 0.7  # of a converter's full scale
DRAIN_SECONDS = 1.0  # for a radio or a socket to send what it has been given
MOST_GAINS = 1000
DESTINATIONS = ("endpoint", "log", "json")  # options that change nothing of what is sent


def gains(text: str) -> list[float]:
    """Parse a list such as 0,10,25 or a range such as 0:30:5, which includes its end."""
    if ":" not in text:
        return [air.finite(part) for part in text.split(",")]
    first, last, step = map(air.finite, text.split(":"))
    if step == 0 or not 0 <= (last - first) / step < MOST_GAINS:
        raise argparse.ArgumentTypeError(f"{text} does not reach its end in {MOST_GAINS} steps")
    return [first + i * step for i in range(math.floor((last - first) / step + 1e-9) + 1)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    options.add_data(parser)
    add = parser.add_argument
    add("--limit", type=options.count, default=0, metavar="N", help="send only N examples")
    add("--shuffle", action="store_true", help="mix the classes")
    add("--real-time", action="store_true", help="play recordings at their own speed")
    add(
        "--activity",
        type=options.count,
        default=0,
        metavar="N",
        help="live: pixels that start an example",
    )
    options.add_seed(parser)
    radio = air.add_endpoint(parser, "--out")
    radio.add_argument(
        "--gain",
        type=gains,
        metavar="DB",
        help="default: the USRP's lowest. With several, as in 0,10 or 0:30:5, the data is sent at "
        "each. Without a USRP they scale the samples.",
    )
    radio.add_argument(
        "--amplitude",
        type=air.positive,
        metavar="PEAK",
        help=f"default: {SAFE_AMPLITUDE} with a USRP or --gain, else pulses of unit energy",
    )
    data_options.add_reading(parser)


def _timing(model: Model, args: argparse.Namespace, live: bool) -> Report:
    """Work out airtime and latency, and refuse a rate that a sensor would outrun."""
    samples = _native.FrameLayout(model).samples(model.steps)
    airtime, duration = samples / args.rate, model.steps * model.native.step_seconds()
    if live and airtime > duration > 0:
        raise ValueError(
            f"an example lasts {1e3 * duration:.0f} ms but needs {1e3 * airtime:.0f} ms on air; "
            f"a live sensor needs a --rate of at least {math.ceil(samples / duration)}"
        )
    air.say(
        f"airtime {1e3 * airtime:.1f} ms an example at {args.rate / 1e6:g} MS/s; latency "
        f"{1e3 * (duration + airtime):.1f} ms from an example's first event to its last pulse"
    )
    return {"airtime_seconds": airtime, "latency_seconds": duration + airtime}


def _origin(model: Model, args: argparse.Namespace, labels: list[str]) -> logs.Entry:
    """Name the model and the transmission for score. Equal commands make equal files."""
    fingerprint = model.describe()["fingerprint"]
    settings = [item for item in sorted(vars(args).items()) if item[0] not in DESTINATIONS]
    digest = hashlib.sha256(ascii([fingerprint, settings, labels]).encode())
    return {"model": fingerprint, "transmission": digest.hexdigest()[:16]}


class _Station:
    """The flowgraph, and what it has sent."""

    def __init__(
        self, model: Model, args: argparse.Namespace, origin: logs.Entry, stack: ExitStack
    ):
        self.top, self.events = gr.top_block(), air.Inbox()
        self.usrp = None if args.device is None else air.open_usrp(args, "usrp_sink")
        self.to_file = self.usrp is None and not args.endpoint.startswith(air.SOCKETS)
        self.amplitude = args.amplitude or (SAFE_AMPLITUDE if self.usrp or args.gain else 0.0)
        self.transmitter = _native.transmitter(model, args.seed, self.amplitude)
        self.labels: list[str | None] = []
        self.underflows, self.origin = 0, origin
        self.sink = self._open_sink(args, stack)
        self.top.connect(self.transmitter, *self.sink)

    def _open_sink(self, args: argparse.Namespace, stack: ExitStack) -> list[gr.basic_block]:
        if self.usrp:
            if self.amplitude > 1:
                raise ValueError("an --amplitude above 1 would clip in the USRP")
            self.top.msg_connect(self.usrp, "async_msgs", self.events, "in")
            return [self.usrp]
        if self.to_file:
            transmission = self.origin["transmission"]
            file = iq_files.write_samples(args.endpoint, args.rate, args.frequency, transmission)
            return [stack.enter_context(file)]
        from gnuradio import zeromq

        size = gr.sizeof_gr_complex
        try:
            socket = zeromq.push_sink(size, 1, args.endpoint, 100, False, 16)
        except RuntimeError as error:
            raise ValueError(f"cannot listen on {args.endpoint}: {error}") from None
        air.say(f"sending on {socket.last_endpoint()} once a receiver connects")
        return [blocks.throttle(size, args.rate), socket]

    def check_gains(self, given: list[float] | None) -> list[float]:
        if not self.usrp:
            if given and not -200 <= min(given) <= max(given) <= 60:
                raise ValueError("without a USRP, a --gain is between -200 and 60 dB")
            return given or [0.0]
        for gain in given or []:
            air.check_gain(self.usrp, gain)
        return given or [self.usrp.get_gain_range(0).start()]

    def send(self, source: Any, gain: float, log: Callable[[dict[str, Any]], object]) -> bool:
        """Send the data once. Return whether a signal stopped that."""
        if self.usrp:
            self.usrp.set_gain(gain, 0)
        else:
            self.transmitter.set_amplitude(self.amplitude * 10 ** (gain / 20))
        first, known = len(self.labels), source.labels()
        self.transmitter.set_first_sequence(first)

        def poll() -> bool:
            for sequence in range(len(self.labels), self.transmitter.status().frames):
                self.labels.append((known[sequence - first] or None) if known else None)
                entry = {"sequence": sequence, "label": self.labels[-1], "gain": gain}
                log(entry | self.origin | {"time": time.time()})
            self.underflows += sum(
                "underflow" in pmt.write_string(event) for event in self.events.take()
            )
            return True

        self.top.connect(source, self.transmitter)
        greeting = source.address() and f"listening for events on {source.address()}"
        signalled = air.watch(self.top, poll, greeting)
        self.top.disconnect(source, self.transmitter)
        if fault := source.error():
            raise ValueError(fault)
        if self.to_file and self.sink[0].fault:
            raise self.sink[0].fault
        if not self.to_file:
            time.sleep(DRAIN_SECONDS)
            poll()
        return signalled


def _check_outputs(args: argparse.Namespace, model: Model) -> None:
    is_file = args.endpoint is not None and not args.endpoint.startswith(air.SOCKETS)
    outputs = (iq_files.files_of(args.endpoint) if is_file else []) + (
        [Path(args.log)] if args.log else []
    )
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise ValueError("--log and --out name the same file")
    for path in outputs:
        refuse_overwriting(path, model, args.data)


def _open_source(model: Model, args: argparse.Namespace) -> Any:
    return _native.event_source(
        model,
        args.data,
        real_time=args.real_time,
        shuffle=args.shuffle,
        seed=args.seed,
        limit=args.limit,
        activity=args.activity,
        **data_options.reading_keywords(args),
    )


def run(args: argparse.Namespace) -> Report:
    model = Model.load(args.model)
    _check_outputs(args, model)
    source = _open_source(model, args)
    if source.address() and len(args.gain or []) > 1:
        raise ValueError("a live sensor cannot be replayed at several gains")
    timing = _timing(model, args, live=bool(source.address()) or args.real_time)
    with ExitStack() as stack:
        station = _Station(model, args, _origin(model, args, source.labels()), stack)
        steps = station.check_gains(args.gain)
        log = stack.enter_context(logs.open_log(args.log))
        for done, gain in enumerate(steps):
            if len(steps) > 1:
                air.say(f"gain {gain:g} dB")
            if station.send(_open_source(model, args) if done else source, gain, log):
                if station.to_file and not source.address():
                    raise KeyboardInterrupt(f"interrupted; {args.endpoint} was not written")
                break
    sent, frames = station.transmitter.status(), max(len(station.labels), 1)
    overhead = _native.FrameLayout(model).overhead_energy(model.steps) * sent.frames
    return {
        **source.counters(),
        **timing,
        "examples": sent.frames,
        "labels": station.labels,
        "gains": steps,
        "rate": args.rate,
        "samples": sent.samples,
        "density": sent.pulses / max(sent.steps * model.lanes, 1),
        "pulses_per_example": sent.pulses / frames,
        "slots_per_example": sent.steps * model.lanes / frames,
        "overhead_db": 10 * math.log10(1 + overhead / max(sent.pulses, 1)),
        "underflows": station.underflows,
    }


def describe(report: Report) -> str:
    return (
        f"Sent {report['examples']} examples in {report['samples']:,} samples: "
        f"{report['pulses_per_example']:.0f} pulses each and {report['overhead_db']:.2f} dB of "
        f"overhead, with {report['underflows']} underflows."
    )

#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""One end of the link on a HackRF, Pluto, RTL-SDR or any other SoapySDR radio.

    soapy_link.py receive driver=rtlsdr --gain 30
    soapy_link.py transmit driver=hackrf

The radio's SoapySDR module must be installed. Read docs/on-air.md before transmitting.
"""

import argparse
import time

import pmt
from gnuradio import blocks, gr, soapy
from gnuradio import neurojscc as nj


def open_radio(kind, args):
    radio = kind(args.device, "fc32", 1, "", "", [""], [""])
    radio.set_sample_rate(0, args.rate)
    radio.set_frequency(0, args.frequency)
    radio.set_gain(0, args.gain)
    return radio


def transmit(args):
    top, source = (
        gr.top_block(),
        nj.event_source(args.model, args.data, shuffle=True, limit=args.limit),
    )
    top.connect(source, nj.transmitter(args.model, bursts=False), open_radio(soapy.sink, args))
    top.run()
    print("sent", *source.labels())


def receive(args):
    top, receiver, store = gr.top_block(), nj.receiver(args.model), blocks.message_debug()
    top.connect(open_radio(soapy.source, args), receiver)
    top.msg_connect(receiver, "decisions", store, "store")
    top.start()
    try:
        for count in range(args.limit):
            while store.num_messages() <= count:
                time.sleep(0.05)
            decision = store.get_message(count)
            keys = ("index", "label", "snr_db")
            print(
                *(pmt.dict_ref(decision, pmt.intern(key), pmt.PMT_NIL) for key in keys), flush=True
            )
    finally:
        top.stop()
        top.wait()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("role", choices=["transmit", "receive"])
    parser.add_argument("device", help="such as driver=plutosdr")
    parser.add_argument("--model", default="demo")
    parser.add_argument("--data", default="synthetic")
    parser.add_argument("--limit", type=int, default=100, help="examples")
    parser.add_argument("--rate", type=float, default=2.4e6, help="one that all three radios have")
    parser.add_argument("--frequency", type=float, default=433.92e6)
    parser.add_argument("--gain", type=float, default=0, help="dB")
    args = parser.parse_args()
    (transmit if args.role == "transmit" else receive)(args)


if __name__ == "__main__":
    main()

# SPDX-License-Identifier: GPL-3.0-or-later
"""What each example flowgraph must show. Run in the folder of the compiled examples, as
``example_scenarios.py SCENARIO``, by test_companion.py."""

import importlib
import socket
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from gnuradio import blocks
from PyQt5 import QtWidgets

MOCK = "type=mock,air=air,patience=10"


def example(name, **parameters):
    module = importlib.import_module(name)
    window = getattr(module, name)(**parameters)
    module.snippets_main_after_init(window)
    return window


@contextmanager
def running(*windows):
    for window in windows:
        window.start()
        window.show()
    try:
        yield windows[0]
    finally:
        for window in reversed(windows):
            window.close()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        QtWidgets.QApplication.processEvents()
        time.sleep(0.02)


def figure(window, heading):
    """Read a number off the status view."""
    return float(window.status.shown[heading].rstrip("% dB").replace("–", "nan"))


def accuracy_after(window, examples):
    wait_for(lambda: figure(window, "Examples") >= examples)
    return figure(window, "Accuracy")


def expect_classes(receiver, labels, frames):
    """Watch a receiver's window, and compare each class on it with the label of that frame."""
    seen = {}

    def has_seen_enough():
        if receiver.status.decision:
            seen[receiver.status.decision["index"]] = receiver.status.decision["label"]
        return len(seen) >= frames

    wait_for(has_seen_enough)
    assert sum(labels[index] != label for index, label in seen.items()) <= 1, seen
    wait_for(lambda: receiver.status.shown["Lock"] == "locked")
    assert figure(receiver, "SNR") > -10


def live_link():
    with running(example("live_link")) as window:
        assert accuracy_after(window, 7) >= 80
        for view in (window.sensor, window.sent, window.detected, window.evidence):
            assert len(view.shown) == window.model.steps and view.shown.any()
        clean = window.detected.shown.mean()
        window.set_snr(-40)
        assert window.monitor.read()["scored"] <= 1
        wait_for(lambda: window.detected.shown.mean() > max(0.4, clean))


def paper_link():
    with running(example("paper_link")) as window:
        assert accuracy_after(window, len(window.source.labels())) >= 95


def blind_fading():
    with running(example("blind_fading")) as window:
        assert accuracy_after(window, 6) >= 60
        window.set_carrier(-0.004)
        wait_for(lambda: abs(window.receiver.status().carrier_offset + 0.004) < 1e-4)


def record_and_replay():
    with running(example("record")) as recorder:
        recorder.wait()
    with running(example("replay")) as window:
        expect_classes(window, recorder.source.labels(), 8)
        wait_for(lambda: figure(window, "Frames") == 10)


def replay_with_no_recording():
    with running(example("replay", recording="fresh.cf32")) as window:
        wait_for(lambda: window.status.shown["Class"] == "0")


def two_hosts():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"tcp://127.0.0.1:{spare.getsockname()[1]}"
    sensor = example("two_hosts_sensor", address=address)
    with running(example("two_hosts_receiver", address=address), sensor) as window:
        expect_classes(window, sensor.source.labels(), 5)


def usrp_transmit_and_receive():
    transmitter = example("usrp_transmit", device=MOCK)
    with running(example("usrp_receive", device=MOCK), transmitter) as window:
        expect_classes(window, transmitter.source.labels(), 5)


def usrp_loopback():
    with running(example("usrp_loopback", device=MOCK)) as window:
        wait_for(lambda: window.monitor.read()["correct"] >= 4)
        score = window.monitor.read()
        assert score["decided"] - score["correct"] <= 1


def spiking_algorithms():
    window = example("spiking_algorithms")
    taps = {"throttle": 1, "median": 1, "vectors": window.length, "sort": window.length, "xcorr": 1}
    sinks = {name: blocks.vector_sink_f(width) for name, width in taps.items()}
    for name, sink in sinks.items():
        window.connect(getattr(window, name), sink)
    with running(window):
        wait_for(lambda: min(len(sinks[name].data()) for name in ("median", "sort")) >= 2048)
        wait_for(lambda: len(sinks["xcorr"].data()) >= 8)
    noisy, median, vectors, ordered, shifts = (np.array(s.data()[:2048]) for s in sinks.values())
    windows = np.lib.stride_tricks.sliding_window_view(noisy, 9)
    assert np.array_equal(median[8:], np.median(windows, axis=1))
    assert np.array_equal(ordered, -np.sort(-vectors.reshape(-1, window.length)).ravel())
    assert np.allclose(shifts, window.delay, atol=0.3)


if __name__ == "__main__":
    sys.path.insert(0, str(Path.cwd()))
    application = QtWidgets.QApplication(sys.argv)
    globals()[sys.argv[1]]()

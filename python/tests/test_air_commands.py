# SPDX-License-Identifier: GPL-3.0-or-later
"""tx, rx and score, through files, sockets and the mock USRP."""

import itertools
import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = 6


def labels(report):
    return [decision["label"] for decision in report["decisions"]]


def sequences(report):
    return [decision["sequence"] for decision in report["decisions"]]


@pytest.fixture(scope="module")
def recording(cli, tmp_path_factory):
    """The samples of a few examples, and the report of tx."""
    path = tmp_path_factory.mktemp("air") / "clean.cf32"
    report = cli("tx", "demo", "--limit", EXAMPLES, "--out", path)
    return np.fromfile(path, np.complex64), report


def with_noise(samples, sigma):
    noise = np.random.default_rng(0).standard_normal(2 * len(samples), np.float32)
    return samples + np.float32(sigma) * noise.view(np.complex64)


def test_tx_reports_the_energy_that_it_wrote(recording):
    samples, report = recording
    assert len(samples) == report["samples"] == round(EXAMPLES * 2e6 * report["airtime_seconds"])
    pulses = EXAMPLES * report["pulses_per_example"]
    energy = np.sum(np.abs(samples) ** 2, dtype=float)
    assert 10 * np.log10(energy / pulses) == pytest.approx(report["overhead_db"], abs=1e-3)
    assert report["overhead_db"] < 1


def test_impairments_from_outside_the_module_cost_no_example():
    line = [sys.executable, ROOT / "bench/blind_link.py", "demo", "--limit", "12"]
    output = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    (row,) = json.loads(output.splitlines()[-1])["rows"]
    assert row["found"] == 1 and row["accuracy"] > 0.9
    assert row["measured_snr_db"] == pytest.approx(-8, abs=0.7)


def test_sigmf_keeps_the_rate_and_early_decisions_come_sooner(cli, tmp_path):
    sent = cli("tx", "demo", "--limit", 2, "--rate", 5e6, "--out", tmp_path / "a.sigmf")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.sigmf-data", "a.sigmf-meta"]
    samples = np.fromfile(tmp_path / "a.sigmf-data", np.complex64)
    (samples * np.exp(2e-3j * np.pi * np.arange(len(samples)))).astype(np.complex64).tofile(
        tmp_path / "a.sigmf-data"
    )
    received = cli("rx", "demo", "--in", tmp_path / "a.sigmf-meta", "--early", 0.6)
    assert labels(received) == sent["labels"]
    for decision in received["decisions"]:
        assert decision["carrier_offset_hz"] == pytest.approx(5000, abs=20)
        assert decision["steps"] < nj.Model.load("demo").steps


@pytest.mark.parametrize(
    ("datatype", "kind", "scale", "middle"),
    [("ci16_le", "<i2", 9000, 0), ("ci8", "i1", 60, 0), ("cu8", "u1", 60, 127.5)],
)
def test_integer_recordings_are_read(cli, recording, tmp_path, datatype, kind, scale, middle):
    samples, sent = recording
    parts = with_noise(samples[: len(samples) // 3], 0.05).view(np.float32)
    np.rint(parts * scale + middle).astype(kind).tofile(tmp_path / "a.sigmf-data")
    (tmp_path / "a.sigmf-meta").write_text(json.dumps({"global": {"core:datatype": datatype}}))
    assert labels(cli("rx", "demo", "--in", tmp_path / "a")) == sent["labels"][:2]


def test_dropped_samples_lose_their_examples_and_shift_no_label(recording, tmp_path):
    samples, sent = recording
    frame = len(samples) // EXAMPLES
    gaps = np.r_[frame * 13 // 10 : frame * 17 // 10, 3 * frame + 500 : 3 * frame + 900]
    np.delete(with_noise(samples, nj.Model.load("demo").sigma()), gaps).tofile(tmp_path / "a.cf32")

    top, receiver, monitor = gr.top_block(), nj.receiver(), nj.link_monitor()
    source = nj.event_source(limit=EXAMPLES)
    top.connect(source, blocks.null_sink(nj.Model.load("demo").inputs))
    top.connect(blocks.file_source(gr.sizeof_gr_complex, str(tmp_path / "a.cf32")), receiver)
    top.msg_connect(source, "truth", monitor, "truth")
    top.msg_connect(receiver, "decisions", monitor, "decisions")
    top.run()
    monitor.finish()
    assert (monitor.read()["lost"], receiver.status().lost) == (2, 2)
    assert monitor.accuracy() == pytest.approx(4 / 6)


def test_a_receiver_with_another_model_says_so(cli, recording, tmp_path):
    nj.Model.create().save(tmp_path / "other.safetensors")
    recording[0].tofile(tmp_path / "a.cf32")
    assert "another model" in cli.refusal(
        "rx", tmp_path / "other.safetensors", "--in", tmp_path / "a.cf32"
    )


def test_score_counts_what_a_low_gain_loses(cli, tmp_path):
    air, sent, received, plot = (tmp_path / name for name in ("a.cf32", "tx", "rx", "a.png"))
    cli("tx", "demo", "--limit", 2, "--gain=0,-20,-50", "--out", air, "--log", sent)
    with_noise(np.fromfile(air, np.complex64), 0.01).tofile(air)
    assert sequences(cli("rx", "demo", "--in", air, "--log", received)) == [0, 1, 2, 3]
    report = cli("score", sent, received, "--plot", plot)
    assert [(one["lost"], one["accuracy"]) for one in report["points"]] == [(0, 1), (0, 1), (2, 0)]
    assert np.diff([one["snr_db"] for one in report["points"]]) == pytest.approx([-20, -30], abs=1)
    assert plot.stat().st_size > 5000
    assert "not from tx --log" in cli.refusal("score", received, sent)
    assert "also an input" in cli.refusal("score", sent, received, "--plot", sent)


def two_processes(cli, tx, rx, decisions, prefix=()):
    """Start rx, run tx, and end rx once it shows so many decisions. Return both reports."""
    line = [*prefix, *cli.line("rx", "demo", *rx, "--seconds", 120, "--json")]
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as receiver:
        try:
            assert any("listening" in line for line in receiver.stderr)
            line = [*prefix, *cli.line("tx", "demo", "--limit", EXAMPLES, *tx, "--json")]
            sent = subprocess.run(line, capture_output=True, timeout=100, text=True)
            shown = (line for line in receiver.stderr if " steps, SNR " in line)
            list(itertools.islice(shown, 0 if sent.returncode else decisions))
        finally:
            receiver.send_signal(signal.SIGINT)
        received = receiver.communicate(timeout=60)
    assert sent.returncode == receiver.returncode == 0, (sent.stderr, received[1])
    return json.loads(sent.stdout), json.loads(received[0])


def test_two_processes_over_zeromq(cli, tmp_path):
    address = f"ipc://{tmp_path}/air"
    tx = ["--out", address, "--rate", 16e6, "--gain", "0:-6:-6"]
    sent, received = two_processes(cli, tx, ["--in", address], 2 * EXAMPLES)
    assert labels(received) == sent["labels"] and sequences(received) == list(range(2 * EXAMPLES))


@pytest.fixture
def through_mock(cli, tmp_path, mock_usrp):
    def run(decisions, faults=""):
        # With patience, a process that the machine holds up is no underflow.
        mock = f"type=mock,air={tmp_path}/air,sigma=0.1,patience=10{faults}"
        device = ["--device", mock, "--rate", 4e6]
        return two_processes(cli, device, device, decisions, mock_usrp)

    return run


def test_two_processes_through_the_mock_usrp(through_mock):
    sent, received = through_mock(EXAMPLES)
    assert labels(received) == sent["labels"] and len(sent["labels"]) == EXAMPLES
    assert (sent["underflows"], received["overflows"], received["lost"]) == (0, 0, 0)
    assert received["decisions"][0]["carrier_offset_hz"] == pytest.approx(0.007 * 4e6, abs=100)


def test_underflows_and_overflows_are_counted_and_survived(through_mock):
    sent, received = through_mock(2, ",underflow_every=1500000,overflow_every=2000000")
    assert sent["underflows"] == 1 and received["overflows"] >= 1
    assert 2 <= len(received["decisions"]) < EXAMPLES and 3 not in sequences(received)
    assert labels(received) == [sent["labels"][sequence] for sequence in sequences(received)]


def test_bad_requests_are_refused_and_leave_nothing(cli, tmp_path):
    out, meta = tmp_path / "a.cf32", tmp_path / "b.sigmf-meta"
    assert "--rate of at least" in cli.refusal(
        "tx", "demo", "--real-time", "--rate", 1e6, "--out", out
    )
    assert "same file" in cli.refusal("tx", "demo", "--out", out, "--log", out)
    assert "No such file" in cli.refusal("rx", "demo", "--in", out)
    assert not list(tmp_path.iterdir())
    out.touch()
    assert "no samples" in cli.refusal("rx", "demo", "--in", out)
    assert "also an input" in cli.refusal("rx", "demo", "--in", out, "--log", out)
    meta.write_text('{"global": {"core:datatype": "rf32_le"}}')
    assert "cf32_le" in cli.refusal("rx", "demo", "--in", meta)


def test_the_example_with_two_transmitters_needs_both():
    line = [sys.executable, ROOT / "examples/two_transmitters.py", "--epochs", "2"]
    output = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    both, left, right = (float(row.split()[-1].rstrip("%")) for row in output.splitlines())
    assert both > max(left, right, 80)

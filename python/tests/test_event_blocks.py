# SPDX-License-Identifier: GPL-3.0-or-later
import json
import signal
import socket
import subprocess
import time

import numpy as np
import pmt
import pytest
from conftest import wait_until
from gnuradio import blocks, gr
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.bench import _formats as formats
from gnuradio.neurojscc.bench._formats import make_events, random_events

STEPS, INPUTS = 80, 2 * 34 * 34


class Graph(gr.top_block):
    """Collects what the last of a chain of blocks gives."""

    def __init__(self, *chain):
        super().__init__()
        self.width = chain[-1].output_signature().sizeof_stream_item(0)
        self.sink, self.chain = blocks.vector_sink_b(self.width), chain
        self.connect(*chain, self.sink)

    def spikes(self):
        return np.frombuffer(bytes(self.sink.data()), np.uint8).reshape(-1, self.width)

    def starts(self):
        return [(tag.offset, pmt.to_python(tag.value)) for tag in self.sink.tags()]


def ran(*chain, most_items=1 << 20):
    graph = Graph(*chain)
    graph.run(most_items)
    return graph


def burst(seed, start=0):
    return random_events(2500, (34, 34), start=start, gap=100, seed=seed)


def send(address, events, timed=True):
    """As AEStream does."""
    t, x, y, p = (events[name].astype(np.int64) for name in "txyp")
    word = x << 16 | p << 15 | y
    data = (np.column_stack([word, t]) if timed else word | 1 << 31).astype(np.uint32).tobytes()
    send_packets(address, [data[first : first + 512] for first in range(0, len(data), 512)])


def send_packets(address, packets):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for packet in packets:
            sender.sendto(packet, ("127.0.0.1", int(address.rsplit(":", 1)[1])))


@pytest.fixture(scope="module")
def demo():
    return nj.Model.load("demo")


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(["3/a", "3/b", "7/a", "cat/a"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.save(tmp_path / name, burst(seed))
    return tmp_path


@pytest.mark.parametrize("most_items", [1, 7, 4096])
def test_a_set_is_sent_whole_with_tags_and_truth(demo, folder, most_items):
    source, truth = nj.event_source(demo, folder), blocks.message_debug()
    graph = Graph(source)
    graph.msg_connect(source, "truth", truth, "store")
    graph.run(most_items)
    assert np.array_equal(graph.spikes(), np.vstack([demo.bin(burst(seed)) for seed in range(3)]))
    expected = [{"index": i, "steps": STEPS, "label": label} for i, label in enumerate("337")]
    assert graph.starts() == [(i * STEPS, start) for i, start in enumerate(expected)]
    assert [pmt.to_python(truth.get_message(i)) for i in range(truth.num_messages())] == expected
    assert source.labels() == ["3", "3", "7"]
    assert source.counters() == {"examples": 3, "skipped": 1}


def test_shuffling_repeating_and_a_lone_file(folder):
    source = nj.event_source(limit=10, shuffle=True, seed=3, repeat=True)
    order = source.labels()
    assert sorted(order) == list("0123456789") != order
    graph = ran(source, blocks.head(INPUTS, 12 * STEPS))
    assert [start["label"] for _, start in graph.starts()] == order + order[:2]
    assert [start["index"] for _, start in graph.starts()] == list(range(12))
    lone = ran(nj.event_source(data=folder / "cat/a.npy"))
    assert lone.starts() == [(0, {"index": 0, "steps": STEPS})]


def test_faults_show_when_the_block_is_made(folder):
    np.save(folder / "wide.npy", random_events(9000, (640, 480), gap=500))
    (folder / "3/c.bin").write_bytes(b"\xff" * 10)
    for keywords, cause in [
        ({"data": folder}, "c.bin', byte offset 0"),
        ({"data": folder / "wide.npy"}, "--fit-sensor"),
        ({"data": "udp://127.0.0.1:70000"}, "port up to 65535"),
        ({"model": folder / "missing"}, "missing"),
        ({"limit": -1}, "negative"),
    ]:
        with pytest.raises(ValueError, match=cause):
            nj.event_source(**keywords)


@pytest.fixture
def long_recording(tmp_path):
    """Two bursts, at 0.2 s and 0.9 s, after a hot pixel has fired for a while."""
    hot = make_events(np.arange(0, 150_000, 20), 5, 5, 1)
    events = np.concatenate([hot, burst(1, 200_000), burst(2, 900_000)])
    (tmp_path / "long.dat").write_bytes(formats.dat(events, (34, 34)))
    return tmp_path / "long.dat"


def test_a_long_recording_gives_examples_only_where_there_is_activity(demo, long_recording):
    graph = ran(nj.event_source(data=long_recording))
    assert np.array_equal(graph.spikes(), np.vstack([demo.bin(burst(1)), demo.bin(burst(2))]))
    assert [offset for offset, _ in graph.starts()] == [0, STEPS]
    assert len(ran(nj.event_source(data=long_recording, repeat=True, limit=5)).starts()) == 5


def test_real_time_never_runs_ahead_and_survives_a_restart(demo, long_recording):
    source = nj.event_source(data=long_recording, real_time=True)
    graph, started = Graph(source), time.monotonic()
    graph.start()
    wait_until(lambda: source.counters()["examples"] == 1)
    graph.lock()
    graph.unlock()
    graph.wait()
    assert time.monotonic() - started >= 1.2
    assert np.array_equal(graph.spikes()[-STEPS:], demo.bin(burst(2)))


def test_damage_far_into_a_recording_ends_the_stream_with_an_error(tmp_path):
    content = formats.dat(random_events(90_000, (34, 34), gap=15), (34, 34))
    (tmp_path / "a.dat").write_bytes(content + b"\xff" * 8)
    source = nj.event_source(data=tmp_path / "a.dat")
    assert len(ran(source).starts()) >= 4
    assert f"offset {len(content)}" in source.error()


def test_live_events_are_binned_as_in_training_and_faults_are_counted(demo):
    source = nj.event_source(data="udp://:0", limit=2)
    assert source.address().startswith("udp://127.0.0.1:")
    with pytest.raises(ValueError, match="in use"):
        nj.event_source(data=source.address())
    send_packets(source.address(), [b"", b"odd", bytes(12)])
    send(source.address(), make_events([1, 2], [3, 99], [3, 3], 1))
    send(source.address(), burst(1, 5_000_000))
    graph = Graph(source)
    graph.start()
    wait_until(lambda: source.nitems_written(0) == STEPS)  # silence completes the example
    send(source.address(), burst(2))  # a sender that starts again from zero
    graph.wait()
    assert np.array_equal(graph.spikes(), np.vstack([demo.bin(burst(1)), demo.bin(burst(2))]))
    counters = source.counters()
    assert [counters[name] for name in ("malformed_packets", "backward_times")] == [3, 1]
    assert [counters[name] for name in ("outside_events", "overflows", "events")] == [1, 0, 5002]


def test_an_idle_sensor_sends_nothing_until_untimed_events_come():
    source = nj.event_source(data="udp://127.0.0.1:0", limit=1)
    graph = Graph(source)
    graph.start()
    send(source.address(), make_events(np.arange(3000), 5, 5, 1), timed=False)
    wait_until(lambda: source.counters()["events"] == 3000)
    time.sleep(0.1)
    assert source.nitems_written(0) == 0
    send(source.address(), burst(1)[:128], timed=False)
    graph.wait()
    assert graph.spikes().shape == (STEPS, INPUTS) and graph.spikes()[0].sum() > 110


def test_a_waiting_source_ends_when_stopped_or_no_longer_wanted():
    idle = Graph(nj.event_source(data="udp://:0"))
    idle.start()
    time.sleep(0.05)
    idle.stop()
    idle.wait()
    source = nj.event_source(data="udp://:0")
    send(source.address(), burst(1))
    assert len(ran(source, blocks.head(INPUTS, STEPS - 1)).spikes()) == STEPS - 1


def test_events_that_nobody_takes_overflow_and_are_counted():
    source = nj.event_source(data="udp://:0")
    send_packets(source.address(), [b"\1\0\0\x80" * 8192] * 400)
    wait_until(lambda: source.counters()["events"] // 8192 + source.counters()["overflows"] == 400)
    assert source.counters()["overflows"] >= 400 - 256


def test_record_adds_each_burst_to_a_set(cli, tmp_path):
    words = ["--label", "wave é", "--out", tmp_path, "--data", "udp://:0", "--duration", "300ms"]
    line = cli.line("record", *words, "--count", 2, "--seconds", 30, "--json")
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as record:
        address = record.stderr.readline().split()[2].rstrip(";")
        (tmp_path / "wave é/00000.npy").write_text("earlier")  # as another recorder might
        send(address, np.concatenate([burst(1), burst(2, 700_000)]))
        report = json.loads(record.communicate()[0])
    assert report["recordings"] == 2 and (tmp_path / "wave é/00000.npy").read_text() == "earlier"
    assert np.array_equal(nj.read_events(report["files"][0]), burst(1))
    assert np.array_equal(nj.read_events(report["files"][1]), burst(2, 700_000))
    assert "cannot be empty" in cli.refusal("record", "--label", "../a", "--out", tmp_path)


@pytest.mark.parametrize("ending", ["limit", "interrupt"])
def test_a_live_sensor_is_transmitted_and_classified(cli, demo, tmp_path, ending):
    words = ["--data", "udp://127.0.0.1:0", "--out", tmp_path / "air", "--log", tmp_path / "log"]
    line = cli.line("tx", "demo", *words, "--limit", 2 if ending == "limit" else 0, "--json")
    examples = [burst(1), burst(2, 700_000)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as tx:
        try:
            address = next(said for said in tx.stderr if "listening" in said).split()[-1]
            send(address, np.concatenate(examples))
            wait_until(lambda: (tmp_path / "log").read_text().count("\n") == 2)
            if ending == "interrupt":
                tx.send_signal(signal.SIGINT)
            sent = json.loads(tx.communicate(timeout=60)[0])
        finally:
            tx.kill()
    assert (sent["labels"], sent["events"], sent["overflows"]) == ([None, None], 5000, 0)
    assert (tmp_path / "air.sigmf-data").stat().st_size == 8 * sent["samples"]
    received = cli("rx", "demo", "--in", tmp_path / "air")["decisions"]
    pulses = demo.encode(np.stack([demo.bin(events) for events in examples]))
    assert sent["pulses_per_example"] == pulses.sum() / 2
    assert [decision["label"] for decision in received] == demo.classify(pulses)


def test_delta_encoder_marks_moves_and_restarts_at_a_tag():
    tag = gr.python_to_tag((6, pmt.intern("example_start"), pmt.make_dict(), pmt.PMT_F))
    samples = [5, 5.25, 5.75, 6.25, 5.25, 5.25, 0, 0]
    encoder = nj.delta_encoder(threshold=9, samples_per_step=2, levels=2)
    encoder.set_threshold(0.5)
    graph = ran(blocks.vector_source_f(samples, False, 1, [tag]), encoder)
    assert graph.spikes().tolist() == [[0, 0, 0, 0], [0, 0, 1, 1], [1, 0, 0, 0], [0, 0, 0, 0]]
    assert [tag.offset for tag in graph.sink.tags()] == [3]


@pytest.mark.parametrize("most_items", [1, 7, 4096])
def test_delta_encoder_with_a_model_codes_as_training_did(tmp_path, most_items):
    signals = np.random.default_rng(0).normal(size=(8, 200, 2)).astype(np.float32)
    model = nj.train(list(zip(signals, "ab" * 4, strict=True)), steps=20, epochs=1, progress=False)
    model.save(tmp_path / "m")
    source = blocks.vector_source_f(signals.ravel(), False, 2)
    graph = ran(source, nj.delta_encoder(model=model), most_items=most_items)
    assert np.array_equal(graph.spikes(), np.vstack([model.bin(signal) for signal in signals]))
    assert graph.starts() == [(20 * i, {"index": i, "steps": 20}) for i in range(8)]


@pytest.mark.parametrize(
    "setting",
    [{"threshold": 0}, {"threshold": np.nan}, {"channels": 0}, {"levels": 17}, {"model": "demo"}],
)
def test_delta_encoder_refuses_bad_settings(setting):
    with pytest.raises(ValueError):
        nj.delta_encoder(**setting)

# SPDX-License-Identifier: GPL-3.0-or-later
import itertools
import re
import wave

import numpy as np
import pytest
from gnuradio import neurojscc as nj
from gnuradio.neurojscc.bench import _formats as formats
from gnuradio.neurojscc.bench._formats import WRITERS, make_events, random_events

SWEEPS = {"à gauche": (-1, 0), "à droite": (1, 0), "vers le bas": (0, 1)}


def sweep(direction, size, duration, random, count=1500):
    """A blob that crosses the sensor, among a tenth as much noise."""
    progress = np.sort(random.random(count))
    centre = 0.5 + np.outer(progress - 0.5, direction) * 0.6 + random.uniform(-0.1, 0.1, 2)
    place = centre + random.normal(0, 0.05, (count, 2))
    place[::10] = random.random((len(place[::10]), 2))
    x, y = (np.clip(place, 0, 0.9999) * size).astype(int).T
    t = random.integers(4_000_000) + (progress * duration).astype(int)
    return make_events(t, x, y, random.integers(0, 2, count))


def write_sweeps(folder, name, size, duration, each, seed=0):
    random = np.random.default_rng(seed)
    for label, direction in SWEEPS.items():
        (folder / label).mkdir(parents=True)
        for number in range(each):
            content = WRITERS[name][0](sweep(direction, size, duration, random), size)
            (folder / label / f"take {number} {name}".upper()).write_bytes(content)
    for where in (folder, folder / "à gauche"):
        (where / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
        (where / f"._{name}").write_bytes(b"\0\5\x16\7")
        (where / "README.txt").write_text("1 2 3 4")
        (where / "notes.txt").write_text("Recorded in room 12 on 3 May.\nLens: 8 mm, f 1.4\n")


def write_wav(path, samples, rate=8000):
    path.parent.mkdir(exist_ok=True, parents=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())


@pytest.mark.parametrize("name", WRITERS)
def test_class_folders_of_each_format_are_found_and_measured(tmp_path, name):
    size = WRITERS[name][1]
    write_sweeps(tmp_path, name, size, 10_000, each=2)
    data = nj.Dataset(tmp_path)
    assert data.classes == sorted(SWEEPS) and len(data) == 6 and not data.has_test_part
    front_end = data.front_end()
    assert "sensor" in str(front_end) and "{} x {}".format(*size) in str(front_end)
    assert front_end.steps * front_end.step_seconds == pytest.approx(0.01, rel=0.01)
    assert 600 < front_end.shape[1] * front_end.shape[2] <= 1200


@pytest.mark.parametrize(
    ("name", "size", "duration"),
    [("evt3.raw", (1280, 720), 10_000), ("seconds.txt", (32, 32), 3_000_000)],
)
def test_train_needs_no_options_for_a_users_folder(cli, tmp_path, name, size, duration):
    write_sweeps(tmp_path / "mine", name, size, duration, each=25)
    write_sweeps(tmp_path / "later", name, size, duration, each=10, seed=1)
    cli("train", "--data", tmp_path / "mine", "--snr", -8, "--epochs", 20, "--out", tmp_path / "m")
    assert cli("eval", tmp_path / "m", "--data", tmp_path / "later")["accuracy"] > 0.9
    assert cli("inspect", tmp_path / "m")["classes"] == sorted(SWEEPS)


@pytest.mark.parametrize("seed", range(8))
def test_binning_follows_its_options(seed):
    random = np.random.default_rng(seed)
    events = random_events(4000, (50, 40), start=int(random.integers(2**50)), gap=30, seed=seed)
    left, top, pool, steps, need = (int(n) for n in random.integers(1, [10, 10, 5, 30, 4]))
    flip_x, flip_y, polarity = seed % 3 == 0, seed > 3, ["both", "merge", "on", "off"][seed % 4]
    front_end = nj.Dataset([(events, 0)]).front_end(
        crop=(left, top, 31, 23),
        pool=pool,
        steps=steps,
        duration=0.1,
        flip_x=flip_x,
        flip_y=flip_y,
        polarity=polarity,
        events_per_spike=need,
    )
    t, x, y, p = (events[name].astype(int) for name in "txyp")
    x, y = (49 - x if flip_x else x) - left, (39 - y if flip_y else y) - top
    step = (t - t[0]) * steps // 100_000
    keep = (x >= 0) & (x < 31) & (y >= 0) & (y < 23) & (step < steps)
    keep &= p != {"on": 0, "off": 1}.get(polarity, -1)
    counts = np.zeros((steps, 1 + (polarity == "both"), -(-23 // pool), -(-31 // pool)), int)
    places = step, p * (polarity == "both"), y // pool, x // pool
    np.add.at(counts, tuple(place[keep] for place in places), 1)
    assert np.array_equal(front_end.bin(events), counts >= need)
    assert np.array_equal(front_end.bin(random.permutation(events)), counts >= need)
    assert np.array_equal(front_end.bin({name: events[name] for name in "pyxt"}), counts >= need)


def test_denoising_drops_hot_pixels_and_lone_events():
    hot = make_events(np.arange(0, 9000, 10), 20, 20, 1)
    others = make_events([100, 200, 300, 8000, 8999], [3, 4, 9, 5, 31], [3, 4, 9, 5, 31], 1)
    events = np.sort(np.concatenate([hot, others]), order="t")
    front_end = nj.Dataset([(events, 0)]).front_end(denoise=0.001, steps=1)
    assert np.argwhere(front_end.bin(events)[0, 0]).tolist() == [[4, 4]]


def test_a_small_scene_on_a_large_sensor_is_cropped_to_not_blurred():
    def recording(seed):
        scene = random_events(3000, (60, 60), seed=seed)
        scene["x"] += 900
        scene["y"] += 200
        scene[::3] = random_events(1000, (1280, 720), gap=9, seed=seed + 99)
        return np.concatenate([scene, make_events(np.arange(9000), 5, 5, 1)])  # and a hot pixel

    front_end = nj.Dataset([(recording(seed), 0) for seed in range(20)]).front_end()
    assert "1280 x 720" in str(front_end) and "pooled by 3" in str(front_end)
    assert front_end.bin(recording(50)).sum() > 1800


def test_noise_does_not_fill_large_cells():
    events = random_events(400_000, (640, 480))
    assert 0.005 < nj.Dataset([(events, 0)]).front_end().bin(events).mean() < 0.1


def test_another_sensor_is_refused_unless_it_is_to_be_fitted(cli, tmp_path):
    small = random_events(3000, (34, 34), gap=90)
    large = make_events(small["t"], small["x"] * 10 + 5, small["y"] * 10 + 5, small["p"])
    (tmp_path / "large.dat").write_bytes(formats.dat(large, (340, 340)))
    demo, fit = nj.Model.load("demo"), nj.ReadOptions(fit_sensor=True)
    for other in (tmp_path / "large.dat", large):
        with pytest.raises(ValueError, match="the model's is 34 x 34; --fit-sensor"):
            demo.bin(other)
    front_end = nj.Dataset([(small, 0)]).front_end()
    assert np.array_equal(front_end.bin(tmp_path / "large.dat", fit), front_end.bin(small))
    with pytest.raises(ValueError, match="sensor of 34 x 34.*--fit-sensor"):
        nj.Dataset([(large, 0)]).front_end().bin(small)


def test_nothing_is_cropped_away_in_silence():
    events = random_events(300, (34, 34))
    data = nj.Dataset([(events, 0)])
    with pytest.warns(UserWarning, match="leave none"):
        assert not data.front_end(crop=(0, 0, 9, 9)).bin(events[events["x"] > 9]).any()
    with pytest.raises(ValueError, match="does not lie within the sensor"):
        data.front_end(crop=(30, 0, 9, 9))
    with pytest.raises(ValueError, match="leave no events"):
        nj.Dataset([(events[events["p"] == 1], 0)]).front_end(polarity="off")


class SpokenDigits:
    """Behaves as Tonic's one-dimensional sets do, down to having no end."""

    sensor_size = (700, 1, 1)

    def __len__(self):
        return 60

    def __getitem__(self, index):
        random, label = np.random.default_rng(index), index % 2
        t = np.sort(random.integers(0, 700_000, 2000))
        x = np.abs(650 * label - t // 1100) + random.integers(0, 40, 2000)
        return np.rec.fromarrays([t, x, np.ones_like(t)], names="t,x,p"), np.int64(label)


def test_a_one_dimensional_tonic_set_trains_as_it_is():
    data = nj.Dataset(SpokenDigits())
    model = nj.train(data, snr=-8, epochs=20, progress=False)
    assert model.shape == (1, 1, 700) and model.classes == ["0", "1"]
    unseen = [SpokenDigits()[index] for index in range(100, 120)]
    assert nj.evaluate(model, unseen)["accuracy"] > 0.9


@pytest.mark.parametrize("kind", [np.uint8, bool, np.int16, np.float32])
@pytest.mark.parametrize("order", "CF")
def test_binned_sets_come_through_unchanged(tmp_path, kind, order):
    spikes = np.random.default_rng(0).random((3, 5, 2, 7, 9)) < 0.2
    labels = np.array(["10", "é", "9"])
    np.savez_compressed(tmp_path / "train.npz", spikes=spikes.astype(kind, order), labels=labels)
    (tmp_path / "test.npz").write_bytes(b"not touched until it is needed")
    data = nj.Dataset(tmp_path)
    assert data.has_test_part and data.classes == ["9", "10", "é"]
    assert np.array_equal(data.native.picture("train", 1)["spikes"], spikes[1])
    assert np.array_equal(data.front_end().bin(spikes[2].astype(kind)), spikes[2])
    with pytest.raises(ValueError, match="takes 5 steps of 2 x 7 x 9"):
        data.front_end().bin(spikes[0, :4])
    with pytest.raises(ValueError, match="apply to events"):
        data.front_end(pool=2)


def test_a_class_may_be_called_train(tmp_path):
    for label in ("car", "train"):
        (tmp_path / label).mkdir()
        np.save(tmp_path / label / "a.npy", random_events(9, (9, 9)))
    assert nj.Dataset(tmp_path).classes == ["car", "train"]


def test_sets_that_cannot_be_used_say_why(cli, tmp_path):
    assert "has no recordings" in cli.refusal("inspect", tmp_path)
    with pytest.raises(ValueError, match="no such file"):
        nj.Dataset(tmp_path / "missing")
    with pytest.raises(ValueError, match="not a pair"):
        nj.Dataset([np.zeros(3)])
    with pytest.raises(ValueError, match="example 1': sample 2 is not a finite"):
        nj.Dataset([(np.zeros(3), 0), (np.array([0, 1, np.nan]), 1)])
    with pytest.raises(ValueError, match="holds a sampled signal"):
        nj.Dataset([(random_events(9, (9, 9)), 0), (np.zeros(3), 1)]).front_end()


def test_wav_folders_train_and_another_rate_is_refused(tmp_path):
    random, t = np.random.default_rng(0), np.arange(2000) / 8000

    def tone(hertz):
        phase = 2 * np.pi * hertz * random.uniform(0.95, 1.05) * t + random.uniform(0, 7)
        return random.uniform(0.2, 0.7) * np.sin(phase) + random.normal(0, 0.03, len(t))

    for number in range(25):
        for hertz in (440, 880):
            write_wav(tmp_path / "set" / f"{hertz} Hz" / f"{number}.WAV", tone(hertz))
    model = nj.train(tmp_path / "set", snr=-8, epochs=20, progress=False)
    unseen = [(tone(hertz), f"{hertz} Hz") for hertz in (440, 880) * 10]
    assert nj.evaluate(model, unseen)["accuracy"] > 0.9
    write_wav(tmp_path / "fast.wav", tone(440), rate=16000)
    with pytest.raises(ValueError, match="16000 Hz, and the model takes 8000"):
        model.bin(tmp_path / "fast.wav")


def test_a_signals_channels_may_come_first():
    signal = np.random.default_rng(0).normal(size=(240, 3)) * [1, 100, 0.01]
    front_end = nj.Dataset([(signal, 0)]).front_end()
    spikes = front_end.bin(signal)
    assert np.ptp(spikes.mean((0, 1, 3))) < 0.05  # each channel has a threshold of its own
    assert np.array_equal(front_end.bin(signal.T), spikes)


def test_inspect_reports_and_draws(cli, tmp_path):
    for part, label, count in (("Train", "$a_b^$", 2), ("Train", "é", 1), ("Test", "é", 1)):
        (tmp_path / part / label).mkdir(parents=True)
        for number in range(count):
            events = make_events(np.arange(501) * 1000, 3, 4, 1)
            (tmp_path / part / label / f"{number}.es").write_bytes(
                formats.event_stream(events, (20, 10))
            )
    one = cli("inspect", tmp_path / "Test/é/0.es", "--plot", tmp_path / "one.png")
    assert [one[key] for key in ("events", "width", "height", "duration_s")] == [501, 20, 10, 0.5]
    assert one["events_per_second"] == 1002
    whole = cli("inspect", tmp_path, "--plot", tmp_path / "set.svg")
    assert whole["parts"] == {"train": {"$a_b^$": 2, "é": 1}, "test": {"$a_b^$": 0, "é": 1}}
    assert (tmp_path / "one.png").read_bytes().startswith(b"\x89PNG")
    lines_drawn = re.findall("<!-- (.*) -->", (tmp_path / "set.svg").read_text())
    assert ("$a_b^$", "(1 of 2)") in itertools.pairwise(lines_drawn)
    assert "20 x 10" in cli.run("inspect", tmp_path).stdout


def test_nmnist_keeps_its_whole_sensor(shared):
    data = nj.Dataset(shared / "nmnist")
    assert data.front_end().shape == (2, 34, 34)
    assert (len(data.labels("train")), len(data.labels("test"))) == (800, 200)

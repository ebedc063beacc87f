# SPDX-License-Identifier: GPL-3.0-or-later
import signal
import subprocess

import numpy as np
import pytest
from gnuradio import neurojscc as nj

SMALL = {"lanes": 32, "epochs": 12, "progress": False}


def bands(count, seed):
    """Three classes, each a band of inputs that fires more often than the others."""
    rates = 0.05 + 0.2 * np.kron(np.eye(3), np.ones(16))
    generator = np.random.default_rng(seed)
    return [
        (
            (generator.random((20, 48)) < rates[i % 3]).astype(np.uint8),
            ["low", "mid", "hôhe $x$"][i % 3],
        )
        for i in range(count)
    ]


@pytest.fixture(scope="module")
def data():
    return nj.Dataset(bands(300, 0), test=bands(150, 1))


def test_a_users_own_arrays_train_and_evaluate(data):
    model = nj.train(data, snr=-5, **SMALL)
    report = nj.evaluate(model, data)
    assert report["accuracy"] > 0.95 and report["examples"] == 150 and report["snr_db"] == -5
    assert report["accuracy_by_step"][-1] == report["accuracy"] > report["accuracy_by_step"][0]
    assert report["density"] / report["sigma"] ** 2 == pytest.approx(10**-0.5)
    assert report["energy_pj"]["encoder"] == report["encoder_operations"] > 0
    assert np.trace(report["confusion"]) == round(report["accuracy"] * 150 * report["draws"])
    assert nj.evaluate(model, data, snr=-50)["accuracy"] < 0.45
    assert nj.evaluate(model, data, threads=1) == report


def test_a_recurrent_network_from_a_toml_file_learns(data, tmp_path):
    (tmp_path / "network.toml").write_text("""
        [[encoder]]
        name = "loop"
        neurons = 24
        feedback = [1]
        from = [{ source = "input" }, { source = "loop" }]
        [[encoder]]
        [[decoder]]
        neurons = 12
        from = [{ source = "input" }, { source = "classes" }]
        [[decoder]]
        name = "classes"
    """)
    model = nj.train(data, snr=0, network=tmp_path / "network.toml", **SMALL)
    assert model.describe()["encoders"][0]["populations"][0]["neurons"] == 24
    assert nj.evaluate(model, data)["accuracy"] > 0.95


@pytest.mark.parametrize(
    ("price", "figure"),
    [
        ({"pulse_price": 0.02}, "pulses_per_example"),
        ({"operation_price": 30}, "encoder_operations"),
        ({"lateness_price": 3}, "steps_to_decision"),
    ],
)
def test_a_price_lowers_what_it_charges_for(data, price, figure):
    free, priced = (nj.evaluate(nj.train(data, snr=0, **SMALL, **p), data) for p in ({}, price))
    assert priced[figure] < 0.9 * free[figure]
    assert priced["accuracy"] > 0.9


def test_synthetic_is_at_chance_before_training_and_learnt_after():
    untrained = nj.train("synthetic", epochs=0, progress=False)
    assert nj.evaluate(untrained, "synthetic")["accuracy"] < 0.16
    assert nj.evaluate("demo", "synthetic")["accuracy"] > 0.95


def test_ctrl_c_loses_nothing(cli, tmp_path):
    spikes, labels = zip(*bands(300, 0), strict=True)
    np.savez(tmp_path / "set.npz", spikes=np.array(spikes), labels=np.arange(len(labels)) % 3)
    words = ["train", "--data", tmp_path / "set.npz", "--lanes", 32, "--epochs", 100, "--out"]
    out = tmp_path / "model"
    with subprocess.Popen(
        cli.line(*words, out),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if line.startswith("epoch"))
        process.send_signal(signal.SIGINT)
        assert "--resume" in process.stderr.read()
    assert process.returncode == 130 and not out.exists()

    assert "other data or settings" in cli.refusal(*words, out, "--resume", "--snr", 3)
    cli(*words, out, "--resume")
    cli(*words, tmp_path / "unbroken", "--threads", 1)
    assert out.read_bytes() == (tmp_path / "unbroken").read_bytes()
    assert not (tmp_path / "model.checkpoint").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--snr", "nan"], "SNR"),
        (["--lanes", "0"], "lanes must be between"),
        (["--lanes", "100000000"], "65536"),
        (["--lanes", "8", "--rate", "1"], "not both"),
        (["--classes", "3"], "two classes"),
        (["--classes", "3,cat"], "cat"),
        (["--preset", "bets"], "bets"),
        (["--augment", "sheer=1"], "sheer"),
        (["--resume"], "no checkpoint"),
        (["--out", "absent/model"], "No such file"),
    ],
)
def test_bad_options_are_refused(cli, tmp_path, words, cause):
    assert cause in cli.refusal("train", "--out", tmp_path / "model", *words)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["eval", "run"])
def test_bad_evaluations_are_refused(cli, tmp_path, command):
    assert "SNR" in cli.refusal(command, "demo", "--snr", "nan")
    assert str(tmp_path) in cli.refusal(command, "demo", "--data", tmp_path)
    np.savez(tmp_path / "other.npz", spikes=np.ones((4, 80, 7), np.uint8), labels=[0, 1, 0, 1])
    assert "7" in cli.refusal(command, "demo", "--data", tmp_path / "other.npz")


def test_the_demo_reports_and_draws(cli, tmp_path):
    report = cli("demo", "--picture", tmp_path / "demo.png")
    assert report["accuracy"] > 0.9 and report["examples"] == 500
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


@pytest.fixture(scope="module")
def digits(cli, shared, tmp_path_factory):
    path = tmp_path_factory.mktemp("digits") / "digits.safetensors"
    cli("train", "--data", shared / "nmnist", "--snr", -8, "--out", path)
    return path


def test_ten_real_digits(cli, shared, digits, tmp_path):
    report = cli("eval", digits, "--data", shared / "nmnist", "--plot", tmp_path / "eval.png")
    assert report["accuracy"] >= 0.88 and report["slots_per_example"] <= 54_080
    assert (tmp_path / "eval.png").exists()


def test_two_real_digits(cli, shared, tmp_path):
    data = ["--data", shared / "nmnist"]
    cli("train", *data, "--classes", "0,7", "--snr", -8, "--out", tmp_path / "two")
    report = cli("eval", tmp_path / "two", *data)
    assert report["accuracy"] >= 0.97 and (report["examples"], report["skipped"]) == (43, 157)


ECHOES = '{"taps": [0.8, 0, 0, 0, 0, 0, 0, [0.3, 0.3], 0, 0, 0, 0, 0, 0, 0, 0, -0.42]}'


@pytest.mark.parametrize("channel", ["awgn", ECHOES])
def test_the_waveform_flowgraph_agrees_with_eval(cli, channel):
    words = ["demo", "--snr", -20, "--channel", channel]  # where errors are many
    slots, waveform = cli("eval", *words), cli("run", *words)
    assert 0.3 < slots["accuracy"] < 0.97
    assert waveform["accuracy"] == pytest.approx(slots["accuracy"], abs=0.06)


def test_noise_added_in_numpy_gives_the_same_accuracy(shared, digits):
    model, files = nj.Model.load(digits), sorted((shared / "nmnist" / "Test").glob("*/*.bin"))
    pulses = model.encode(np.stack([model.bin(nj.read_events(file)) for file in files]), seed=1)
    sigma, generator = np.sqrt(pulses.mean() * 10**2.2), np.random.default_rng(0)
    right = [
        np.equal(
            model.classify(pulses + generator.normal(0, sigma, pulses.shape) >= 0.5, seed),
            [file.parent.name for file in files],
        )
        for seed in range(3)
    ]
    expected = nj.evaluate(model, shared / "nmnist", snr=-22)["accuracy"]
    assert expected < 0.93 and np.mean(right) == pytest.approx(expected, abs=0.05)

# SPDX-License-Identifier: GPL-3.0-or-later
"""score joins only logs of one transmission."""

import json

import pytest

LABELS = list("3141592653589793")


def write_log(path, entries):
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return path


@pytest.fixture
def logs(tmp_path):
    def write(decided=LABELS, first=0, sent=LABELS, **more):
        """Logs of a live link with an example a second. ``more`` changes the receiver's."""
        common = [{"sequence": i, "model": "a", "time": i} for i in range(2**17)[: len(sent) + 99]]
        tx = [common[i] | {"label": label, "gain": 0} for i, label in enumerate(sent)]
        figures = {"confidence": 0.9, "snr_db": 0, **more}
        rx = [
            common[i] | {"sequence": i % 2**16, "label": label} | figures
            for i, label in enumerate(decided, first)
        ]
        return write_log(tmp_path / "tx", tx), write_log(tmp_path / "rx", rx)

    return write


@pytest.mark.parametrize(
    ("change", "sign"),
    [
        ({"model": "b"}, "different models"),
        ({"time": 3600}, "3585 s apart"),
        ({"sent": LABELS[:8]}, "8 decisions are of examples that were never sent"),
        ({"decided": LABELS[::-1]}, "no better than chance"),
    ],
)
def test_a_mismatch_is_refused_unless_forced(cli, logs, change, sign):
    files = logs(**change)
    assert sign in cli.refusal("score", *files)
    assert cli("score", *files, "--force")["lost"] == 0


@pytest.mark.parametrize(
    ("change", "accuracy"),
    [
        ({"decided": LABELS[::-1], "confidence": 0.2}, 2 / 16),  # a bad channel
        ({"decided": LABELS[:8] + ["0"] * 8}, 0.5),  # data unlike the training set
        ({"sent": LABELS[:-1]}, 1),  # tx was killed before it logged its last frame
        ({"decided": []}, 0),
    ],
)
def test_a_poor_link_is_no_mismatch(cli, logs, change, accuracy):
    assert cli("score", *logs(**change))["accuracy"] == accuracy


def test_a_receiver_may_join_after_the_numbers_have_wrapped(cli, logs):
    sent = ["0"] * (2**16 + 5) + LABELS
    report = cli("score", *logs(first=2**16 + 5, sent=sent))
    assert report["accuracy"] * len(sent) == pytest.approx(len(LABELS))


@pytest.mark.parametrize(
    ("name", "other", "sign"),
    [("a.sigmf", ["--gain", -3], "another run of tx"), ("a.cf32", ["--shuffle"], "chance")],
)
def test_recordings_of_another_transmission(cli, tmp_path, name, other, sign):
    air, sent, received = (tmp_path / each for each in (name, "tx", "rx"))
    cli("tx", "demo", "--limit", 10, "--out", air, "--log", sent)
    cli("rx", "demo", "--in", air, "--log", received)
    assert cli("score", sent, received)["accuracy"] >= 0.9
    cli("tx", "demo", "--limit", 10, "--out", air, "--log", sent, *other)
    assert sign in cli.refusal("score", sent, received)

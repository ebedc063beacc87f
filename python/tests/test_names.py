# SPDX-License-Identifier: GPL-3.0-or-later
"""Class and file names stay text in every report, table and plot."""

import csv
import json
import os
import subprocess
import warnings
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from gnuradio import neurojscc as nj
from gnuradio.neurojscc import figures
from gnuradio.neurojscc.cli.link_report import _confusion
from gnuradio.neurojscc.link_plots import plot_report
from matplotlib.figure import Figure

NAMES = sorted(
    [
        "=1+1",
        "+a",
        "-b",
        "@c",
        " =d",
        'say "x", y',
        "two\nlines",
        "\x1b[2Jclear",
        r"$\frac{$",
        "$x$",
        "猫と犬",
        "<b>&",
    ]
)
SHOWN = [name.replace("\n", r"\n").replace("\x1b", r"\x1b") for name in NAMES]
NOT_UTF8 = os.fsdecode(b"caf\xe9 $\\bad{$")
SPELT = r"caf\xe9 $\bad{$"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A set of these classes, in a folder whose name is not UTF-8."""
    folder, generator = tmp_path_factory.mktemp("names") / NOT_UTF8, np.random.default_rng(0)
    for part in ("train", "test"):
        for column, name in enumerate(NAMES):
            (folder / "set" / part / name).mkdir(parents=True)
            events = np.zeros(100, [(field, np.int64) for field in "txyp"])
            events["t"], events["x"] = np.arange(100) * 1000, column
            events["y"] = generator.integers(4, size=100)
            np.save(folder / "set" / part / name / f"{NOT_UTF8}.npy", events)
    return folder


@pytest.fixture(scope="module")
def model(cli, folder):
    path = folder / NOT_UTF8
    report = cli("train", "--data", folder / "set", "--steps", 10, "--lanes", 48, "--out", path)
    assert (report["classes"], report["model"]) == (NAMES, str(path))
    return path


def printed(cli, *words):
    """Return what a command shows a person, having checked that it is plain, quiet UTF-8."""
    finished = subprocess.run(cli.line(*words), capture_output=True)
    text = (finished.stdout + finished.stderr).decode()
    assert finished.returncode == 0 and "\x1b" not in text and "Warning" not in text, text
    return text


def texts_in(svg):
    return [element.text for element in ElementTree.parse(svg).iterfind(".//{*}text")]


@pytest.fixture
def svg_keeps_text(tmp_path, monkeypatch):
    (tmp_path / "matplotlibrc").write_text("svg.fonttype: none")
    monkeypatch.setenv("MATPLOTLIBRC", str(tmp_path))


def drawn(names):
    """Chinese and Japanese are spelt out where no font has them."""
    return {figures.short_name(name) for name in names} | set(SHOWN) - {"猫と犬"}


@pytest.mark.parametrize("command", ["eval", "run"])
def test_evaluations(cli, folder, model, command, svg_keeps_text):
    words = [command, model, "--data", folder / "set"]
    assert cli(*words)["classes"] == NAMES
    text = printed(cli, *words, "--plot", folder / "a.svg")
    assert all(f"\n{name} " in text for name in SHOWN)
    assert set(texts_in(folder / "a.svg")) >= drawn(NAMES)


def test_inspect_and_convert(cli, folder, model, svg_keeps_text):
    assert list(cli("inspect", folder / "set")["classes"]) == NAMES
    assert ", ".join(SHOWN) in printed(cli, "inspect", model)
    text = printed(cli, "inspect", folder / "set", "--plot", folder / "set.svg")
    assert all(f"\n{name} " in text for name in SHOWN)
    assert set(texts_in(folder / "set.svg")) >= drawn(NAMES)

    recording, table = folder / "set/test/+a" / f"{NOT_UTF8}.npy", folder / f"{NOT_UTF8}.csv"
    assert f"{SPELT}.csv" in printed(cli, "convert", recording, table)
    printed(cli, "inspect", table, "--plot", folder / "one.svg")
    assert f"{SPELT}.csv" in texts_in(folder / "one.svg")
    assert cli("record", "--data", table, "--label", "猫", "--out", folder / "cut")["events"] == 100


def test_logs(cli, folder, model):
    air, sent, received = (folder / f"{NOT_UTF8}.{ending}" for ending in ("sigmf", "tx", "rx"))
    assert (
        cli("tx", model, "--data", folder / "set", "--out", air, "--log", sent)["labels"] == NAMES
    )
    assert [json.loads(line)["label"] for line in sent.read_text().splitlines()] == NAMES
    assert printed(cli, "rx", model, "--in", air, "--log", received).count("\n") == len(NAMES) + 1
    decided = [json.loads(line)["label"] for line in received.read_text().splitlines()]
    assert set(decided) <= set(NAMES)
    assert cli("score", sent, received)["accuracy"] == np.equal(decided, NAMES).mean() > 0


def test_a_sweeps_table_and_plots(cli, folder):
    labels = [f"[[experiment]]\nlabel = {json.dumps(name)}" for name in NAMES]
    settings = 'data = "set"\n[train]\nepochs = 0\nsteps = 4\nlanes = 24\n[test]\ndraws = 1'
    plot = f"[[plot]]\ntitle = {json.dumps(' '.join(NAMES[:6]))}"
    (folder / f"{NOT_UTF8}.toml").write_text("\n".join([settings, *labels, plot]))
    printed(cli, "sweep", folder / f"{NOT_UTF8}.toml", "--out", folder / "out")
    points = json.loads((folder / "out" / f"{NOT_UTF8}.json").read_text())["points"]
    assert [point["label"] for point in points] == NAMES
    with (folder / "out" / f"{NOT_UTF8}.csv").open(newline="", encoding="utf-8") as table:
        cells = [row["label"] for row in csv.DictReader(table)]
    assert cells == ["'" * (name.strip()[0] in "=+-@") + name for name in NAMES]


def test_an_error_names_the_file_on_one_line(cli, folder):
    missing = folder / "two\nlines"
    for words in (["eval", missing], ["inspect", missing], ["rx", "demo", "--in", missing]):
        assert rf"{SPELT}/two\nlines" in cli.refusal(*words)
    with pytest.raises(ValueError) as raised:
        nj.snn_encoder(missing)
    assert str(missing) in str(raised.value)
    assert "UTF-8" in cli.refusal("record", "--label", NOT_UTF8, "--out", folder)


@pytest.mark.parametrize("kind", ["png", "pdf"])
def test_no_character_is_drawn_as_a_box(tmp_path, kind):
    report = nj.evaluate("demo", "synthetic", limit=10, draws=1)
    report["classes"][:4] = ["猫と犬", "고양이", "\U0010fffd", "long " * 100]
    with warnings.catch_warnings(), matplotlib.rc_context({"pdf.fonttype": 42}):
        warnings.simplefilter("error", UserWarning)  # a missing glyph, or a collapsed layout
        plot_report(report, tmp_path / f"a.{kind}")
    assert figures.short_name("\U0010fffd") == r"\U0010fffd"


def test_an_installed_font_is_found():
    if not subprocess.run(["fc-list", ":lang=ja"], capture_output=True).stdout:
        pytest.skip("needs a Japanese font")
    figures.keep_as_text(label := Figure().suptitle("猫と犬"))
    assert label.get_text() == "猫と犬" and len(label.get_fontfamily()) > 1


def test_wide_characters_keep_a_tables_columns():
    lines = _confusion({"classes": ["猫猫", "dogs"], "confusion": [[1, 2], [3, 4]]})
    assert len({len(line.replace("猫", "..")) for line in lines[1:]}) == 1

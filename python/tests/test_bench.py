# SPDX-License-Identifier: GPL-3.0-or-later
"""The benchmarks run and say what they measured. Their figures are not tested."""

import json
import math

import pytest
from gnuradio.neurojscc import cli
from gnuradio.neurojscc.bench import Settings
from gnuradio.neurojscc.bench._paper_link import paper_link
from gnuradio.neurojscc.cli.bench import describe


def test_a_link_is_timed_through_each_interface(tmp_path):
    link = paper_link(Settings(seconds=0.01), tmp_path, lanes=20, filters=2)
    cpp = link.from_cpp(1)
    assert 0 < cpp["median_us"] <= cpp["p99_us"]
    rates = [
        cpp["steps_per_s"],
        link.from_python(link.inputs),
        link.in_flowgraph(),
        link.from_command_line(expected_rate=1000),
        link.limit(0.05, in_flowgraph=True),
    ]
    assert all(0 < rate < math.inf for rate in rates)
    with pytest.raises(RuntimeError, match="a whole part of an example"):
        link.from_cpp(7)


def test_commands_are_timed(capsys):
    assert cli.main(["bench", "commands", "--seconds", "0.001", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    timed = {row["work"].split()[0].rstrip(",") for row in rows}
    assert timed == {"inspect", "eval", "run", "tx", "rx", "train"}


@pytest.mark.parametrize(("unit", "lead"), [("steps/s", "0.2x"), ("ms", "5.0x")])
def test_a_higher_rate_or_a_shorter_time_leads(unit, lead):
    row = {"work": "", "unit": unit, "ours": 2, "peer": 10, "peer_name": "peer", "limit": None}
    assert f"{lead} peer" in describe({"rows": [row]})


def test_a_python_without_pytorch_is_refused_before_any_timing(capsys):
    assert cli.main(["bench", "events", "--torch", "/no/python"]) == 1
    assert capsys.readouterr().err.startswith("neurojscc bench: --torch must name a Python")

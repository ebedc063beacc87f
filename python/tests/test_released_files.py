# SPDX-License-Identifier: GPL-3.0-or-later
"""Files that earlier releases wrote, each beside a record of what that release did with it."""

import json
from pathlib import Path

import numpy as np
from gnuradio import neurojscc as nj

RELEASED = Path(__file__).with_name("released")


def test_a_model_of_format_1_gives_the_spikes_that_it_always_gave():
    model = nj.Model.load(RELEASED / "model-1.safetensors")
    record = json.loads((RELEASED / "model-1.json").read_text())
    inputs, pulses, outputs = (
        np.array([list(map(int, digits)) for digits in record[name]]).reshape(4, model.steps, -1)
        for name in ("inputs", "pulses", "outputs")
    )
    assert model.classes == record["classes"]
    assert model.describe()["fingerprint"] == record["fingerprint"]
    assert np.array_equal(model.encode(inputs, seed=1), pulses)
    assert np.array_equal(model.decode(pulses, seed=2), outputs)

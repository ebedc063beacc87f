# SPDX-License-Identifier: GPL-3.0-or-later
"""The paper's link at any size, untrained, and the same link in PyTorch."""

from pathlib import Path
from typing import Any

import numpy as np

from ..model import Model, Spikes
from . import Settings, run_peer
from ._interfaces import TimedLink

STEPS, BATCH = 80, 64  # as the peer has them


def paper_network(lanes: int, filters: int) -> dict[str, Any]:
    def population(name: str, *peers: str, **size: int) -> dict[str, Any]:
        sources = [{"source": "input"}, *({"source": peer, "delay": 1} for peer in peers)]
        return {"name": name, "cosines": filters, "feedback": [1], "from": sources, **size}

    peers = ("hidden", "classes")
    return {
        "encoder": [population("lanes", "lanes")],
        "decoder": [population("hidden", *peers, neurons=lanes), population("classes", *peers)],
    }


def paper_link(
    settings: Settings, folder: Path, lanes: int = 676, filters: int = 8, firing: float = 0.05
) -> TimedLink:
    network = paper_network(lanes, filters)
    model = Model.create("paper", inputs=lanes, firing=firing, network=network)
    model.save(folder / "link.safetensors")
    return TimedLink(model, random_spikes(BATCH, lanes, firing), settings, folder)


def random_spikes(examples: int, lanes: int, firing: float) -> Spikes:
    return (np.random.default_rng(0).random((examples, STEPS, lanes)) < firing).astype(np.uint8)


def pytorch(
    settings: Settings, mode: str, lanes: int = 676, filters: int = 8, firing: float = 0.05
) -> tuple[float | None, str]:
    """Return the rate and the name of PyTorch's fastest variant, if there is a PyTorch."""
    if settings.torch_python is None:
        return None, ""
    size = ("--lanes", lanes, "--bases", filters, "--firing", firing)
    result = run_peer(
        "torch_baseline.py",
        mode,
        *size,
        "--seconds",
        settings.seconds,
        python=settings.torch_python,
    )
    return result["steps_per_s"], f"PyTorch {result['best']}"

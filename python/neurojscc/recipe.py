# SPDX-License-Identifier: GPL-3.0-or-later
"""Training options on their way to the library, which checks them."""

import json
import math
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def _read_network(network: Mapping[str, Any] | str | os.PathLike[str]) -> Mapping[str, Any]:
    if not isinstance(network, Mapping):
        try:
            network = tomllib.loads(Path(network).read_text("utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeError) as error:
            raise ValueError(f"{network} is not valid TOML: {error}") from None
    if not network or set(network) - {"encoder", "decoder"}:
        raise ValueError(f"a network has an encoder, a decoder or both, not {list(network)}")
    return network


def _plain(name: str, value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(key, entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(name, entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{'the SNR' if name == 'snr' else name} must be finite, not {value}")
    return value


def to_json(options: Mapping[str, Any]) -> str:
    """Return the options as JSON, with ``network`` and ``detector`` put in their places."""
    given = {name: value for name, value in options.items() if value is not None}
    if "network" in given:
        given |= _read_network(given.pop("network"))
    if "detector" in given:
        given["radio"] = {**given.get("radio", {}), "detector": given.pop("detector")}
    return json.dumps(_plain("", given))

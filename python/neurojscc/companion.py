# SPDX-License-Identifier: GPL-3.0-or-later
"""What the blocks' Companion definitions call."""

from collections.abc import Mapping
from typing import Any

from .model import Model


def model_in(variables: Mapping[str, Any]) -> Model:
    """Return a flowgraph's model, given its ``vars()``.

    That is the variable called ``model``, or else its only model, or else the demo model.
    """
    if "self" in variables:  # in the generated program, variables are attributes
        variables = vars(variables["self"])
    models = {name: value for name, value in variables.items() if isinstance(value, Model)}
    if "model" in models:
        return models["model"]
    if len(models) > 1:
        raise ValueError(f"there are several models; write one of {', '.join(models)} here")
    return models.popitem()[1] if models else Model.load("demo")

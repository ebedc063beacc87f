# SPDX-License-Identifier: GPL-3.0-or-later
"""All-spike wireless inference for GNU Radio."""

from . import algorithms as algorithms
from ._native import *  # noqa: F403

# SPDX-License-Identifier: GPL-3.0-or-later
"""Experiments described in a TOML file (docs/sweeps.md)."""

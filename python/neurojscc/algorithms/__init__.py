# SPDX-License-Identifier: GPL-3.0-or-later
"""Classic algorithms as circuits of integrate-and-fire neurons that code values as spike times.

Each result carries its cost in ``neurons``, ``ticks`` and ``spikes``. With ``simulate=True`` the
answer comes from the tick-by-tick simulator instead of the fast path, and has a ``raster``.
"""

from .correlation import Correlation, Flow, correlate, piv
from .cost import Cost, Raster
from .estimators import ART, KNN
from .filters import RunningMedian, median_filter, median_filter_cost
from .layers import Latencies, Similarity, lif_module, similarity
from .order import Pick, Sorted, median, sort, spike_max, spike_min

__all__ = [
    "ART",
    "KNN",
    "Correlation",
    "Cost",
    "Flow",
    "Latencies",
    "Pick",
    "Raster",
    "RunningMedian",
    "Similarity",
    "Sorted",
    "correlate",
    "lif_module",
    "median",
    "median_filter",
    "median_filter_cost",
    "piv",
    "similarity",
    "sort",
    "spike_max",
    "spike_min",
]

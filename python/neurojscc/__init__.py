# SPDX-License-Identifier: GPL-3.0-or-later
"""All-spike wireless inference for GNU Radio."""

from . import algorithms as algorithms
from ._native import *  # noqa: F403
from .companion import model_in as model_in
from .data import Dataset as Dataset
from .data import iter_events as iter_events
from .data import read_events as read_events
from .evaluation import evaluate as evaluate
from .flowgraph import LinkFlowgraph as LinkFlowgraph
from .model import Model as Model
from .model import as_model as as_model
from .online import OnlineLearner as OnlineLearner
from .training import train as train

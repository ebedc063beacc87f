# SPDX-License-Identifier: GPL-3.0-or-later
"""k-NN and ART, with scikit-learn's habits."""

import inspect
import json
import tempfile
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .._native import circuits
from ._arrays import Array, numbers, rows
from .cost import Cost, result, simulator_if

_Self = TypeVar("_Self", bound="_Estimator")
_MOST_DIRECT_LABEL = 65535


class _Estimator:
    _native: ClassVar[Any]
    _circuit: Any = None
    n_features_in_: int
    cost_: Cost  # of the latest call that ran the circuit

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self: _Self, **params: Any) -> _Self:
        """Change the constructor's arguments. Only ``k`` and ``vigilance`` act before a new fit."""
        if unknown := set(params) - set(self.get_params()):
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({settings})"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the templates and settings, atomically, for ``load`` or for the block."""
        self._fitted().save(path)

    @classmethod
    def load(cls: type[_Self], path: str | PathLike[str]) -> _Self:
        """Read what ``save`` or the block wrote."""
        estimator = cls()
        estimator._adopt(cls._native.load(path))
        return estimator

    def __getstate__(self) -> dict[str, Any]:
        if self._circuit is None:
            return vars(self)
        with tempfile.TemporaryDirectory() as folder:
            self.save(path := Path(folder, "circuit"))
            return {**vars(self), "_circuit": path.read_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._circuit is not None:
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, "circuit")).write_bytes(self._circuit)
                self._circuit = self._native.load(path)

    def _adopt(self, circuit: Any) -> None:
        settings = circuit.settings()
        self._circuit, self.n_features_in_ = circuit, settings["features"]
        self.set_params(**{name: settings[name] for name in self.get_params()})

    def _fitted(self) -> Any:
        if self._circuit is None:
            raise ValueError(f"this {type(self).__name__} is not fitted: call fit or load first")
        return self._circuit


class KNN(_Estimator):
    """Spiking k nearest neighbours: the first ``k`` templates to fire vote on the class.

    Ties go to the lowest template, then to the lowest class. ``resolution`` is the squared
    distance that one tick stands for; it sets the cost, never the answer.
    """

    _native = circuits.Knn
    _estimator_type = "classifier"
    classes_: Array

    def __init__(self, k: int = 3, resolution: float = 1.0) -> None:
        self.k, self.resolution = k, resolution

    def fit(self, X: ArrayLike, y: ArrayLike) -> "KNN":
        """Give each row of ``X`` a neuron. Labels may be numbers or text."""
        templates, labels = numbers(X, "X", 2), np.asarray(y)
        if labels.shape != templates.shape[:1]:
            raise ValueError(
                f"there are {len(templates)} templates, but y has shape {labels.shape}"
            )
        if np.any(labels != labels):
            raise ValueError("there is a NaN among the labels")
        names, classes = np.unique(labels, return_inverse=True)
        # Small whole labels number their own neurons, so that the block puts out the labels.
        direct = (
            names.dtype.kind in "uif" and np.isin(names, np.arange(_MOST_DIRECT_LABEL + 1)).all()
        )
        neurons = (names if direct else np.arange(len(names))).astype(np.int32)
        text = names.astype(str) if names.dtype.kind in "SMm" else names
        described = json.dumps(
            {"names": text.tolist(), "type": names.dtype.str, "neurons": neurons.tolist()}
        )
        features = templates.shape[1]
        self._adopt(
            circuits.Knn(templates, features, neurons[classes], self.k, self.resolution, described)
        )
        return self

    def predict(self, X: ArrayLike, *, simulate: bool = False) -> Array:
        """Return the class of each row."""
        neurons = self._search(X, False, simulate)[0]
        labels: Array = self.classes_[self._neurons.searchsorted(neurons)]
        return labels

    def kneighbors(self, X: ArrayLike, *, simulate: bool = False) -> tuple[Array, Array]:
        """Return the Euclidean distances to each row's k nearest templates, and their indices."""
        _, neighbours, squared = self._search(X, True, simulate)
        return np.sqrt(squared), neighbours

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return the fraction of rows that ``predict`` gets right."""
        predicted = self.predict(X)
        if predicted.shape != np.shape(y):
            raise ValueError(f"there are {len(predicted)} rows, but y has shape {np.shape(y)}")
        return float(np.mean(predicted == np.asarray(y)))

    def _adopt(self, circuit: Any) -> None:
        super()._adopt(circuit)
        settings = circuit.settings()
        if settings["class_names"]:
            described = json.loads(settings["class_names"])
            self.classes_ = np.array(described["names"], described["type"])
            self._neurons = np.array(described["neurons"])
        else:
            self.classes_ = self._neurons = np.arange(settings["classes"])

    def _fitted(self) -> Any:
        super()._fitted().set_k(self.k)
        return self._circuit

    def _search(self, X: ArrayLike, keep: bool, simulate: bool) -> tuple[Array, Array, Array]:
        circuit, simulator = self._fitted(), simulator_if(simulate)
        queries = rows(X, "X", self.n_features_in_, 2)
        shape = (len(queries), self.k if keep else 0)
        found = np.empty(len(queries), np.int32), np.empty(shape, np.int32), np.empty(shape)
        self.cost_ = result(Cost, circuit.run(queries, *found, simulator), simulator)
        return found


class ART(_Estimator):
    """Spiking adaptive resonance: online clustering that adds a category for each novel input.

    By default the nearest template resonates if it fires within ``vigilance`` ticks, that is, if
    its squared distance is at most ``vigilance * resolution``. It then moves toward the input by
    ``learning_rate``.

    With ``fuzzy=True`` this is Fuzzy ART on complement-coded inputs from 0 to ``full_scale``:
    ``vigilance`` is from 0 to 1, and ``choice`` is alpha.

    The learning rate is by default 0.5, or 1 if fuzzy. A novel input gets the label -1 from
    ``predict``, and from ``fit`` once there are ``max_categories``.
    """

    _native = circuits.Art
    _estimator_type = "clusterer"
    labels_: Array

    def __init__(
        self,
        vigilance: float = 1.0,
        *,
        fuzzy: bool = False,
        learning_rate: float | None = None,
        max_categories: int = 4096,
        resolution: float = 1.0,
        choice: float = 1e-10,
        full_scale: float = 1.0,
    ) -> None:
        self.vigilance, self.fuzzy, self.learning_rate = vigilance, fuzzy, learning_rate
        self.max_categories, self.resolution = max_categories, resolution
        self.choice, self.full_scale = choice, full_scale

    def fit(self, X: ArrayLike, y: object = None, *, simulate: bool = False) -> "ART":
        """Forget everything, then learn from the rows in one pass. Sets ``labels_``."""
        inputs = numbers(X, "X", 2)
        rate = (1 if self.fuzzy else 0.5) if self.learning_rate is None else self.learning_rate
        circuit = circuits.Art(
            inputs.shape[1],
            self.fuzzy,
            self.vigilance,
            rate,
            self.max_categories,
            self.resolution,
            self.choice,
            self.full_scale,
        )
        self.labels_ = self._present(circuit, inputs, True, simulate)
        self._circuit, self.n_features_in_ = circuit, inputs.shape[1]
        return self

    def partial_fit(self, X: ArrayLike, y: object = None, *, simulate: bool = False) -> "ART":
        """Go on learning from more rows. ``labels_`` is for these rows alone."""
        if self._circuit is None:
            return self.fit(X, simulate=simulate)
        self.labels_ = self._present(
            self._fitted(), rows(X, "X", self.n_features_in_, 2), True, simulate
        )
        return self

    def fit_predict(self, X: ArrayLike, y: object = None) -> Array:
        """Fit, and return the category that each row got as it came."""
        return self.fit(X).labels_

    def predict(self, X: ArrayLike, *, simulate: bool = False) -> Array:
        """Return the category of each row without learning, or -1 if it is novel."""
        return self._present(self._fitted(), rows(X, "X", self.n_features_in_, 2), False, simulate)

    @property
    def templates_(self) -> Array:
        """A row for each category; if fuzzy, complement coded and from 0 to 1."""
        circuit = self._fitted()
        length = self.n_features_in_ * (2 if circuit.settings()["fuzzy"] else 1)
        templates: Array = circuit.templates().reshape(-1, length)
        return templates

    def _fitted(self) -> Any:
        super()._fitted().set_vigilance(self.vigilance)
        return self._circuit

    def _present(self, circuit: circuits.Art, inputs: Array, learn: bool, simulate: bool) -> Array:
        categories, simulator = np.empty(len(inputs), np.int32), simulator_if(simulate)
        self.cost_ = result(Cost, circuit.run(inputs, learn, categories, simulator), simulator)
        return categories

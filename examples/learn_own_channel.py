#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Train a link from Python, through a channel and a loss written here.

The channel is an optical one: a photon counter with dark counts, which is blind for a step after
each detection, and half of whose lanes are dead. The loss makes a missed alarm dearer than a false
one. The sensor is made up: each class lights its own pixels a little more often.

    ./run python examples/learn_own_channel.py
"""

import numpy as np
from gnuradio import neurojscc as nj
from numpy.typing import NDArray

CLASSES, INPUTS, LANES, STEPS = ("quiet", "traffic", "alarm"), 60, 16, 40
COST_OF_MISSING = np.array([1, 1, 2])
random = np.random.default_rng(0)


def sense(label: int) -> NDArray[np.bool_]:
    firing = np.where(np.arange(INPUTS) % len(CLASSES) == label, 0.15, 0.05)
    return random.random((STEPS, INPUTS)) < firing


def photon_counter(pulses: NDArray[np.uint8]) -> NDArray[np.bool_]:
    detected = random.poisson(1.5 * pulses + 0.05) > 0
    for t in range(1, STEPS):
        detected[t] &= ~detected[t - 1]
    detected[:, ::2] = False
    return detected


def weighted_softmax_loss(
    potentials: NDArray[np.float32], label: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return each step's loss, and its gradient by the potentials."""
    log_shares = potentials - np.logaddexp.reduce(potentials, axis=1, keepdims=True)
    gradient = np.exp(log_shares) - np.eye(len(CLASSES))[label]
    return -COST_OF_MISSING[label] * log_shares[:, label], COST_OF_MISSING[label] * gradient


def accuracy(model: nj.Model) -> float:
    right = [
        model.classify(photon_counter(model.encode(sense(label), example=i)), example=i)
        == CLASSES[label]
        for i, label in enumerate(random.integers(len(CLASSES), size=300))
    ]
    return float(np.mean(right))


def main() -> None:
    start = nj.Model.create(
        classes=CLASSES, inputs=INPUTS, steps=STEPS, lanes=LANES, rule="online", firing=0.1
    )
    learner = nj.OnlineLearner(start, encoder_rate=0.3, output_rate=0.01, target_firing=0.1)
    for label in random.integers(len(CLASSES), size=2000):
        _, potentials = learner.decode(photon_counter(learner.encode(sense(label))))
        learner.learn(*weighted_softmax_loss(potentials, label))
    print(f"before: {accuracy(start):.1%}\nafter: {accuracy(learner.model()):.1%}")


if __name__ == "__main__":
    main()

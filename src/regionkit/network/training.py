"""Train a network on examples that a method draws, on all threads."""

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.threads import one_thread, parallel_map
from regionkit.network.backward import backward
from regionkit.network.forward import Tape, forward
from regionkit.network.layers import bordered, interior
from regionkit.network.optimiser import Optimiser
from regionkit.network.weights import Network

# Both were chosen by trial, on the boundaries of photographs.
_RATE = 0.012
_DECAY = 0.04


class Example(NamedTuple):
    inputs: Array
    """Maps, with their border."""
    loss: Callable[[Array], tuple[float, Array]]
    """From (C, H, W) outputs to the loss, and its slope at each of them."""


def fit_network(
    start: Network,
    draw_example: Callable[[np.random.Generator], Example],
    *,
    steps: int,
    batch: int = 4,
    rate: float = _RATE,
    seed: int = 0,
    on_step: Callable[[float], object] | None = None,
) -> Network:
    """Return a trained copy of a network. ``on_step`` receives each batch's mean loss.

    Each example has a generator of its own, and gradients add up in a fixed order, so the result is
    the same on any number of threads.
    """
    network = dataclasses.replace(start, weights=start.weights.copy())
    mixes = [name for name in network.layers if name.startswith("mixes")]
    optimiser = Optimiser(network.layers, steps=steps, rate=rate, decay=_DECAY, orthogonal=mixes)

    def learn_from(step: int, index: int) -> tuple[float, Network]:
        with one_thread():
            example = draw_example(np.random.default_rng([seed, step, index]))
            return loss_and_gradient(network, example)

    for step in range(steps):
        results = parallel_map(functools.partial(learn_from, step), range(batch))
        mean = np.mean([gradient.weights for _, gradient in results], axis=0)
        optimiser.step(Network(network.architecture, mean).layers)
        if on_step:
            on_step(float(np.mean([loss for loss, _ in results])))
    return network


def loss_and_gradient(network: Network, example: Example) -> tuple[float, Network]:
    tape: Tape = []
    loss, slope = example.loss(interior(forward(network, example.inputs, tape)))
    return loss, backward(network, tape, bordered(slope))


def logistic_loss(logits: Array, targets: Array) -> tuple[Array, Array]:
    """Return each sample's cross-entropy, and its slope."""
    tail = np.exp(-np.abs(logits))
    chance = np.where(logits > 0, 1, tail) / (1 + tail)
    return np.log1p(tail) + np.maximum(logits, 0) - targets * logits, chance - targets

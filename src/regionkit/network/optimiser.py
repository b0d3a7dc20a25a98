"""Gradient descent, at a rate that warms up and then falls to zero."""

from collections.abc import Collection, Mapping

import numpy as np

from regionkit._core.arrays import Array

_WARM_UP_STEPS = 100
# Adam's decay rates (Kingma and Ba 2015). The second is shorter than theirs, as runs are short.
_MOMENTUM = 0.9
_SQUARES_MOMENTUM = 0.99
# The polynomial of Muon (Jordan et al. 2024), which draws singular values towards 1.
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
_NEWTON_SCHULZ_ROUNDS = 5


class Optimiser:
    """Adam with weight decay, which updates named arrays in place.

    The matrices named in ``orthogonal`` step along their momentum with all its singular values made
    alike instead (Muon), which trains a narrow network in far fewer steps.
    """

    def __init__(
        self,
        weights: Mapping[str, Array],
        *,
        steps: int,
        rate: float,
        decay: float = 0.0,
        orthogonal: Collection[str] = (),
    ) -> None:
        self._weights, self._orthogonal = weights, orthogonal
        self._n_steps, self._rate, self._decay = steps, rate, decay
        self._means = {name: np.zeros_like(array) for name, array in weights.items()}
        self._squares = {name: np.zeros_like(array) for name, array in weights.items()}
        self._n_done = 0

    def step(self, gradients: Mapping[str, Array]) -> None:
        left = 1 - self._n_done / self._n_steps
        self._n_done += 1
        rate = self._rate * min(self._n_done / _WARM_UP_STEPS, left)
        for name, gradient in gradients.items():
            weights, mean, square = self._weights[name], self._means[name], self._squares[name]
            mean += (1 - _MOMENTUM) * (gradient - mean)
            if name in self._orthogonal:  # with Nesterov's look ahead
                direction = _orthogonalised(mean + (1 - _MOMENTUM) * (gradient - mean))
            else:
                square += (1 - _SQUARES_MOMENTUM) * (gradient**2 - square)
                direction = mean / (np.sqrt(square / (1 - _SQUARES_MOMENTUM**self._n_done)) + 1e-9)
            weights -= rate * (direction + self._decay * weights)


def _orthogonalised(matrices: Array) -> Array:
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = matrices / (np.linalg.norm(matrices, axis=(-2, -1), keepdims=True) + 1e-12)
    for _ in range(_NEWTON_SCHULZ_ROUNDS):
        gram = matrices @ matrices.mT
        matrices = linear * matrices + (cubic * gram + quintic * (gram @ gram)) @ matrices
    return np.asarray(matrices)

"""From a network's log-odds to probabilities."""

import numpy as np

from regionkit._core.arrays import Array


def logistic(log_odds: Array) -> Array:
    probabilities: Array = 0.5 + 0.5 * np.tanh(log_odds / 2)
    return probabilities

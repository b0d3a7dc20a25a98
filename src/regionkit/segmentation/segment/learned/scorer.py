"""Merge by the log-odds that two neighbours are different things, from one hidden layer."""

import math
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, sum_kernel
from regionkit._core.lanes import load_4, rough_log, store
from regionkit.cluster.trees.merging import add_rows, merger
from regionkit.segmentation.segment.learned import columns
from regionkit.segmentation.segment.learned.columns import AREA
from regionkit.segmentation.segment.learned.features import N_FEATURES, fill_features, mean_distance

ALLOWANCE = 24
"""See `merger`. This and the constants below were chosen by trial. Areas count typical leaves."""
# Resampling blurs specks into their surroundings. So a region this small loses one unit of
# log-odds, and up to one more towards a neighbour whose bands are about this near to its own.
_SPECK_AREA = 0.12
_NEAR_BANDS = 0.1
_NEUTRAL_AREA = 4  # evenness hastens the merges of smaller regions, and delays those of larger
_EVENNESS_GAIN = 2


class Scorer(NamedTuple):
    """The weights, as float32."""

    hidden: Array
    """(N_FEATURES, H)"""
    biases: Array
    """(H,)"""
    output: Array
    """(H + 1,), of which the last is the bias."""


class Scoring(NamedTuple):
    """What one run of the merge engine scores with, and its scratch space."""

    scorer: Scorer
    evenness: float
    features: Array
    activations: Array


def start_scoring(scorer: Scorer, evenness: float = 0.0) -> Scoring:
    return Scoring(scorer, evenness, np.empty(N_FEATURES, np.float32), np.empty_like(scorer.biases))


@inline
def log_odds(regions: Array, boundaries: Array, a: Any, b: Any, edge: Any, scoring: Scoring) -> Any:
    """Return the model's score, lowered for a speck and, with evenness, for small regions."""
    first, second = (a, b) if regions[a, AREA] <= regions[b, AREA] else (b, a)
    small, large = regions[first], regions[second]
    per_areas = np.float32(1) / small[AREA], np.float32(1) / large[AREA]
    apart = math.sqrt(mean_distance(small, large, per_areas, columns.BANDS))
    speck = _SPECK_AREA * per_areas[0] * (1 + 1 / (1 + apart / _NEAR_BANDS))
    score = _score(small, large, boundaries[edge], scoring) - speck
    if scoring.evenness:
        area = math.sqrt(small[AREA] * large[AREA])
        score += scoring.evenness * _EVENNESS_GAIN * math.log(area / _NEUTRAL_AREA)
    return score


@inline
def join_pair(regions: Array, boundaries: Array, kept: Any, absorbed: Any, edge: Any) -> None:
    """Add up two regions, whose shared boundary is then no part of the perimeter."""
    add_rows(regions, kept, absorbed)
    regions[kept, columns.PERIMETER] -= 2 * boundaries[edge, columns.LENGTH]
    regions[kept, columns.PERIMETER_PROBABILITY] -= 2 * boundaries[edge, columns.PROBABILITY]


@sum_kernel
def _score(small: Array, large: Array, boundary: Array, scoring: Scoring) -> np.float32:
    """Return output · ReLU(log₂(features) @ hidden + biases). ``features`` keeps the logarithms."""
    scorer, _, features, activations = scoring
    fill_features(small, large, boundary, features)
    for at in range(0, N_FEATURES, 4):
        store(features, at, rough_log(load_4(features, at)))
    for unit in range(len(activations)):
        activations[unit] = scorer.biases[unit]
    for first in range(0, N_FEATURES, 8):  # eight at once, to store each sum less often
        f0, f1, f2, f3, f4, f5, f6, f7 = features[first : first + 8]
        rows = scorer.hidden[first : first + 8]
        for unit in range(len(activations)):
            value = activations[unit] + f0 * rows[0, unit] + f1 * rows[1, unit]
            value += f2 * rows[2, unit] + f3 * rows[3, unit] + f4 * rows[4, unit]
            activations[unit] = value + f5 * rows[5, unit] + f6 * rows[6, unit] + f7 * rows[7, unit]
    total = scorer.output[len(activations)]
    for unit in range(len(activations)):
        activation = activations[unit]
        total += scorer.output[unit] * (activation if activation > 0 else np.float32(0))
    return np.float32(total)


merge_by_log_odds = merger(log_odds, join=join_pair, allowance=ALLOWANCE)

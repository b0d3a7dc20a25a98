"""Merge by the log-odds that two neighbours are different things, from one hidden layer."""

import math
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline
from regionkit._core.lanes import load_4, load_16, positive, rough_log, store, total, weigh
from regionkit.cluster.trees.merging import add_rows, merger
from regionkit.segmentation.segment.learned import columns
from regionkit.segmentation.segment.learned.columns import AREA
from regionkit.segmentation.segment.learned.features import N_FEATURES, fill_features, mean_distance

N_HIDDEN = 32
ALLOWANCE = 24
"""See `merger`. This and the constants below were chosen by trial. Areas count typical leaves."""
# Resampling blurs specks into their surroundings. So a region this small loses one unit of
# log-odds, and up to one more towards a neighbour whose bands are about this near to its own.
_SPECK_AREA = 0.12
_NEAR_BANDS = 0.1
_NEUTRAL_AREA = 4  # evenness hastens the merges of smaller regions, and delays those of larger
_EVENNESS_GAIN = 2
_LARGEST_AREA = 16  # a slight evenness delays them no further from here, so a lake stays whole


class Scorer(NamedTuple):
    """The weights, as float32."""

    hidden: Array
    """(N_FEATURES, N_HIDDEN)"""
    biases: Array
    """(N_HIDDEN,)"""
    output: Array
    """(N_HIDDEN + 1,), of which the last is the bias."""


class Scoring(NamedTuple):
    """What one run of the merge engine scores with, and its scratch space."""

    scorer: Scorer
    evenness: float
    largest_area: float
    n_unseen: int
    features: Array


def start_scoring(scorer: Scorer, evenness: float = 0.0, n_unseen: int = 0) -> Scoring:
    largest_area = _LARGEST_AREA / (1 - evenness) ** 2 if evenness < 1 else math.inf
    halves = np.array(np.hsplit(scorer.hidden, 2), order="C")  # as `weigh` takes them
    return Scoring(
        scorer._replace(hidden=halves),
        evenness,
        largest_area,
        n_unseen,
        np.empty(N_FEATURES, np.float32),
    )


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
        area = min(math.sqrt(small[AREA] * large[AREA]), scoring.largest_area)
        score += scoring.evenness * _EVENNESS_GAIN * math.log(area / _NEUTRAL_AREA)
    return score


@inline
def join_pair(regions: Array, boundaries: Array, kept: Any, absorbed: Any, edge: Any) -> None:
    """Add up two regions, whose shared boundary is then no part of the perimeter."""
    add_rows(regions, kept, absorbed)
    regions[kept, columns.PERIMETER] -= 2 * boundaries[edge, columns.LENGTH]
    regions[kept, columns.PERIMETER_PROBABILITY] -= 2 * boundaries[edge, columns.PROBABILITY]


@inline
def _score(small: Array, large: Array, boundary: Array, scoring: Scoring) -> Any:
    """Return output · ReLU(log₂(features) @ hidden + biases). ``features`` keeps the logarithms."""
    scorer, _, _, n_unseen, features = scoring
    fill_features(small, large, boundary, n_unseen, features)
    first, second = load_16(scorer.biases, 0), load_16(scorer.biases, 16)
    for at in range(0, N_FEATURES, 4):
        logarithms = rough_log(load_4(features, at))
        store(features, at, logarithms)
        first = first + weigh(logarithms, scorer.hidden, 16 * at)
        second = second + weigh(logarithms, scorer.hidden, 16 * (N_FEATURES + at))
    outputs = positive(first) * load_16(scorer.output, 0) + positive(second) * load_16(
        scorer.output, 16
    )
    return total(outputs) + scorer.output[N_HIDDEN]


merge_by_log_odds = merger(log_odds, join=join_pair, allowance=ALLOWANCE)

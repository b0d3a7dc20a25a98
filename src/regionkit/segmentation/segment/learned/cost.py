"""The log-odds that two neighbouring regions are different things, from one hidden layer."""

import math
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, sum_kernel
from regionkit.cluster.trees.merging import add_rows
from regionkit.network.forward import add_mixed
from regionkit.segmentation.segment.learned import evidence, tables
from regionkit.segmentation.segment.learned.evidence import AREA, PERIMETER, STRENGTH
from regionkit.segmentation.segment.learned.tables import CHANCE, LENGTH, PHOTO_LEAVES, STEPS

N_FEATURES = 40
# The view blurs specks into their surroundings. So a region this small loses one unit of log-odds,
# and up to one more towards a neighbour whose bands are like its own.
_SPECK_AREA = 0.12
_LIKE_BANDS = 0.1
_EVEN_AREA = 4
_EVENNESS_GAIN = 2
# The model sees the logarithm of each feature plus this. Their factors set how much it hides.
_FLOOR = 0.01
_BITS_OF_ONE = 0x3F800000
_BITS_PER_DOUBLING = 1 << 23


class Scorer(NamedTuple):
    """The weights, as float32."""

    hidden: Array
    """(N_FEATURES, H)"""
    biases: Array
    """(H,)"""
    output: Array
    """(H + 1,), of which the last is the bias."""


class Context(NamedTuple):
    """What one run of the merge engine scores with."""

    scorer: Scorer
    evenness: float
    features: Array
    feature_bits: Array
    activations: Array


def make_context(scorer: Scorer, evenness: float = 0.0) -> Context:
    features = np.empty(N_FEATURES, np.float32)
    return Context(
        scorer, evenness, features, features.view(np.int32), np.empty_like(scorer.biases)
    )


@inline
def log_odds(regions: Array, boundaries: Array, a: Any, b: Any, edge: Any, context: Context) -> Any:
    """Return the model's score, lowered for a speck and, with evenness, for small regions."""
    first, second = (a, b) if regions[a, AREA] <= regions[b, AREA] else (b, a)
    small, large = regions[first], regions[second]
    weights = np.float32(1) / small[AREA], np.float32(1) / large[AREA]
    unlike = math.sqrt(_distance(small, large, weights, evidence.BANDS, evidence.N_COLUMNS))
    speck = _SPECK_AREA * weights[0] * (1 + 1 / (1 + unlike / _LIKE_BANDS))
    score = _score(small, large, boundaries[edge], context) - speck
    if context.evenness:
        area = math.sqrt(small[AREA] * large[AREA])
        score += context.evenness * _EVENNESS_GAIN * math.log(area / _EVEN_AREA)
    return score


@inline
def join(regions: Array, boundaries: Array, kept: Any, absorbed: Any, edge: Any) -> None:
    """Add up two regions, whose shared boundary is then no part of the perimeter."""
    add_rows(regions, kept, absorbed)
    regions[kept, PERIMETER] -= 2 * boundaries[edge, LENGTH]
    regions[kept, STRENGTH] -= 2 * boundaries[edge, CHANCE]


@sum_kernel
def _score(small: Array, large: Array, boundary: Array, context: Context) -> np.float32:
    scorer, _, features, bits, activations = context
    for i, value in enumerate(
        _of_region(small, boundary)
        + _of_region(large, boundary)
        + _of_boundary(boundary)
        + _of_difference(small, large)
    ):
        features[i] = max(value, 0.0) + _FLOOR
    for i in range(N_FEATURES):  # a float's bits are its logarithm, to within 0.09
        features[i] = np.float32(bits[i] - _BITS_OF_ONE) * np.float32(1 / _BITS_PER_DOUBLING)
    for unit in range(len(activations)):
        activations[unit] = scorer.biases[unit]
    add_mixed(features, scorer.hidden, 0, activations)
    total = scorer.output[len(activations)]
    for unit in range(len(activations)):
        activation = activations[unit]
        total += scorer.output[unit] * (activation if activation > 0 else np.float32(0))
    return np.float32(total)


@inline
def _of_region(region: Array, boundary: Array) -> tuple[float, ...]:
    weight, length = 1.0 / region[AREA], np.float64(boundary[LENGTH])
    perimeter = max(np.float64(region[PERIMETER]), length)
    strength_elsewhere = region[STRENGTH] - boundary[CHANCE] + _FLOOR * boundary[CHANCE] / length
    squares = region[evidence.SQUARES :]
    return (
        min(np.float64(region[AREA]), PHOTO_LEAVES),
        10 * length / perimeter,
        min(perimeter * perimeter * weight, PHOTO_LEAVES),
        strength_elsewhere / (perimeter - length + _FLOOR),
        region[evidence.CHANCE] * weight,
        region[evidence.GRAIN] * weight + 1,
        3 * _variance(region, evidence.COLOUR, evidence.CHROMA, squares[0]),
        10 * _variance(region, evidence.CHROMA, evidence.DARKNESS, squares[1]),
        _variance(region, evidence.IDENTITY, evidence.SQUARES, squares[2]),
        3 * _variance(region, evidence.GRAIN, evidence.GRAIN + 1, squares[3]),
    )


@inline
def _of_boundary(boundary: Array) -> tuple[float, ...]:
    weight = 1.0 / boundary[LENGTH]
    chance = boundary[CHANCE] * weight
    return (
        min(np.float64(boundary[LENGTH]), PHOTO_LEAVES / 4),
        chance,
        5 * (boundary[tables.CHANCE_SQUARED] * weight - chance * chance),
        boundary[tables.WEAKNESS] * weight,
        10 * math.exp(min(boundary[tables.LOG_ODDS] * weight, 5.0)),
        boundary[tables.GRAIN] * weight + 1,
        boundary[STEPS] * weight / 3,
        boundary[STEPS + 1] * weight / 2,
        boundary[STEPS + 2] * weight / 5,
    )


@inline
def _of_difference(small: Array, large: Array) -> tuple[float, ...]:
    weights = np.float32(1) / small[AREA], np.float32(1) / large[AREA]
    colours = _unlikeness(small, large, weights, evidence.PALETTE, evidence.BANDS)
    chroma = evidence.SQUARES + 1
    return (
        _distance(small, large, weights, evidence.COLOUR, evidence.CHROMA),
        3 * _distance(small, large, weights, evidence.CHROMA, evidence.DARKNESS),
        10 * _distance(small, large, weights, evidence.DARKNESS, evidence.CONTRAST),
        3 * _distance(small, large, weights, evidence.CONTRAST, evidence.CHANCE),
        _distance(small, large, weights, evidence.IDENTITY, evidence.SQUARES) / 3,
        _unlikeness(small, large, weights, evidence.TEXTURES, evidence.PALETTE),
        colours,
        30 * _distance(small, large, weights, evidence.BANDS, evidence.N_COLUMNS),
        1 - colours,
        np.float64(small[chroma] * weights[0]),
        np.float64(large[chroma] * weights[1]),
    )


@inline
def _variance(region: Array, start: int, stop: int, squares: float) -> Any:
    weight, mean_squared = 1.0 / region[AREA], 0.0
    for column in range(start, stop):
        mean_squared += (region[column] * weight) ** 2
    return squares * weight - mean_squared


@inline
def _distance(small: Array, large: Array, weights: Any, start: int, stop: int) -> float:
    """Return the squared distance between two regions' means."""
    total = 0.0
    for column in range(start, stop):
        total += (small[column] * weights[0] - large[column] * weights[1]) ** 2
    return total


@sum_kernel
def _unlikeness(small: Array, large: Array, weights: Any, start: int, stop: int) -> float:
    """Return the χ² distance between two histograms, from 0 to 1."""
    first, second, total = small[start:stop], large[start:stop], np.float32(0)
    for i in range(len(first)):
        p, q = first[i] * weights[0], second[i] * weights[1]
        total += (p - q) * (p - q) / (p + q + np.float32(1e-9))
    return float(total) / 2.0

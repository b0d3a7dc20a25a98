"""The 40 features of two neighbours: ten of each region, nine of their boundary, eleven of both.

The scorer sees the logarithm of each feature plus `FLOOR`, so a feature's factor sets how much of
it that hides. The features were chosen on the val split of BSDS500, and their factors by trial.
"""

import math
from collections import namedtuple
from typing import Any

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline
from regionkit._core.lanes import Lanes, load_4, load_16, total
from regionkit.segmentation.segment.learned import columns
from regionkit.segmentation.segment.learned.columns import AREA, LENGTH, N_COLUMNS, PROBABILITY
from regionkit.segmentation.segment.learned.resampling import PHOTO_LEAVES

FLOOR = 0.01
_ZERO = np.float32(0)

RegionFeatures = namedtuple(
    "RegionFeatures",
    "area shared_perimeter raggedness outer_probability inner_probability texture "
    "lightness_variance chroma_variance embedding_variance texture_variance",
)
BoundaryFeatures = namedtuple(
    "BoundaryFeatures",
    "length probability probability_variance inverse_probability odds texture "
    "lightness_step chroma_step embedding_step",
)
PairFeatures = namedtuple(
    "PairFeatures",
    "lightness_distance chroma_distance darkness_distance contrast_distance embedding_distance "
    "texture_chi2 colour_chi2 band_distance colour_overlap small_chroma large_chroma",
)
FEATURE_NAMES = (
    *(f"{side}_{name}" for side in ("small", "large") for name in RegionFeatures._fields),
    *(f"boundary_{name}" for name in BoundaryFeatures._fields),
    *PairFeatures._fields,
)
N_FEATURES = len(FEATURE_NAMES)


@inline
def fill_features(
    small: Array, large: Array, boundary: Array, n_unseen: int, features: Array
) -> None:
    """Fill ``features`` in the order of `FEATURE_NAMES`, from the rows of a pair."""
    at = _write(_of_region(small, boundary), features, 0)
    at = _write(_of_region(large, boundary), features, at)
    at = _write(_of_boundary(boundary), features, at)
    _write(_of_pair(small, large, n_unseen), features, at)


@inline
def mean_distance(small: Array, large: Array, per_areas: Any, group: slice) -> float:
    """Return the squared distance between two regions' means, given one over each area."""
    squares = _ZERO
    for column in range(group.start, group.stop):
        difference = small[np.uintp(column)] * per_areas[0] - large[np.uintp(column)] * per_areas[1]
        squares += difference * difference
    return np.float64(squares)


@inline
def _write(values: Any, features: Array, at: int) -> int:
    for i, value in enumerate(values):
        features[at + i] = max(value, 0.0) + FLOOR
    return at + len(values)


@inline
def _of_region(region: Array, boundary: Array) -> RegionFeatures:
    per_area, length = 1.0 / region[AREA], np.float64(boundary[LENGTH])
    perimeter, shared = max(np.float64(region[columns.PERIMETER]), length), boundary[PROBABILITY]
    elsewhere = region[columns.PERIMETER_PROBABILITY] - shared + FLOOR * shared / length
    return RegionFeatures(
        area=min(np.float64(region[AREA]), PHOTO_LEAVES),
        shared_perimeter=10 * length / perimeter,
        raggedness=min(perimeter * perimeter * per_area, PHOTO_LEAVES),
        outer_probability=elsewhere / (perimeter - length + FLOOR),
        inner_probability=region[columns.INNER_PROBABILITY] * per_area,
        texture=region[columns.TEXTURE.start] * per_area + 1,
        lightness_variance=3 * _variance(region, columns.LIGHTNESS, columns.LIGHTNESS_SQUARED),
        chroma_variance=10 * _variance(region, columns.CHROMA, columns.CHROMA_SQUARED),
        embedding_variance=_variance(region, columns.EMBEDDING, columns.EMBEDDING_SQUARED),
        texture_variance=3 * _variance(region, columns.TEXTURE, columns.TEXTURE_SQUARED),
    )


@inline
def _of_boundary(boundary: Array) -> BoundaryFeatures:
    per_length = 1.0 / boundary[LENGTH]
    mean = boundary[PROBABILITY] * per_length
    return BoundaryFeatures(
        length=min(np.float64(boundary[LENGTH]), PHOTO_LEAVES / 4),
        probability=mean,
        probability_variance=5 * (boundary[columns.PROBABILITY_SQUARED] * per_length - mean * mean),
        inverse_probability=boundary[columns.INVERSE_PROBABILITY] * per_length,
        odds=10 * math.exp(min(boundary[columns.LOG_ODDS] * per_length, 5.0)),
        texture=boundary[columns.BOUNDARY_TEXTURE] * per_length + 1,
        lightness_step=boundary[columns.LIGHTNESS_STEP] * per_length / 3,
        chroma_step=boundary[columns.CHROMA_STEP] * per_length / 2,
        embedding_step=boundary[columns.EMBEDDING_STEP] * per_length / 5,
    )


@inline
def _of_pair(small: Array, large: Array, n_unseen: int) -> PairFeatures:
    per_areas = np.float32(1) / small[AREA], np.float32(1) / large[AREA]
    colour_chi2 = _chi_squared(small, large, per_areas, columns.COLOUR_HISTOGRAM)
    unseen = mean_distance(small, large, per_areas, slice(N_COLUMNS, N_COLUMNS + n_unseen))
    return PairFeatures(
        lightness_distance=mean_distance(small, large, per_areas, columns.LIGHTNESS),
        chroma_distance=3 * (mean_distance(small, large, per_areas, columns.CHROMA) + unseen),
        darkness_distance=10 * mean_distance(small, large, per_areas, columns.DARKNESS),
        contrast_distance=3 * mean_distance(small, large, per_areas, columns.CONTRAST),
        embedding_distance=mean_distance(small, large, per_areas, columns.EMBEDDING) / 3,
        texture_chi2=_chi_squared(small, large, per_areas, columns.TEXTURE_HISTOGRAM),
        colour_chi2=colour_chi2,
        band_distance=30 * mean_distance(small, large, per_areas, columns.BANDS) + unseen,
        colour_overlap=1 - colour_chi2,
        small_chroma=np.float64(small[columns.CHROMA_SQUARED] * per_areas[0]),
        large_chroma=np.float64(large[columns.CHROMA_SQUARED] * per_areas[1]),
    )


@inline
def _variance(region: Array, group: slice, squared: int) -> Any:
    per_area, mean_squared = 1.0 / region[AREA], 0.0
    for column in range(group.start, group.stop):
        mean_squared += (region[column] * per_area) ** 2
    return region[squared] * per_area - mean_squared


@inline
def _chi_squared(small: Array, large: Array, per_areas: Any, histogram: slice) -> Any:
    """Return the χ² distance between two regions' histograms, from 0 to 1."""
    distance, rest = _ZERO, histogram.stop - (histogram.stop - histogram.start) % 16
    for at in range(histogram.start, rest, 16):
        distance += _chi_terms(load_16(small, at) * per_areas[0], load_16(large, at) * per_areas[1])
    for at in range(rest, histogram.stop, 4):
        distance += _chi_terms(load_4(small, at) * per_areas[0], load_4(large, at) * per_areas[1])
    return distance / 2


@inline
def _chi_terms(p: Lanes, q: Lanes) -> Any:
    return total((p - q) * (p - q) / (p + q + np.float32(1e-9)))

"""Turn the pooled sums into the tables that the merge engine starts from."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit.regions.boundaries import Boundaries
from regionkit.regions.sums import RegionSums
from regionkit.segmentation.segment.learned import columns
from regionkit.segmentation.segment.learned.columns import AREA, LENGTH, PROBABILITY
from regionkit.segmentation.segment.learned.maps import logistic
from regionkit.segmentation.segment.learned.resampling import PHOTO_LEAVES

# Both chosen by trial.
_HIDDEN_LENGTH = 0.25  # of a boundary that resampling has hidden, in resampled pixels
_LEAST_PROBABILITY = 0.03


class Tables(NamedTuple):
    """Row i is the leaf labelled i + 1. Areas count typical leaves, and lengths their sides."""

    regions: Array
    edges: Array
    boundaries: Array


def make_tables(pooled: RegionSums, edges: Array, band_means: Array) -> Tables:
    """Use up the pooled sums. The edges and means are of the leaves in the image itself.

    Shrinking can hide a leaf or a contact, and invent a contact. Only true ones may merge.
    """
    regions = pooled.regions[1:]
    n_touching = int(np.count_nonzero(np.bincount(edges.ravel())))
    leaf_area = max(regions[:, AREA].sum(dtype=np.float64), 1) / max(n_touching, PHOTO_LEAVES)
    if (is_hidden := regions[:, AREA] == 0).any():
        regions[is_hidden] = regions.sum(axis=0) / max(regions[:, AREA].sum(), 1)
        regions[is_hidden, AREA] = 1
    regions[:, columns.BANDS][:, : band_means.shape[1]] = band_means * regions[:, :1]
    lengths, log_odds, texture = _along(pooled, edges + 1)
    probability = logistic(log_odds)
    inverse = 1 / (probability + _LEAST_PROBABILITY)
    means = [np.ones_like(probability), probability, probability**2, inverse, log_odds, texture]
    for group in (columns.LIGHTNESS, columns.CHROMA, columns.EMBEDDING):
        centres = regions[:, group] / regions[:, :1]
        steps = centres.take(edges[:, 0], axis=0) - centres.take(edges[:, 1], axis=0)
        means.append(np.sqrt(np.einsum("ec,ec->e", steps, steps)))
    boundaries = np.stack(means, axis=1, dtype=np.float32)
    boundaries *= (lengths / math.sqrt(leaf_area))[:, None]
    regions *= np.float32(1 / leaf_area)
    for total, part in ((columns.PERIMETER, LENGTH), (columns.PERIMETER_PROBABILITY, PROBABILITY)):
        regions[:, total] = np.bincount(edges.ravel(), boundaries[:, part].repeat(2), len(regions))
    return Tables(regions, edges, boundaries)


def _along(pooled: RegionSums, edges: Array) -> Array:
    """Return each edge's length, mean log-odds and mean texture. Hidden edges have even odds."""
    wanted, known = (
        pairs[:, 0].astype(np.int64) * len(pooled.ids) + pairs[:, 1]
        for pairs in (edges, pooled.edges)
    )
    rows = np.searchsorted(known, wanted)
    is_known = np.append(known, -1)[rows] == wanted
    lengths = pooled.lengths()
    measured = np.vstack([lengths, Boundaries(pooled.edges, pooled.boundaries).sums.T / lengths])
    hidden = np.array([[_HIDDEN_LENGTH], [0], [0]])
    return np.hstack([measured, hidden]).take(np.where(is_known, rows, len(known)), axis=1)

"""Turn the sums over the view into the tables that the merge engine starts from."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit.segmentation.segment.graph import LeafGraph, unit_means
from regionkit.segmentation.segment.learned import evidence
from regionkit.segmentation.segment.learned.evidence import AREA, PERIMETER, STRENGTH

PHOTO_LEAVES = 900
"""The model learned on photographs of about this many leaves."""
LEAF_AREA = 170
"""Each had about this many pixels."""

# The columns of a boundary's row: its length, and the length times each other quantity.
LENGTH, CHANCE, CHANCE_SQUARED, WEAKNESS, LOG_ODDS, GRAIN, STEPS = range(7)
"""From STEPS on stand the steps in lightness, chroma and identity between the leaves."""

_STEP_COLUMNS = (
    slice(evidence.COLOUR, evidence.CHROMA),
    slice(evidence.CHROMA, evidence.DARKNESS),
    slice(evidence.IDENTITY, evidence.SQUARES),
)
_UNSEEN_LENGTH = 0.25
_LEAST_CHANCE = 0.03


class Tables(NamedTuple):
    """Areas count typical leaves, and lengths their sides."""

    regions: Array
    edges: Array
    boundaries: Array


def make_tables(seen: LeafGraph, whole: LeafGraph, value_range: tuple[float, float]) -> Tables:
    """Combine the graph of the view, which is used up, with that of the image's bands.

    Shrinking can hide a leaf or a contact, and invent a contact. Only true ones may merge.
    """
    regions, edges = seen.regions, whole.boundaries.edges
    n_touching = int(np.count_nonzero(np.bincount(edges.ravel())))
    leaf_area = max(regions[:, AREA].sum(dtype=np.float64), 1) / max(n_touching, PHOTO_LEAVES)
    if (is_hidden := regions[:, AREA] == 0).any():
        regions[is_hidden] = regions.sum(axis=0) / max(regions[:, AREA].sum(), 1)
        regions[is_hidden, AREA] = 1
    bands = unit_means(whole.regions, value_range)
    regions[:, evidence.BANDS : evidence.BANDS + bands.shape[1]] = bands * regions[:, :1]
    lengths, log_odds, grain = _along(seen, edges)
    chance = evidence.chance_of(log_odds)
    weakness = 1 / (chance + _LEAST_CHANCE)
    means = [np.ones_like(chance), chance, chance**2, weakness, log_odds, grain]
    for columns in _STEP_COLUMNS:
        centres = regions[:, columns] / regions[:, :1]
        steps = centres.take(edges[:, 0], axis=0) - centres.take(edges[:, 1], axis=0)
        means.append(np.sqrt(np.einsum("ec,ec->e", steps, steps)))
    boundaries = np.stack(means, axis=1, dtype=np.float32)
    boundaries *= (lengths / math.sqrt(leaf_area))[:, None]
    regions *= np.float32(1 / leaf_area)
    for total, column in ((PERIMETER, LENGTH), (STRENGTH, CHANCE)):
        at_both_ends = boundaries[:, column].repeat(2)
        regions[:, total] = np.bincount(edges.ravel(), at_both_ends, len(regions))
    return Tables(regions, edges, boundaries)


def _along(seen: LeafGraph, edges: Array) -> Array:
    """Return each edge's length, mean log-odds and mean grain. Unseen edges are short and even."""
    wanted, known = (
        pairs[:, 0].astype(np.int64) * len(seen.regions) + pairs[:, 1]
        for pairs in (edges, seen.boundaries.edges)
    )
    rows = np.searchsorted(known, wanted)
    is_seen = np.append(known, -1)[rows] == wanted
    lengths = seen.boundaries.lengths()
    measured = np.vstack([lengths, seen.boundaries.sums.T / lengths])
    unseen = np.array([[_UNSEEN_LENGTH], [0], [0]])
    return np.hstack([measured, unseen]).take(np.where(is_seen, rows, len(known)), axis=1)

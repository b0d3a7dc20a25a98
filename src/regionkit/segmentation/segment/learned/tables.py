"""Turn the pooled sums into the tables that the merge engine starts from."""

import math

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.network.logistic import logistic
from regionkit.regions.boundaries import Boundaries
from regionkit.regions.sums import RegionSums
from regionkit.segmentation.segment.leaf_sums import TileLeaves
from regionkit.segmentation.segment.learned import columns
from regionkit.segmentation.segment.learned.columns import AREA, LENGTH, N_COLUMNS, PROBABILITY
from regionkit.segmentation.segment.learned.projection import Projection

# All chosen by trial.
_HIDDEN_LENGTH = 0.25  # of a boundary that resampling has hidden, in resampled pixels
_LEAST_PROBABILITY = 0.03
# A step in the components that the network does not see gives even odds at this size, and the odds
# grow with this power of it.
_EVEN_UNSEEN_STEP = 0.6
_UNSEEN_POWER = 3


def make_tables(
    leaves: TileLeaves, pooled: RegionSums, projection: Projection, leaf_area: float
) -> tuple[Array, Array]:
    """Return the rows of the leaves and their edges, in units of a typical leaf and its side.

    Resampling can hide a leaf or a contact, and invent a contact. Only true ones may merge.
    """
    rows, is_pooled = _look_up(pooled.ids, leaves.ids)
    regions = np.zeros((len(rows), N_COLUMNS + projection.n_unseen), np.float32)
    regions[:, :N_COLUMNS] = pooled.regions.take(rows, axis=0)
    if (is_hidden := ~is_pooled | (regions[:, AREA] == 0)).any():
        seen = regions[~is_hidden].sum(axis=0)
        regions[is_hidden] = seen / max(seen[AREA], 1)
        regions[is_hidden, AREA] = 1
    bands, unseen = projection.components(leaves.means)
    regions[:, columns.BANDS][:, : bands.shape[1]] = bands * regions[:, :1]
    regions[:, N_COLUMNS:] = unseen * regions[:, :1]

    def squared_steps(centres: Array) -> Array:
        steps = centres.take(leaves.edges[:, 0], axis=0) - centres.take(leaves.edges[:, 1], axis=0)
        squares: Array = np.einsum("ec,ec->e", steps, steps)
        return squares

    groups = columns.LIGHTNESS, columns.CHROMA, columns.EMBEDDING
    lightness, chroma, embedding = (squared_steps(regions[:, it] / regions[:, :1]) for it in groups)
    lengths, log_odds, texture = _along(pooled, np.where(is_pooled, rows, 0)[leaves.edges])
    if projection.n_unseen:
        squares = squared_steps(unseen)
        chroma += squares
        least = _UNSEEN_POWER / 2 * np.log(squares / _EVEN_UNSEEN_STEP**2 + 1e-6)
        log_odds = np.maximum(log_odds, least)
    probability = logistic(log_odds)
    inverse = 1 / (probability + _LEAST_PROBABILITY)
    means = [np.ones_like(probability), probability, probability**2, inverse, log_odds, texture]
    boundaries = np.stack([*means, *np.sqrt([lightness, chroma, embedding])], 1, dtype=np.float32)
    boundaries *= (lengths / math.sqrt(leaf_area))[:, None]
    regions *= np.float32(1 / leaf_area)
    ends = leaves.edges.ravel()
    for total, part in ((columns.PERIMETER, LENGTH), (columns.PERIMETER_PROBABILITY, PROBABILITY)):
        regions[:, total] = np.bincount(ends, boundaries[:, part].repeat(2), len(regions))
    return regions, boundaries


def _along(pooled: RegionSums, edges: Array) -> Array:
    """Return each edge's length, mean log-odds and mean texture. Hidden edges have even odds."""
    rows, is_known = _look_up(pooled.edge_keys(), pooled._replace(edges=edges).edge_keys())
    lengths = pooled.lengths()
    measured = np.vstack([lengths, Boundaries(pooled.edges, pooled.boundaries).sums.T / lengths])
    hidden = np.array([[_HIDDEN_LENGTH], [0], [0]])
    table = np.hstack([measured, hidden], dtype=np.float32)
    return table.take(np.where(is_known, rows, len(lengths)), axis=1)


def _look_up(known: Array, wanted: Array) -> tuple[Array, Mask]:
    """Return where each wanted value is among ascending ones, and whether it is there at all."""
    rows = np.searchsorted(known, wanted).clip(max=len(known) - 1)
    return rows, np.append(known, -1)[rows] == wanted

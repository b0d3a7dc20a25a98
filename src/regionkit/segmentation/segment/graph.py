"""The graph of an image's leaves: rows of sums, which pieces of the image add up to."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.ids import to_slots
from regionkit.image.raster import Raster
from regionkit.regions.graph.boundaries import Boundaries, find_boundaries, sum_repeated
from regionkit.regions.sums import sum_by_slot

EVEN_LEVEL = 0.5
"""Where the learned and the contrast linkage are cut by default. Their levels run from 0 to 1."""


class Part(NamedTuple):
    """What one piece of an image adds to the graph."""

    ids: Labels
    """The label of each row. The first is 0."""
    regions: Array
    boundaries: Boundaries
    """Between rows."""


class LeafGraph(NamedTuple):
    """Row i stands for the leaf labelled i + 1."""

    regions: Array
    """Column 0 is the size."""
    boundaries: Boundaries


def band_part(leaves: Labels, samples: Array, start: Sequence[int] = (0, 0, 0)) -> Part:
    """Sum the bands over (Z, H, W) leaves. Only the leaves have a halo, before ``start``."""
    slots, ids = to_slots(leaves)
    z, y, x = start
    sizes, sums = sum_by_slot(slots[z:, y:, x:], len(ids), samples)
    boundaries = find_boundaries(slots, len(ids), start=(z, y, x))
    return Part(ids, np.column_stack([sizes, sums]), boundaries)


def band_graph(leaves: Labels, raster: Raster) -> LeafGraph:
    """Return the sizes and band sums of the leaves of an image in memory."""
    part = band_part(leaves.reshape(raster.bands.shape[:3]), raster.samples)
    return add_up([part], int(leaves.max()))


def unit_means(regions: Array, value_range: tuple[float, float]) -> Array:
    """Return the means of rows of band sums, so that the image's range spans a distance of 1."""
    low, high = value_range
    half_width = high / 2 - low / 2 or 1.0  # the full width may overflow
    shares = (regions[:, 1:] / regions[:, :1] / 2 - low / 2) / half_width
    means: Array = shares.clip(-1, 2) / math.sqrt(shares.shape[1])
    return means


def add_up(parts: Iterable[Part], n_leaves: int) -> LeafGraph:
    """Join the parts of a whole image, taking one at a time."""
    regions, edges, totals = None, [], []
    for part in parts:
        if regions is None:
            regions = np.zeros((n_leaves, part.regions.shape[1]), part.regions.dtype)
        regions[part.ids[1:] - 1] += part.regions[1:]
        edges.append(part.ids[part.boundaries.edges] - 1)
        totals.append(part.boundaries.totals)
    assert regions is not None
    if len(edges) == 1:
        return LeafGraph(regions, Boundaries(edges[0], totals[0]))
    return LeafGraph(regions, sum_repeated(np.concatenate(edges), np.concatenate(totals)))

"""The classic linkages, when only neighbours in a graph may merge."""

from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.checks import check_choice
from regionkit._core.jit import inline
from regionkit.cluster.trees.hierarchy import Hierarchy
from regionkit.cluster.trees.merging import MergeEngine, merger

Linkage: TypeAlias = Literal["single", "complete", "average", "centroid", "ward"]
LINKAGES: tuple[Linkage, ...] = get_args(Linkage)

# A region's row is its size and then its sums. A boundary's is a weight and the distance times it.
_SIZE = 0
_WEIGHT, _DISTANCE = range(2)


def link_neighbours(
    leaves: Labels,
    sizes: Array,
    sums: Array,
    edges: Array,
    linkage: str,
    lengths: Array | None = None,
) -> Hierarchy:
    """Build the hierarchy of a graph whose node i is the leaf labelled i + 1.

    ``sizes`` (N,) and ``sums`` (N, C) give each node's mean. ``edges`` (E, 2) lists each pair of
    neighbours once. Single, complete and average linkage take the least, greatest and mean distance
    over the edges between two clusters; ``lengths`` weights that mean. On a complete graph all five
    agree with SciPy.
    """
    check_choice("linkage", linkage, LINKAGES)
    regions, boundaries = make_tables(sizes, sums, edges, linkage, lengths)
    engine, context = ENGINES[linkage]
    merges = engine(regions, edges, boundaries, context)
    return Hierarchy(leaves, merges.pairs, merges.costs)


def make_tables(
    sizes: Array, sums: Array, edges: Array, linkage: str, lengths: Array | None
) -> tuple[Array, Array]:
    """Return the rows of the nodes and of the edges that a linkage's engine starts from."""
    regions = np.column_stack([sizes, sums]).astype(np.float64, order="C", copy=False)
    is_weighted = lengths is not None and linkage not in ("single", "complete")
    weights = np.array(lengths, np.float64) if is_weighted else np.ones(len(edges))
    if linkage in ("centroid", "ward"):
        return regions, weights.reshape(-1, 1)
    means = regions[:, 1:] / regions[:, :1]
    distances = np.sqrt(sum((band[edges[:, 0]] - band[edges[:, 1]]) ** 2 for band in means.T))
    return regions[:, :1].copy(), np.column_stack([weights, distances * weights])


@inline
def _between_means(
    regions: Array, boundaries: Array, a: Any, b: Any, edge: Any, is_ward: bool
) -> Any:
    """Return the distance between means, for Ward's linkage times √(2ab / (a + b)) of the sizes."""
    first, second = regions[a], regions[b]
    squares = 0.0
    for band in range(1, first.size):
        # Cross-multiplied, so that equal means of whole numbers are exactly no distance apart.
        difference = first[band] * second[_SIZE] - second[band] * first[_SIZE]
        squares += difference * difference
    product = first[_SIZE] * second[_SIZE]
    mean_size = (first[_SIZE] + second[_SIZE]) / 2
    return np.sqrt(squares / (product * (mean_size if is_ward else product)))


@inline
def _along_edges(regions: Array, boundaries: Array, a: Any, b: Any, edge: Any, _: Any) -> Any:
    return boundaries[edge, _DISTANCE] / boundaries[edge, _WEIGHT]


@inline
def _keep_least(rows: Array, kept: Any, absorbed: Any) -> None:
    rows[kept, _DISTANCE] = min(rows[kept, _DISTANCE], rows[absorbed, _DISTANCE])


@inline
def _keep_greatest(rows: Array, kept: Any, absorbed: Any) -> None:
    rows[kept, _DISTANCE] = max(rows[kept, _DISTANCE], rows[absorbed, _DISTANCE])


_by_means = merger(_between_means)
ENGINES: dict[str, tuple[MergeEngine, Any]] = {
    "single": (merger(_along_edges, _keep_least, allowance=0), 0),
    "complete": (merger(_along_edges, _keep_greatest, allowance=0), 0),
    "average": (merger(_along_edges, allowance=0), 0),
    "centroid": (_by_means, False),
    "ward": (_by_means, True),
}
"""Each linkage's engine, and its context."""

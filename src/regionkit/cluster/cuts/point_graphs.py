"""The affinity graphs that suit each way of clustering plain points."""

import math
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit.cluster.cuts.affinity import affinity

# Beyond so many points, a method gets each point's nearest neighbours in place of all pairs.
_MOST_DENSE_POINTS = {"components": 0, "min_cut": 1000, "normalized_cut": 1000, "eigenvector": 4000}
_ANY_LINK = 1e100  # a σ at which every link counts fully, however long
_TAKE_SIZES = ("normalized_cut", "eigenvector")


class PointGraph(NamedTuple):
    """An affinity matrix, in which equal points may share a vertex."""

    matrix: Any
    places: Array | None
    """Where each vertex lies, if that is known."""
    vertices: Array
    """Each point's vertex."""


def link_points(points: Array, radius: float | None, neighbors: int | None) -> Any:
    """Return a graph whose links all have weight 1."""
    return affinity(points, sigma_position=_ANY_LINK, radius=radius, neighbors=neighbors)


def graph_for_method(
    method: str, points: Array, sigma: float | None, radius: float | None, neighbors: int | None
) -> PointGraph:
    """Return the affinities for a function of ``regionkit.cluster``, choosing what is not given."""
    vertices, sizes = np.arange(len(points)), None
    if radius is neighbors is None and len(points) > _MOST_DENSE_POINTS[method]:
        neighbors = max(1, round(math.log2(len(points) / 3)))
        if method in _TAKE_SIZES:
            places, owners, counts = np.unique(
                points, axis=0, return_inverse=True, return_counts=True
            )
            # Copies would use up each other's neighbours, and each place would be an island.
            if 2 * counts.max() > neighbors:
                points, vertices, sizes = places, owners.ravel(), counts
                neighbors = neighbors if len(points) > _MOST_DENSE_POINTS[method] else None
    links: dict[str, Any] = {"radius": radius, "neighbors": neighbors, "sizes": sizes}
    if method == "components":
        matrix = link_points(points, radius, neighbors)
    elif method == "eigenvector":  # it needs whole blocks, which this cue's wider default σ gives
        matrix = affinity(intensity=points, sigma_intensity=sigma, **links)
    else:
        matrix = affinity(points, sigma_position=sigma, **links)
    return PointGraph(matrix, points, vertices)

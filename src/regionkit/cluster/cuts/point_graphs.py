"""The affinity graphs that suit each way of clustering plain points."""

import math
from typing import Any

from regionkit._core.arrays import Array
from regionkit.cluster.cuts.affinity import affinity

# Beyond so many points, a method gets each point's nearest neighbours in place of all pairs.
_MOST_DENSE_POINTS = {"components": 0, "min_cut": 1000, "normalized_cut": 1000, "eigenvector": 4000}
_ANY_LINK = 1e100  # a σ at which every link counts fully, however long


def link_points(points: Array, radius: float | None, neighbors: int | None) -> Any:
    """Return a graph whose links all have weight 1."""
    return affinity(points, sigma_position=_ANY_LINK, radius=radius, neighbors=neighbors)


def graph_for_method(
    method: str, points: Array, sigma: float | None, radius: float | None, neighbors: int | None
) -> Any:
    """Return the affinities for a function of ``regionkit.cluster``, choosing what is not given."""
    if radius is neighbors is None and len(points) > _MOST_DENSE_POINTS[method]:
        neighbors = max(1, round(math.log2(len(points) / 3)))
    if method == "components":
        return link_points(points, radius, neighbors)
    if method == "eigenvector":  # it needs whole blocks, which this cue's wider default σ gives
        return affinity(intensity=points, sigma_intensity=sigma, radius=radius, neighbors=neighbors)
    return affinity(points, sigma_position=sigma, radius=radius, neighbors=neighbors)

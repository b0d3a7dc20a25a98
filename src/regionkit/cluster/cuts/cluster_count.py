"""How many clusters a graph holds, by the eigenvalues of D^-½WD^-½.

Each group with weak ties to the rest gives that matrix one eigenvalue near 1, whatever its size.
W's own eigenvalues follow the groups' sizes, so a large group would hide a small one.
"""

import numpy as np

from regionkit.cluster.cuts.graph import AffinityGraph
from regionkit.cluster.points import Floats

MAX_K = 20
# One group has gaps too, so a gap must be clear: wide, or wide against its distance from 1. Both
# were tuned on the kinds of benchmarks/cluster_counts.py. On an even line the ratio reaches 4.
_CLEAR_WIDTH = 0.3
_CLEAR_RATIO = 8
_ROUNDING = 1e-9  # eigenvalues nearer to 1 than this are alike


def count_clusters(values: Floats, n_vertices: int) -> int:
    """Return how many of these descending eigenvalues come before the largest clear gap, or 1."""
    distances = np.maximum(1 - _with_end(values, n_vertices), _ROUNDING)
    gaps = np.diff(distances)
    is_clear = (gaps >= _CLEAR_WIDTH) | (distances[1:] >= _CLEAR_RATIO * distances[:-1])
    if is_clear.any():
        return int(np.where(is_clear, gaps, 0).argmax()) + 1
    return max(int(np.count_nonzero(distances == _ROUNDING)), 1)


def count_before_gap(values: Floats, n_vertices: int) -> int:
    """Return how many of these descending eigenvalues come before the largest gap, clear or not."""
    gaps = -np.diff(_with_end(values, n_vertices))
    return int(gaps.argmax()) + 1 if gaps.size else 1


def with_outliers_tied(graph: AffinityGraph, most_clusters: int) -> AffinityGraph:
    """Lower each ordinary loop to its vertex's strongest edge.

    A stray point is like itself and little else, which would make it a perfect cluster. Loops stay
    where they are heavier than usual, as a region's is, or where every vertex may stand alone.
    """
    if graph.n <= max(most_clusters, MAX_K):
        return graph
    (tied,) = np.nonzero(graph.outward)
    strongest = graph.loops.copy()
    strongest[tied] = np.maximum.reduceat(graph.weights, graph.starts[tied].astype(np.intp))
    is_ordinary = graph.loops <= np.median(graph.loops) * (1 + 1e-6)  # equal, but for rounding
    return graph._replace(
        loops=np.where(is_ordinary, np.minimum(graph.loops, strongest), graph.loops)
    )


def _with_end(values: Floats, n_vertices: int) -> Floats:
    """Raise values to 0. A whole spectrum gets a last gap, since every vertex may stand alone."""
    return np.maximum(np.append(values, 0) if len(values) == n_vertices else values, 0)

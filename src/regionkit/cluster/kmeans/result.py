"""The result of the methods that find centres."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike, NDArray

from regionkit._core.arrays import Labels
from regionkit.cluster.kmeans.lloyd import Solution, nearest
from regionkit.cluster.kmeans.nearest import WEIGHT
from regionkit.cluster.points import as_vectors


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """Points shared out among centres.

    Attributes
    ----------
    labels : ndarray of int32
        Each point's nearest centre, from 1. Among equally near ones, the first.
    centers : (k, D) ndarray of float64
        Row i belongs to label i + 1.
    sizes : (k,) ndarray of float64
        The number of points in each cluster, or their total weight.
    sse : float
        The sum of squared distances from the points to their centres.
    rounds : int
        How often the centres moved to the means of all the points.
    converged : bool
        False if the limit on rounds ended the run.
    """

    labels: Labels
    centers: NDArray[np.float64]
    sizes: NDArray[np.float64]
    sse: float
    rounds: int
    converged: bool

    @property
    def k(self) -> int:
        """The number of clusters."""
        return len(self.centers)

    @property
    def mse(self) -> float:
        """The mean squared distance from a point to its centre."""
        return self.sse / float(self.sizes.sum() or 1)

    def predict(self, points: ArrayLike) -> Labels:
        """Label new (N, D) points by their nearest centre."""
        rows = as_vectors(points)
        if rows.shape[1] != self.centers.shape[1]:
            raise ValueError(
                f"points must have shape (N, {self.centers.shape[1]}), like those that were "
                f"clustered, not {np.shape(points)}"
            )
        return nearest(rows, self.centers)[0] + 1

    def __repr__(self) -> str:
        ending = "" if self.converged else ", not converged"
        return (
            f"<{type(self).__name__} k={self.k}, labels {'×'.join(map(str, self.labels.shape))}, "
            f"sse={self.sse:.6g}, rounds={self.rounds}{ending}>"
        )


def as_clustering(solution: Solution) -> Clustering:
    return Clustering(
        solution.labels + 1,
        solution.centres,
        solution.tallies[:, WEIGHT].copy(),
        solution.error,
        solution.rounds,
        solution.converged,
    )

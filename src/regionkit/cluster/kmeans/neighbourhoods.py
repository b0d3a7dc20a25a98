"""Lloyd's rounds for many centres, in which a point tries only the centres near its own.

Among many centres some always move far, so Hamerly's bound skips few points. These rounds cost the
same for any k. They can miss a point's nearest centre, and so serve only the search for a start.
"""

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.threads import parallel_map, spans
from regionkit.cluster.kmeans.lloyd import Lloyd, nearest
from regionkit.cluster.kmeans.nearest import RESIDUAL, reassign_nearby, scratch_space
from regionkit.cluster.points import Floats, Indices, WeightedCloud

NEIGHBOURS = 80  # chosen by trial
_TASKS = 4  # fixed, so that the sums do not depend on the number of threads


class NeighbourhoodLloyd(Lloyd):
    """``labels`` name a centre near each point. There must be over ``NEIGHBOURS`` centres."""

    def __init__(self, cloud: WeightedCloud, centres: Floats, labels: Indices) -> None:
        super().__init__(cloud, centres)
        self._labels[:] = labels
        self._tallies = np.empty((_TASKS, len(centres), RESIDUAL + centres.shape[1]))
        self._neighbours = _nearest_centres(self.centres, self.centres)

    def _reassign(self, afresh: bool) -> int:
        self._totals[:] = 0
        keys = self._labels.astype(np.min_scalar_type(len(self.centres)))  # short keys sort faster
        tasks = zip(
            np.array_split(np.argsort(keys, kind="stable"), _TASKS), self._tallies, strict=True
        )

        def run(task: tuple[Array, Floats]) -> int:
            n_axes = self.centres.shape[1]
            work = np.empty((NEIGHBOURS, n_axes)), scratch_space(n_axes)
            rows, tallies = task
            points = *self._cloud, self._labels
            return reassign_nearby(points, rows, self.centres, self._neighbours, tallies, work)

        changes = sum(parallel_map(run, list(tasks)))
        return len(self._labels) if afresh else changes  # new centres need a round in any case

    def _refill(self) -> None:
        before = self.centres.copy()
        super()._refill()
        (moved,) = np.nonzero((self.centres != before).any(axis=1))
        if moved.size:
            self._neighbours[moved] = _nearest_centres(self.centres[moved], self.centres)
            self._labels[:] = nearest(self._cloud.points, self.centres)[0]


def _nearest_centres(places: Floats, centres: Floats) -> Indices:
    """Return each place's ``NEIGHBOURS`` nearest centres, in ascending order of their numbers."""
    from scipy.spatial.distance import cdist

    def find(span: slice) -> Indices:
        distances = cdist(places[span], centres, "sqeuclidean")
        return np.sort(np.argpartition(distances, NEIGHBOURS)[:, :NEIGHBOURS].astype(np.int32))

    return np.concatenate(parallel_map(find, spans(len(places), len(centres), span_size=1 << 18)))

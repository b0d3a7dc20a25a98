"""Lloyd's rounds: give each point its nearest centre, move each centre to its mean, and repeat."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, frozen
from regionkit._core.ids import look_up
from regionkit._core.threads import parallel_map, spans
from regionkit.cluster.kmeans.nearest import (
    ERROR,
    MEMBERS,
    RESIDUAL,
    WEIGHT,
    PointSpan,
    find_nearest,
    move_centres,
    reassign,
    scratch_space,
)
from regionkit.cluster.points import Floats, Indices, WeightedCloud

# A mean update that lowers the error by less than this share only mends rounding.
_NEGLIGIBLE_GAIN = 1e-13
# Running sums that have cancelled to below this share have lost three digits, and are made afresh.
_LEAST_REMAINDER = 1e-3
# The rest were chosen by trial. While over so many labels change, centres overshoot by this stride.
_FEW_CHANGES = 8
_LONG_STRIDE = 1.8
_MOMENTUM = 0.7
# Momentum can raise the error for a while, so a run with fewer rounds left has none.
_ROUNDS_TO_RECOVER = 500
_MANY_POINTS = 10_000  # from which it pays to spare a last pass
_DISTANCE_TERMS_PER_SPAN = 1 << 22
# A light round takes less time than waking a thread. Effort counts points that are only skipped.
_EFFORT_FOR_THREADS = 150_000
_EFFORT_PER_CHANGE = 500


class Solution(NamedTuple):
    """Centres, and how the points fall to them."""

    centres: Floats
    labels: Indices
    """Each point's nearest centre, from 0."""
    tallies: Floats
    """One row a cluster, with the columns that ``nearest.py`` names."""
    rounds: int
    converged: bool

    @property
    def error(self) -> float:
        return float(self.tallies[:, ERROR].sum())


def nearest(points: Floats, centres: Floats) -> tuple[Indices, Floats]:
    """Return each point's nearest centre, from 0, and the squared distance to it."""
    points, centres = frozen(points, np.float64), frozen(centres, np.float64)
    labels, distances = np.empty(len(points), np.int32), np.empty(len(points))

    def find(span: slice) -> None:
        scratch = scratch_space(points.shape[1])
        find_nearest(points[span], centres, labels[span], distances[span], scratch)

    parallel_map(find, _thread_spans(points, centres))
    return labels, distances


def mean_shifts(tallies: Floats) -> Floats:
    """Return the step from each centre to the mean of its points."""
    weights = tallies[:, WEIGHT, None]
    return tallies[:, RESIDUAL:] / np.where(weights > 0, weights, 1)


def update_gain(tallies: Floats) -> float:
    """Return how far moving the centres to their means lowers the error."""
    return float((mean_shifts(tallies) * tallies[:, RESIDUAL:]).sum())


def assign(cloud: WeightedCloud, centres: Floats) -> Solution:
    """Give the points to fixed centres."""
    return Lloyd(cloud, centres).solution()


def improve(
    cloud: WeightedCloud, centres: Floats, max_rounds: int, *, overshoot: bool = False
) -> Solution:
    """Run rounds until no label changes, or until there have been ``max_rounds``."""
    lloyd = Lloyd(cloud, centres)
    lloyd.run(max_rounds, overshoot=overshoot)
    return lloyd.running_solution() or lloyd.solution()


def converge(
    cloud: WeightedCloud,
    centres: Floats,
    max_rounds: int,
    *,
    ordered: bool = False,
    overshoot: bool = False,
) -> Solution:
    """Like ``improve``, but make sure that the running sums have left no rounding error behind.

    If ``ordered``, clusters end in ascending order of the sum of their centre's coordinates.
    """
    lloyd = Lloyd(cloud, centres[ascending(centres)] if ordered else centres)
    lloyd.run(max_rounds, overshoot=overshoot)
    if ordered:
        lloyd.reorder(ascending(lloyd.centres))
    if len(cloud.points) >= _MANY_POINTS and (running := lloyd.running_solution()):
        return running
    while True:
        solution = lloyd.solution()
        if update_gain(solution.tallies) <= _NEGLIGIBLE_GAIN * solution.error:
            return solution
        if lloyd.rounds >= max_rounds:
            return solution._replace(converged=False)
        lloyd.run(max_rounds)
        if np.array_equal(lloyd.centres, solution.centres):  # the steps are below float64's grain
            return lloyd.solution()


def ascending(centres: Floats) -> Array:
    """Return the order in which clusters are numbered."""
    return np.argsort(centres.sum(axis=1), kind="stable")


class Lloyd:
    """The state that rounds share. There must be as many distinct points as centres."""

    def __init__(self, cloud: WeightedCloud, centres: Floats) -> None:
        self.centres = np.array(centres, np.float64, order="C")
        self.rounds = 0
        self._cloud = cloud
        self._converged, self._effort = False, 0
        self._first_error = 0.0
        n_clusters, n_axes = self.centres.shape
        parts = _thread_spans(cloud.points, self.centres)
        self._labels = np.zeros(len(cloud.points), np.int32)
        self._tallies = np.empty((len(parts), n_clusters, RESIDUAL + n_axes))
        self._totals = np.zeros(self._tallies.shape[1:])
        self._drift = np.zeros(n_clusters)
        self._spans: list[PointSpan] = [
            (
                cloud.points[span],
                cloud.weights[span],
                self._labels[span],
                np.zeros(span.stop - span.start),
                tallies,
                scratch_space(n_axes),
            )
            for span, tallies in zip(parts, self._tallies, strict=True)
        ]

    def run(self, max_rounds: int, *, overshoot: bool = False) -> None:
        """Assign and update in turn, until no label changes or there have been ``max_rounds``.

        With ``overshoot``, centres move beyond their means for as long as many labels change.
        """
        self._converged, afresh, stride = False, True, 1.0
        steps, lengths = np.zeros(self.centres.shape), np.zeros(len(self.centres))
        state = self.centres, self._totals, self._drift, steps, lengths
        while (changes := self._reassign(afresh)) or stride != 1:
            if self.rounds >= max_rounds:
                return
            self.rounds += 1
            stride = _LONG_STRIDE if overshoot and not afresh and changes > _FEW_CHANGES else 1.0
            can_recover = max_rounds - self.rounds > _ROUNDS_TO_RECOVER
            momentum = _MOMENTUM if stride != 1 and can_recover else 0.0
            if afresh := move_centres(state, self._tallies, stride, momentum) > 0:
                self._refill()
        self._converged = True

    def reorder(self, order: Array) -> None:
        """Renumber the clusters. If points that tie change sides, the running sums are void."""
        if (np.diff(order) < 0).any():
            self._totals += self._tallies.sum(axis=0)
            for column in (self.centres, self._totals, self._drift):
                column[:] = column[order]
            self._labels[:] = look_up(np.argsort(order).astype(np.int32), self._labels)
            if self._reassign(afresh=False):
                self._first_error = math.inf

    def solution(self) -> Solution:
        self._reassign(afresh=True)
        tallies = self._tallies.sum(axis=0)
        return Solution(self.centres.copy(), self._labels, tallies, self.rounds, self._converged)

    def running_solution(self) -> Solution | None:
        """Spare the points a last pass, unless a cluster's running sums have largely cancelled."""
        totals = self._totals + self._tallies.sum(axis=0)
        if totals[:, ERROR].min() >= _LEAST_REMAINDER * self._first_error:
            return Solution(self.centres, self._labels, totals, self.rounds, self._converged)
        return None

    def _reassign(self, afresh: bool) -> int:
        if afresh:
            self._totals[:] = self._drift[:] = 0
        centres, drift = self.centres, self._drift
        if len(self._spans) == 1:
            changes = reassign(self._spans[0], centres, drift, afresh)
        elif afresh or self._effort > _EFFORT_FOR_THREADS:
            changes = sum(
                parallel_map(lambda it: reassign(it, centres, drift, afresh), self._spans)
            )
        else:
            changes = sum(reassign(span, centres, drift, afresh) for span in self._spans)
        if afresh:
            self._first_error = self._tallies[:, :, ERROR].max()
        self._effort = len(self._labels) + _EFFORT_PER_CHANGE * changes
        return changes

    def _refill(self) -> None:
        """Put each empty cluster's centre on the worst-fitted point."""
        points, is_empty = self._cloud.points, self._totals[:, MEMBERS] == 0
        distances = nearest(points, self.centres[~is_empty])[1]
        for cluster in np.flatnonzero(is_empty):
            self.centres[cluster] = points[distances.argmax()]
            np.minimum(distances, nearest(points, self.centres[cluster, None])[1], out=distances)


def _thread_spans(points: Floats, centres: Floats) -> list[slice]:
    return spans(len(points), centres.size + 16, span_size=_DISTANCE_TERMS_PER_SPAN)

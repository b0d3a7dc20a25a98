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
    find_nearest,
    move_centres,
    reassign,
    scratch_space,
)
from regionkit.cluster.points import Cloud, Floats, Indices

_DISTANCE_TERMS_PER_SPAN = 1 << 22
# A mean update that lowers the error by less than this share only mends rounding.
_NEGLIGIBLE_GAIN = 1e-13
# A light round takes less time than waking a thread. Effort counts points that are only skipped.
_EFFORT_FOR_THREADS, _EFFORT_PER_CHANGE = 150_000, 500
_MANY_POINTS, _LEAST_REMAINDER = 10_000, 1e-3
_LONG_STRIDE, _FEW_CHANGES = 1.8, 8
# Momentum can raise the error for a while, so a run that may soon be cut short has none.
_MOMENTUM, _ROUNDS_TO_RECOVER = 0.7, 500


class Solution(NamedTuple):
    """Centres, and how the points fall to them."""

    centres: Floats
    labels: Indices
    """Each point's nearest centre, from 0."""
    tallies: Floats
    """One row a cluster, with the columns that ``_nearest`` names."""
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

    parallel_map(find, _spans(points, centres))
    return labels, distances


def mean_shifts(tallies: Floats) -> Floats:
    """Return the step from each centre to the mean of its points."""
    weights = tallies[:, WEIGHT, None]
    return tallies[:, RESIDUAL:] / np.where(weights > 0, weights, 1)


def update_gain(tallies: Floats) -> float:
    """Return how far moving the centres to their means lowers the error."""
    return float((mean_shifts(tallies) * tallies[:, RESIDUAL:]).sum())


def assign(cloud: Cloud, centres: Floats) -> Solution:
    """Give the points to fixed centres."""
    return Lloyd(cloud, centres).solution()


def improve(cloud: Cloud, centres: Floats, max_rounds: int, *, hurry: bool = False) -> Solution:
    """Run rounds until the labels settle, or until there have been ``max_rounds``."""
    lloyd = Lloyd(cloud, centres)
    lloyd.run(max_rounds, hurry=hurry)
    return lloyd.running_solution() or lloyd.solution()


def settle(
    cloud: Cloud, centres: Floats, max_rounds: int, *, ordered: bool = False, hurry: bool = False
) -> Solution:
    """Like ``improve``, but make sure that the running sums have left no rounding error behind.

    If ``ordered``, clusters end in ascending order of the sum of their centre's coordinates.
    """
    lloyd = Lloyd(cloud, centres[ascending(centres)] if ordered else centres)
    lloyd.run(max_rounds, hurry=hurry)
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

    def __init__(self, cloud: Cloud, centres: Floats) -> None:
        self.centres = np.array(centres, np.float64, order="C")
        self.rounds = 0
        self._cloud = cloud
        self._settled, self._effort = False, 0
        self._first_error = 0.0
        n_clusters, n_axes = self.centres.shape
        parts = _spans(cloud.points, self.centres)
        self._labels = np.zeros(len(cloud.points), np.int32)
        self._tallies = np.empty((len(parts), n_clusters, RESIDUAL + n_axes))
        self._totals = np.zeros(self._tallies.shape[1:])
        self._drift = np.zeros(n_clusters)
        self._arguments = [
            (
                cloud.points[span],
                cloud.weights[span],
                self.centres,
                self._drift,
                self._labels[span],
                np.zeros(span.stop - span.start),
                tallies,
                scratch_space(n_axes),
            )
            for span, tallies in zip(parts, self._tallies, strict=True)
        ]

    def run(self, max_rounds: int, *, hurry: bool = False) -> None:
        """To hurry, centres overshoot their means while many labels change."""
        self._settled, afresh, stride = False, True, 1.0
        moves, steps = np.zeros(len(self.centres)), np.zeros(self.centres.shape)
        state = self._tallies, self._totals, self.centres, self._drift, moves, steps
        while (changes := self._reassign(afresh)) or stride != 1:
            if self.rounds >= max_rounds:
                return
            self.rounds += 1
            stride = _LONG_STRIDE if hurry and not afresh and changes > _FEW_CHANGES else 1.0
            can_coast = stride != 1 and max_rounds - self.rounds > _ROUNDS_TO_RECOVER
            if afresh := move_centres(*state, stride, _MOMENTUM if can_coast else 0.0) > 0:
                self._refill()
        self._settled = True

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
        return Solution(self.centres.copy(), self._labels, tallies, self.rounds, self._settled)

    def running_solution(self) -> Solution | None:
        """Spare the points a last pass, unless a cluster's running sums have largely cancelled."""
        totals = self._totals + self._tallies.sum(axis=0)
        if totals[:, ERROR].min() >= _LEAST_REMAINDER * self._first_error:
            return Solution(self.centres, self._labels, totals, self.rounds, self._settled)
        return None

    def _reassign(self, afresh: bool) -> int:
        if afresh:
            self._totals[:] = self._drift[:] = 0
        if len(self._arguments) == 1:
            changes = reassign(*self._arguments[0], afresh)
        elif afresh or self._effort > _EFFORT_FOR_THREADS:
            changes = sum(parallel_map(lambda it: reassign(*it, afresh), self._arguments))
        else:
            changes = sum(reassign(*it, afresh) for it in self._arguments)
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


def _spans(points: Floats, centres: Floats) -> list[slice]:
    return spans(len(points), centres.size + 16, span_size=_DISTANCE_TERMS_PER_SPAN)

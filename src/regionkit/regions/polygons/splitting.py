"""Recursive polyline splitting (Ramer 1972; Douglas and Peucker 1973), with a stack.

If the point farthest from a chord lies beyond the tolerance, it is kept, and both halves are split.
"""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask, Points
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map
from regionkit.regions.polygons.farthest import Polyline, farthest, index_polyline

_POINTS_PER_TASK = 1 << 15  # chosen by trial
_JUST_BELOW_ONE = 1 - 2.0**-50
_LEAST_RANK = np.finfo(np.float64).tiny


class Splitting(NamedTuple):
    """A polyline, and the state of its splitting."""

    line: Polyline
    ranks: Array
    """0 for a dropped point. For a kept one, the squared tolerance that would drop it."""
    pending: Array
    """Room for the far ends of unfinished chords. A task uses the part under its own points."""


def split_to_tolerance(points: Points, breaks: ArrayLike, tolerance: float) -> Mask:
    """Mark the points to keep so that none is farther than ``tolerance`` from its chord.

    ``breaks`` holds the ascending indices of points that stay, the first and last among them. The
    piece between each two is split on its own, so many polylines can share one call.
    """
    breaks = np.array(breaks, np.int64)
    state = start_splitting(points, breaks)
    _split_all(state, breaks, float(tolerance))
    return state.ranks > 0


def split_to_count(points: Points, breaks: ArrayLike, count: int) -> Mask:
    """Mark ``count`` points to keep, ``breaks`` among them, splitting the worst chord first."""
    kept = np.array(breaks, np.int64)
    state = start_splitting(points, kept)
    extent = tolerance = float(max(np.ptp(points[:, 0]), np.ptp(points[:, 1])))
    count = min(max(count, len(kept)), len(points))
    while len(kept) < count and tolerance > 0:
        tolerance = tolerance / 8 if tolerance > 1e-9 * extent else 0.0
        _split_all(state, kept, tolerance)
        kept = np.flatnonzero(state.ranks > 0)
    keep = state.ranks > 0
    keep[kept[np.argsort(-state.ranks[kept], kind="stable")[count:]]] = False
    if (missing := count - len(kept)) > 0:  # all the other points lie on the chords
        spare = np.flatnonzero(~keep)
        keep[spare[(2 * np.arange(missing) + 1) * len(spare) // (2 * missing)]] = True
    return keep


def start_splitting(points: Points, breaks: Array) -> Splitting:
    """Return the state in which only the breaks are kept."""
    ranks = np.zeros(len(points))
    ranks[breaks] = math.inf
    line = index_polyline(points, longest=int(np.diff(breaks).max(initial=0)))
    return Splitting(line, ranks, np.empty(len(points), np.int64))


def splitting_kernel(is_barred: Callable[..., bool]) -> Callable[..., None]:
    """Build the kernel that splits the pieces between breaks until none has over ``most`` steps.

    ``is_barred(context, first, last)`` can refuse a chord that is within the tolerance.
    """

    @kernel
    def split(state: Splitting, breaks: Array, tolerance: float, most: int, context: Any) -> None:
        """Fill in the ranks of the points to keep."""
        ranks, pending = state.ranks, state.pending[breaks[0] :]
        for piece in range(len(breaks) - 1):
            first, pending[0], depth = breaks[piece], breaks[piece + 1], 0
            while depth >= 0:
                last = pending[depth]
                if last - first > most:
                    point, squared = farthest(state.line, first, last)
                    if squared > tolerance * tolerance or is_barred(context, first, last):
                        # A point ranks below the ends of its chord, since it needs them.
                        rank = min(squared, min(ranks[first], ranks[last]) * _JUST_BELOW_ONE)
                        ranks[point] = max(rank, _LEAST_RANK)
                        depth += 1
                        pending[depth] = point
                        continue
                first, depth = last, depth - 1

    return split


def task_groups(breaks: Array) -> list[Array]:
    """Share the pieces between breaks among tasks. Each group ends with the next one's start."""
    marks = np.arange(breaks[0], breaks[-1], _POINTS_PER_TASK)
    cuts = np.unique(np.r_[np.searchsorted(breaks, marks), len(breaks) - 1]).tolist()
    return [breaks[start : stop + 1] for start, stop in itertools.pairwise(cuts)]


def _split_all(state: Splitting, breaks: Array, tolerance: float) -> None:
    if len(state.ranks) <= _POINTS_PER_TASK:
        _split_freely(state, breaks, tolerance, 1, None)
        return
    # Cutting the long pieces first gives every thread some work.
    _split_freely(state, breaks, tolerance, _POINTS_PER_TASK, None)
    groups = task_groups(np.flatnonzero(state.ranks > 0))
    parallel_map(lambda group: _split_freely(state, group, tolerance, 1, None), groups)


@inline
def _never(context: None, first: int, last: int) -> bool:
    return False


_split_freely = splitting_kernel(_never)

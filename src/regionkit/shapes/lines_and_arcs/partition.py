"""Cut a path into the fewest runs that are each close to a line or a circle."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Points, frozen
from regionkit._core.jit import inline, kernel
from regionkit.shapes.curves.moments import (
    GeneralCircle,
    best_circle,
    best_line,
    circle_distance,
    no_moments,
    with_point,
)

LINE, ARC, CORNER = range(3)
"""The kinds of run. A corner is a short run that belongs to no piece: pixels round corners off."""

_JOINS_PER_CALL = 2048  # short kernel calls let Ctrl-C through
# The rest were chosen by trial. All but the first are in squared tolerances.
_LOOK_BACK = 96  # the most candidate joins in a run; longer runs form over several rounds
_ARC_PENALTY = 0.5  # by how much an arc must beat a line
_ARC_PENALTY_PER_POINT = 0.07
_CORNER_PENALTY = 1.5  # by how much a corner must beat a plain join
_LEAST_CORNER_BEND = 0.8  # how badly a line must fit a corner, or gentle arcs would hide in them


class Tolerances(NamedTuple):
    """How far points may stray from their run's line or circle."""

    distance: float
    rms: float
    """The same for the root mean square distance of a long run."""
    corner: float
    """The greatest length of a corner, or 0 for a curve whose corners are sharp."""


class PathPartition(NamedTuple):
    joins: Array
    """Indices into the path, its ends included."""
    kinds: Array


class _BestPaths(NamedTuple):
    """For each candidate join, the last run of the best way to reach it."""

    costs: Array
    previous: Array
    kinds: Array


class _LastRuns(NamedTuple):
    """The runs that end at one join. Run 3n + kind spans n + 1 candidates."""

    costs: Array
    """With all runs before. A piece costs 1, and its error only breaks ties."""
    equations: Array
    """About the run's end."""


def best_partition(path: Points, candidates: Array, tolerances: Tolerances) -> PathPartition:
    """Return the fewest pieces with joins among the candidates, and of those the best fitting."""
    count = len(candidates)
    best = _BestPaths(np.zeros(count), np.zeros(count, np.int64), np.full(count, LINE))
    runs = _LastRuns(np.empty(3 * _LOOK_BACK), np.empty((3 * _LOOK_BACK, 4)))
    for start in range(1, count, _JOINS_PER_CALL):
        known = frozen(candidates[: start + _JOINS_PER_CALL], np.int64)
        _extend_paths(frozen(path), known, start, tolerances, runs, best)
    chosen = [count - 1]
    while chosen[-1]:
        chosen.append(int(best.previous[chosen[-1]]))
    chosen.reverse()
    return PathPartition(candidates[chosen], best.kinds[chosen[1:]])


@kernel
def _extend_paths(
    path: Points,
    candidates: Array,
    start: int,
    tolerances: Tolerances,
    runs: _LastRuns,
    best: _BestPaths,
) -> None:
    """Fill in ``best`` from candidate ``start`` on."""
    costs = runs.costs
    for end in range(start, len(candidates)):
        count = _list_last_runs(path, candidates[: end + 1], tolerances, best, runs)
        choice, cost = LINE, best.costs[end - 1] + 2  # the shortest line, if no run fits
        for _ in range(count):  # checking a run costs a pass, so the cheapest goes first
            cheapest = 0
            for other in range(count):
                cheapest = other if costs[other] < costs[cheapest] else cheapest
            if costs[cheapest] >= cost:
                break
            run = path[candidates[end - 1 - cheapest // 3] : candidates[end] + 1]
            equation = runs.equations[cheapest]
            if cheapest % 3 == CORNER or _is_within(equation, run, tolerances.distance):
                choice, cost = cheapest, costs[cheapest]
                break
            costs[cheapest] = math.inf
        best.costs[end], best.kinds[end] = cost, choice % 3
        best.previous[end] = end - 1 - choice // 3


@inline
def _list_last_runs(
    path: Points, candidates: Array, tolerances: Tolerances, best: _BestPaths, runs: _LastRuns
) -> int:
    """List the runs that end at the last candidate, and return their number."""
    end = point = candidates[-1]
    sums, length, count = with_point(no_moments(), 0.0, 0.0, 1.0), 0.0, 0
    unit, tie_break = tolerances.distance**2, 1 / (4 * len(path))
    for begin in range(len(candidates) - 2, max(len(candidates) - 2 - _LOOK_BACK, -1), -1):
        while point > candidates[begin]:
            point -= 1
            x, y = path[point, 0], path[point, 1]
            sums = with_point(sums, x - path[end, 0], y - path[end, 1], 1.0)
            if length <= tolerances.corner:
                length += math.hypot(x - path[point + 1, 0], y - path[point + 1, 1])
        line, circle = best_line(sums), best_circle(sums)
        most_error = tolerances.rms**2 * sums.weight + unit
        arc_penalty = _ARC_PENALTY + _ARC_PENALTY_PER_POINT * sums.weight
        is_short = length <= tolerances.corner
        arc_cost = 1 + tie_break * (circle.error / unit + arc_penalty)
        is_bent = line.error >= _LEAST_CORNER_BEND * unit
        is_corner = is_short and is_bent and best.kinds[begin] != CORNER
        kinds = (
            (line, line.error <= most_error, 1 + tie_break * line.error / unit),
            (circle, circle.error <= most_error and sums.weight > 3, arc_cost),
            (line, is_corner, tie_break * _CORNER_PENALTY),
        )
        for shape, is_allowed, cost in kinds:
            runs.costs[count] = best.costs[begin] + cost if is_allowed else math.inf
            row = runs.equations[count]
            row[0], row[1], row[2], row[3] = shape.a, shape.b, shape.c, shape.d
            count += 1
        if not (is_short or min(line.error, circle.error) <= unit * sums.weight):
            break
    return count


@inline
def _is_within(equation: Array, run: Points, tolerance: float) -> bool:
    """Tell whether every point is close enough. The ends come first, as they fail most often."""
    shape = GeneralCircle(equation[0], equation[1], equation[2], equation[3], 0.0)
    last = len(run) - 1
    chord_x, chord_y = run[0, 0] - run[last, 0], run[0, 1] - run[last, 1]
    reach = math.hypot(chord_x, chord_y) + 2 * tolerance
    for step in range(len(run)):
        i = last - step // 2 if step % 2 else step // 2
        x, y = run[i, 0] - run[last, 0], run[i, 1] - run[last, 1]
        if not circle_distance(shape, x, y) <= tolerance:
            return False
        if shape.a == 0 and max(x * x + y * y, (x - chord_x) ** 2 + (y - chord_y) ** 2) > reach**2:
            return False  # a hairpin is close to a line, but is not one
    return True

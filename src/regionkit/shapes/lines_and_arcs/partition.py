"""Cut a path into the fewest runs that are each close to a line or a circle."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Points, frozen
from regionkit._core.jit import inline, kernel
from regionkit.shapes.fitting.moments import (
    Round,
    best_circle,
    best_line,
    no_moments,
    round_distance,
    with_point,
)

LINE, ARC, CORNER = range(3)
"""The kinds of run. A corner is a short run that belongs to no piece: pixels round corners off."""

_LOOK_BACK = 96
"""A run spans at most this many candidate joins. Longer ones form over several rounds."""
_JOINS_PER_CALL = 2048
# In squared tolerances: by how much an arc must beat a line, and a corner beat a plain join.
_ARC_PENALTY, _ARC_PENALTY_PER_POINT, _CORNER_PENALTY = 0.5, 0.07, 1.5
_LEAST_CORNER_BEND = 0.8
"""In squared tolerances: how badly a line must fit a corner, or gentle arcs would hide in them."""


class Limits(NamedTuple):
    """How far points may stray from their run's line or circle."""

    tolerance: float
    rms: float
    """The same for the root mean square distance of a long run."""
    corner: float
    """The greatest length of a corner, or 0 for a curve whose corners are sharp."""


class Runs(NamedTuple):
    joins: Array
    """Indices into the path, its ends included."""
    kinds: Array


class _Table(NamedTuple):
    """For each candidate join, the last run of the best way to reach it."""

    costs: Array
    previous: Array
    kinds: Array


class _Options(NamedTuple):
    """The runs that end at one join. Option 3n + kind spans n + 1 candidates."""

    costs: Array
    """With all runs before. A piece costs 1, and its error only settles ties."""
    equations: Array
    """About the run's end."""


def best_runs(path: Points, candidates: Array, limits: Limits) -> Runs:
    """Return the fewest pieces with joins among the candidates, and of those the best fitting."""
    count = len(candidates)
    table = _Table(np.zeros(count), np.zeros(count, np.int64), np.full(count, LINE))
    options = _Options(np.empty(3 * _LOOK_BACK), np.empty((3 * _LOOK_BACK, 4)))
    for start in range(1, count, _JOINS_PER_CALL):
        known = frozen(candidates[: start + _JOINS_PER_CALL], np.int64)
        _extend(frozen(path), known, start, limits, options, table)
    chosen = [count - 1]
    while chosen[-1]:
        chosen.append(int(table.previous[chosen[-1]]))
    chosen.reverse()
    return Runs(candidates[chosen], table.kinds[chosen[1:]])


@kernel
def _extend(
    path: Points, candidates: Array, start: int, limits: Limits, options: _Options, table: _Table
) -> None:
    """Fill the table from ``start`` on. Checking a run costs a pass, so the cheapest goes first."""
    costs = options.costs
    for end in range(start, len(candidates)):
        count = _list_options(path, candidates[: end + 1], limits, table, options)
        choice, cost = LINE, table.costs[end - 1] + 2  # the shortest line, if nothing holds
        for _ in range(count):
            best = 0
            for option in range(count):
                best = option if costs[option] < costs[best] else best
            if costs[best] >= cost:
                break
            run = path[candidates[end - 1 - best // 3] : candidates[end] + 1]
            if best % 3 == CORNER or _holds(options.equations[best], run, limits.tolerance):
                choice, cost = best, costs[best]
                break
            costs[best] = math.inf
        table.costs[end], table.kinds[end] = cost, choice % 3
        table.previous[end] = end - 1 - choice // 3


@inline
def _list_options(
    path: Points, candidates: Array, limits: Limits, table: _Table, options: _Options
) -> int:
    """List the runs that end at the last candidate, and return their number."""
    end = point = candidates[-1]
    sums, length, count = with_point(no_moments(), 0.0, 0.0, 1.0), 0.0, 0
    unit, tie_break = limits.tolerance**2, 1 / (4 * len(path))
    for begin in range(len(candidates) - 2, max(len(candidates) - 2 - _LOOK_BACK, -1), -1):
        while point > candidates[begin]:
            point -= 1
            x, y = path[point, 0], path[point, 1]
            sums = with_point(sums, x - path[end, 0], y - path[end, 1], 1.0)
            if length <= limits.corner:
                length += math.hypot(x - path[point + 1, 0], y - path[point + 1, 1])
        line, circle = best_line(sums), best_circle(sums)
        most_error = limits.rms**2 * sums.weight + unit
        arc_penalty = _ARC_PENALTY + _ARC_PENALTY_PER_POINT * sums.weight
        is_short = length <= limits.corner
        arc_cost = 1 + tie_break * (circle.error / unit + arc_penalty)
        is_bent = line.error >= _LEAST_CORNER_BEND * unit
        offers = (
            (line, line.error <= most_error, 1 + tie_break * line.error / unit),
            (circle, circle.error <= most_error and sums.weight > 3, arc_cost),
            (
                line,
                is_short and is_bent and table.kinds[begin] != CORNER,
                tie_break * _CORNER_PENALTY,
            ),
        )
        for shape, is_open, cost in offers:
            options.costs[count] = table.costs[begin] + cost if is_open else math.inf
            row = options.equations[count]
            row[0], row[1], row[2], row[3] = shape.a, shape.b, shape.c, shape.d
            count += 1
        if not (is_short or min(line.error, circle.error) <= unit * sums.weight):
            break
    return count


@inline
def _holds(equation: Array, run: Points, tolerance: float) -> bool:
    """Tell whether every point is close enough. The ends come first, as they fail most often."""
    shape, last = Round(equation[0], equation[1], equation[2], equation[3], 0.0), len(run) - 1
    chord_x, chord_y = run[0, 0] - run[last, 0], run[0, 1] - run[last, 1]
    reach = math.hypot(chord_x, chord_y) + 2 * tolerance
    for step in range(len(run)):
        i = last - step // 2 if step % 2 else step // 2
        x, y = run[i, 0] - run[last, 0], run[i, 1] - run[last, 1]
        if not round_distance(shape, x, y) <= tolerance:
            return False
        if shape.a == 0 and max(x * x + y * y, (x - chord_x) ** 2 + (y - chord_y) ** 2) > reach**2:
            return False  # a hairpin is close to a line, but is not one
    return True

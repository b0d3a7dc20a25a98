"""Fit neighbouring lines and arcs together, so that they meet, and touch where they are tangent.

Each round of the Gauss–Newton method finds every run's own step in offset, angle and curvature. It
then corrects those steps, join by join, in the way that costs least, until the gaps close.
"""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit.shapes.curves.moments import best_circle, best_line, no_moments, with_point
from regionkit.shapes.lines_and_arcs.joins import place_join, sharpness
from regionkit.shapes.lines_and_arcs.runs import (
    CORNER,
    PINNED,
    Path,
    Run,
    freedoms_at,
    nearest_on,
    point_at,
    signed_distance,
)

_RIDGE = 1e-10  # keeps a run of too few points solvable
_SWEEPS = 12
_LEAST_ORIGINALS = 4
_TIGHTEST_ARC = 0.5  # blur over radius, up to which the blur's pull is known
_CORNER_DEPTH = 0.2  # of a corner's length; chosen by trial


class Misfit(NamedTuple):
    """How far the points lie from their runs."""

    squares: float
    farthest: float


def fit_runs(path: Path, runs: Array, closed: bool, rounds: int, precision: float) -> Misfit:
    """Fit runs and move their joins in place, until no point moves by more than ``precision``."""
    start_runs(path, runs)
    return Misfit(*_fit_runs(path, runs, closed, rounds, precision, np.empty((len(runs), 4, 3))))


@kernel
def start_runs(path: Path, runs: Array) -> None:
    """Give each run that has no line or circle yet its own algebraic fit."""
    for index in range(len(runs)):
        run = runs[index]
        if run["direction"] != 0:
            continue
        first, last, middle = run["first"], run["last"], (run["first"] + run["last"]) // 2
        origin, sums, skips = point_at(path, middle), no_moments(), skips_added_points(path, run)
        for at in range(first, last + 1):
            if not skips or path.is_original[at % len(path.points)]:
                offset = point_at(path, at) - origin
                sums = with_point(sums, offset.real, offset.imag, 1.0)
        shape = best_circle(sums) if run["is_arc"] else best_line(sums)
        run["point"], run["curvature"] = origin, -2 * shape.a
        run["direction"] = complex(shape.c, -shape.b) * (1 / math.hypot(shape.b, shape.c))
        height = 2 * shape.d / (1 + math.sqrt(max(1 + 4 * shape.a * shape.d, 0.0)))
        run["point"] -= 1j * run["direction"] * height
        reach = max((last - first) // 4, 1)
        travel = point_at(path, min(middle + reach, last)) - point_at(
            path, max(middle - reach, first)
        )
        if (travel * run["direction"].conjugate()).real < 0:
            run["direction"], run["curvature"] = -run["direction"], -run["curvature"]


@kernel
def _fit_runs(
    path: Path, runs: Array, closed: bool, rounds: int, precision: float, steps: Array
) -> tuple[float, float]:
    """``steps`` is scratch for each run's step, and below that its covariance."""
    # A run has no join with itself, so a whole circle has none.
    first_join = 0 if closed and len(runs) > 1 else 1
    moved = math.inf
    for index in range(first_join, len(runs)):
        if runs[index]["join"] == PINNED:  # its runs may cross by now
            runs[index]["join"] = CORNER
    for done in range(rounds + 1):
        for index in range(first_join, len(runs)):
            place_join(path, runs[index - 1], runs[index])
        if done == rounds or moved <= precision:
            break
        for index in range(len(runs)):
            _find_own_step(path, runs[index], steps[index])
        for _ in range(_SWEEPS):
            for index in range(first_join, len(runs)):
                if runs[index]["join"] != CORNER:
                    _close_gap(runs[index - 1], runs[index], steps[index - 1], steps[index])
        moved = 0.0
        for index in range(len(runs)):
            moved = max(moved, _take_step(path, runs[index], steps[index, 0]))
    squares = farthest = 0.0
    for index in range(len(runs)):
        runs[index]["length"] = _length(path, runs[index])
        own = _measure(path, runs[index])
        squares, farthest = squares + own[0], max(farthest, own[1])
    return squares, farthest


@inline
def _length(path: Path, run: Run) -> float:
    """Return about how long a run is, by two chords."""
    middle = point_at(path, (run["first"] + run["last"]) // 2)
    return abs(middle - point_at(path, run["first"])) + abs(point_at(path, run["last"]) - middle)


@inline
def skips_added_points(path: Path, run: Run) -> bool:
    count, at = 0, run["first"]
    while run["is_arc"] and count < _LEAST_ORIGINALS and at <= run["last"]:
        count, at = count + path.is_original[at % len(path.points)], at + 1
    return count == _LEAST_ORIGINALS


@inline
def pull_of_blur(path: Path, run: Run) -> float:
    """Return how far to the left of a curved edge its blurred half-height lies: σ² / 2r."""
    tightness = min(max(path.blur * run["curvature"], -_TIGHTEST_ARC), _TIGHTEST_ARC)
    return float(path.blur * tightness / 2)


@inline
def _find_own_step(path: Path, run: Run, step: Array) -> None:
    aa = ab = ac = bb = bc = cc = ae = be = ce = 0.0
    skips, pull = skips_added_points(path, run), pull_of_blur(path, run)
    first, last = run["first"] + run["rounded_first"], run["last"] - run["rounded_last"]
    at = first % len(path.points)
    for _ in range(first, last + 1):
        if not skips or path.is_original[np.uintp(at)]:
            point = path.points[np.uintp(at)]
            (a, b, c), e = freedoms_at(run, point), signed_distance(run, point) - pull
            aa, ab, ac, bb, bc = aa + a * a, ab + a * b, ac + a * c, bb + b * b, bc + b * c
            cc, ae, be, ce = cc + c * c, ae + a * e, be + b * e, ce + c * e
        at = at + 1 if at + 1 < len(path.points) else 0
    aa, bb, cc = aa + _RIDGE * (aa + 1), bb + _RIDGE * (bb + 1), cc + _RIDGE * (cc + 1)
    minors = (
        (bb * cc - bc * bc, ac * bc - ab * cc, ab * bc - ac * bb),
        (ac * bc - ab * cc, aa * cc - ac * ac, ab * ac - aa * bc),
        (ab * bc - ac * bb, ab * ac - aa * bc, aa * bb - ab * ab),
    )
    determinant = aa * minors[0][0] + ab * minors[0][1] + ac * minors[0][2]
    for row in range(3):
        for column in range(3):
            step[1 + row, column] = minors[row][column] / determinant
        step[0, row] = _dot((ae, be, ce), step[1 + row])


@inline
def _close_gap(before: Run, after: Run, step_before: Array, step_after: Array) -> None:
    """Correct two steps, so that the runs will pass through one point at their join."""
    join = after["start"]
    back, ahead = (
        freedoms_at(before, nearest_on(before, join)),
        freedoms_at(after, nearest_on(after, join)),
    )
    gap = signed_distance(before, join) - _dot(back, step_before[0])
    gap -= signed_distance(after, join) - _dot(ahead, step_after[0])
    variance = 0.0
    for row in range(3):
        variance += back[row] * _dot(back, step_before[1 + row])
        variance += ahead[row] * _dot(ahead, step_after[1 + row])
    for row in range(3):
        step_before[0, row] += gap / variance * _dot(back, step_before[1 + row])
        step_after[0, row] -= gap / variance * _dot(ahead, step_after[1 + row])


@inline
def _take_step(path: Path, run: Run, step: Array) -> float:
    """Move a run, and return by about how much at most."""
    moved = abs(step[0])
    for end in run["first"], run["last"]:
        moved = max(moved, abs(_dot(freedoms_at(run, point_at(path, end)), step)))
    run["point"] += 1j * run["direction"] * step[0]
    run["direction"] *= complex(math.cos(step[1]), math.sin(step[1]))
    run["curvature"] += step[2]
    return float(moved)


@inline
def _measure(path: Path, run: Run) -> tuple[float, float]:
    """Return the sum of squared distances and the largest, less what corners are rounded by."""
    squares = farthest = 0.0
    skips, pull = skips_added_points(path, run), pull_of_blur(path, run)
    head, tail = run["first"] + run["rounded_first"], run["last"] - run["rounded_last"]
    at_head, at_tail = _corner_depth(path, run["turn"]), _corner_depth(path, run["turn_at_end"])
    at = run["first"] % len(path.points)
    for index in range(run["first"], run["last"] + 1):
        if not skips or path.is_original[np.uintp(at)]:
            distance = signed_distance(run, path.points[np.uintp(at)]) - pull
            if index < head:
                distance = _beyond(distance, at_head * ((head - index) / run["rounded_first"]) ** 2)
            elif index > tail:
                distance = _beyond(distance, at_tail * ((index - tail) / run["rounded_last"]) ** 2)
            squares, farthest = squares + distance * distance, max(farthest, abs(distance))
        at = at + 1 if at + 1 < len(path.points) else 0
    return squares, farthest


@inline
def _corner_depth(path: Path, turn: float) -> float:
    """Return how far to the left of its sides a rounded corner may lie."""
    return _CORNER_DEPTH * path.corner * sharpness(turn) * math.sin(turn / 2)


@inline
def _beyond(distance: float, depth: float) -> float:
    """Return by how much a distance lies outside the range from 0 to ``depth``."""
    return distance - min(max(distance, min(depth, 0.0)), max(depth, 0.0))


@inline
def _dot(terms: tuple[float, float, float], row: Array) -> float:
    return float(terms[0] * row[0] + terms[1] * row[1] + terms[2] * row[2])

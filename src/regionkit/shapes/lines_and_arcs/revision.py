"""Revise the partition where a simpler reading fits the points nearly as well.

The dynamic programme fits each run alone, so it cannot know that a fillet costs only one number,
its radius. Here each place is tried in a few other readings, each fitted with its neighbours. The
best has the least squared error plus a price for every free parameter.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline, kernel
from regionkit.shapes.lines_and_arcs.joint_fit import Misfit, fit_runs
from regionkit.shapes.lines_and_arcs.piece import measure_run
from regionkit.shapes.lines_and_arcs.runs import (
    CORNER,
    RUN,
    TANGENT,
    Path,
    Run,
    point_at,
)

# Chosen by trial. Prices are in squared tolerances.
_PARAMETER_PRICE = 2.0
_TINY_ARC_PRICE = 40.0
_KINK_PRICE = 3.0  # parts seldom have an arc that is nearly tangent, but not quite
_FREE_ARC_PRICE = 0.1  # a point, for a flat arc: the stairs of a side near an axis look like one
_SPLIT_SIDE_PRICE = 1.0  # a point, for lines nearly in line: one stair makes a side look like two
_NEARLY_IN_LINE = math.radians(3)
_OUT_OF_ROUND = 0.02  # of the radius
_ROUNDS = 10
_PRECISION = 0.01
_MOST_PASSES = 4
_NEARLY_TANGENT = math.radians(35)
_NEARLY_STRAIGHT = math.radians(20)
_SHORT_CORNERS = 2.5  # a run of up to so many corners' lengths may be no piece at all
_LEAST_FILLET_CORNERS = 1.2  # a shorter arc between two lines is their blurred corner
_SLACK = 1.25  # by which factor the farthest point may pass the tolerance, or its old distance
_PLAINLY_BENT = 14.0  # a run's length times the angle that it would have to bend by


class _Reading(NamedTuple):
    """Runs to replace those from the one before a place on."""

    n_replaced: int
    runs: Array


def revise_runs(path: Path, runs: Array, closed: bool, *, adds_fillets: bool) -> Array:
    """Return the runs in their best reading. Unless ``adds_fillets``, they become no more."""
    pending = [True] * len(runs)
    for _ in range(_MOST_PASSES):
        place = 0 if closed else 1
        while place < len(runs) and len(runs) > 1:
            if pending[place]:
                pending[place] = False
                indices = (place - 1 + np.arange(min(len(runs), 4))) % len(runs)
                indices = indices if closed else indices[: len(runs) - place + 1]
                is_ring = closed and len(runs) <= 2
                if best := _best_reading(path, _in_a_row(runs[indices]), is_ring, adds_fillets):
                    runs, pending = _replace(runs, pending, place - 1, best)
            place += 1
    return runs


def as_one_circle(path: Path, runs: Array) -> Array:
    """Return one circle for a ring of arcs that is only a little out of round, as holes are."""
    if len(runs) == 1 or not (runs["curvature"] > 0).all():
        return runs
    circle = np.zeros(1, RUN)
    circle["last"], circle["is_arc"] = len(path.points), True
    fit_runs(path, circle, True, _ROUNDS, _PRECISION)
    _, deviation, _, _ = measure_run(path, circle, 0, 0j, 0j)
    return circle if deviation * circle["curvature"][0] <= _OUT_OF_ROUND else runs


def _replace(
    runs: Array, pending: list[bool], start: int, reading: _Reading
) -> tuple[Array, list[bool]]:
    """Put a reading in, and mark it to be looked at again. Of a ring it may span the seam."""
    if start < 0 or start + reading.n_replaced > len(runs):
        seam = start % len(runs)
        runs, pending, start = np.roll(runs, -seam), pending[seam:] + pending[:seam], 0
    stop = start + reading.n_replaced
    pending = pending[:start] + [True] * len(reading.runs) + pending[stop:]
    pending[start - 1] = True
    return _in_a_row(np.concatenate([runs[:start], reading.runs, runs[stop:]], dtype=RUN)), pending


def _in_a_row(runs: Array) -> Array:
    """Number the points on from run to run, across a closed outline's seam."""
    lengths = runs["last"] - runs["first"]
    runs["last"] = runs["first"][0] + lengths.cumsum()
    runs["first"] = runs["last"] - lengths
    return runs


def _best_reading(path: Path, near: Array, is_ring: bool, adds_fillets: bool) -> _Reading | None:
    """Return the best other reading of the second of some runs, if it beats the present one."""
    best, best_gain = None, _PRECISION
    present: dict[int, tuple[float, Misfit]] = {}
    for reading in _readings(path, near, adds_fillets):
        if reading.n_replaced not in present:
            present[reading.n_replaced] = _score(path, near[: reading.n_replaced].copy(), is_ring)
        old_score, old = present[reading.n_replaced]
        score, misfit = _score(path, reading.runs, is_ring)
        if old_score - score > best_gain and misfit.farthest <= _SLACK * max(old.farthest, 1):
            best, best_gain = reading, old_score - score
    return best


def _score(path: Path, runs: Array, is_ring: bool) -> tuple[float, Misfit]:
    """Fit runs in place, and return their error with their price."""
    misfit = fit_runs(path, runs, is_ring, _ROUNDS, _PRECISION)
    return misfit.squares + _price(runs, is_ring, path.corner), misfit


@kernel
def _price(runs: Array, is_ring: bool, corner: float) -> float:
    """Return what runs cost for their free parameters, and for being unlike a part's."""
    price = 0.0
    for index in range(len(runs)):
        before, run, is_inner = runs[index - 1], runs[index], 0 < index < len(runs) - 1
        price += _PARAMETER_PRICE * (2 + run["is_arc"])
        if index or (is_ring and len(runs) > 1):
            if run["join"] == TANGENT:
                price -= _PARAMETER_PRICE
            elif run["is_arc"] or before["is_arc"]:
                price += _KINK_PRICE * (abs(run["turn"]) < _NEARLY_TANGENT)
            elif abs(run["turn"]) < _NEARLY_IN_LINE:
                shorter = min(run["last"] - run["first"], before["last"] - before["first"])
                price += _SPLIT_SIDE_PRICE * shorter
        if is_inner and run["is_arc"]:
            price += _TINY_ARC_PRICE * (run["length"] < _LEAST_FILLET_CORNERS * corner)
            is_fillet = run["join"] == TANGENT and runs[index + 1]["join"] == TANGENT
            if _is_flat(run) and not is_fillet:
                price += _FREE_ARC_PRICE * (run["last"] - run["first"])
    return price


def _readings(path: Path, near: Array, adds_fillets: bool) -> Iterator[_Reading]:
    """Yield what else the second run, or its start, might be."""
    before, run = near[0], near[1]
    shorter = min(before["length"], run["length"])
    turn, bend = abs(run["turn"]), abs(run["curvature"] - before["curvature"])
    if turn < _NEARLY_TANGENT and run["join"] != TANGENT and bend:
        yield _Reading(min(len(near), 3), _with_joins(near[:3], TANGENT))
    if shorter * (turn + shorter * bend / 2) < _PLAINLY_BENT:
        yield from _merged(near)
    if adds_fillets:
        yield from _fillets(path, near, 0)
        yield from _side_between_arcs(near)
    if len(near) < 3:
        return
    if run["length"] < _SHORT_CORNERS * path.corner:
        yield _Reading(3, _without_middle(near[:3]))
    for n_between in range(1, len(near) - 1):
        yield from _fillets(path, near, n_between)
    if run["is_arc"] and _is_flat(run):
        yield _Reading(3, _straightened(near[:3]))


@inline
def _is_flat(arc: Run) -> bool:
    return bool(abs(arc["curvature"]) * arc["length"] < _NEARLY_STRAIGHT)


def _straightened(three: Array) -> Array:
    """Read the middle run as a line, which touches any arc that it nearly does."""
    is_smooth = abs(three["turn"][1:]) < _NEARLY_TANGENT
    runs = _with_joins(three, *np.where(three["is_arc"][::2] & is_smooth, TANGENT, CORNER))
    runs[1]["is_arc"], runs[1]["direction"] = False, 0
    return runs


def _with_joins(runs: Array, *joins: int) -> Array:
    changed = runs.copy()
    changed["join"][1 : 1 + len(joins)] = joins
    return changed


def _merged(near: Array) -> Iterator[_Reading]:
    """Read the first two runs as one."""
    for is_arc in sorted({bool(it["is_arc"]) for it in near[:2]}):
        runs = near[[0, 2][: len(near) - 1]]
        one = runs[0]
        for name in "last", "rounded_last", "turn_at_end":
            one[name] = near[1][name]
        one["is_arc"], one["direction"] = is_arc, 0
        if len(runs) > 1 and not (is_arc or runs[1]["is_arc"]):
            runs[1]["join"] = CORNER
        yield _Reading(len(runs) + 1, runs)


def _without_middle(three: Array) -> Array:
    runs = _with_joins(three[::2], CORNER)
    runs[0]["last"] = runs[1]["first"] = (three[1]["first"] + three[1]["last"]) // 2
    return runs


def _side_between_arcs(near: Array) -> Iterator[_Reading]:
    """Read a notch between two arcs as a short side that touches both."""
    before, after = near[0], near[1]
    if after["join"] != TANGENT and max(it["curvature"] * after["turn"] for it in near[:2]) < 0:
        runs = _with_joins(near[[0, 1, 1]], TANGENT, TANGENT)
        side = runs[1]
        side["first"] = runs[0]["last"] = before["last"] - (before["last"] - before["first"]) // 4
        side["last"] = runs[2]["first"] = after["first"] + (after["last"] - after["first"]) // 4
        side["is_arc"], side["direction"] = False, 0
        yield _Reading(2, runs)


def _fillets(path: Path, near: Array, n_between: int) -> Iterator[_Reading]:
    """Read what lies between two lines, which may be nothing, as one arc that touches both."""
    before, between, after = near[0], near[1 : 1 + n_between], near[1 + n_between]
    if before["is_arc"] or after["is_arc"]:
        return
    runs = _with_joins(near[[0, 1, 1 + n_between]], TANGENT, TANGENT)
    arc = runs[1]
    if n_between == 1 and arc["is_arc"]:
        if (near["join"][1:3] != TANGENT).any() and abs(
            near["turn"][1:3]
        ).max() < 2 * _NEARLY_TANGENT:
            yield _Reading(3, runs)
        return
    turns = near["turn"][1 : 2 + n_between]
    turn = turns.sum() + sum(it["curvature"] * it["length"] for it in between)
    longest = max((it["length"] for it in between if not it["is_arc"]), default=0)
    longest -= path.corner  # of a chord, which has half of each of its corners
    if abs(turn) < _NEARLY_STRAIGHT or longest * abs(turn) > 4 * _PLAINLY_BENT * n_between:
        return
    # A fillet reaches well into the lines that a corner or a chord of it would have.
    inner = after["first"] - before["last"]
    spread = max(inner // 3, 6)
    arc["first"] = runs[0]["last"] = before["last"] - min(
        spread, (before["last"] - before["first"]) // 2
    )
    arc["last"] = runs[2]["first"] = after["first"] + min(
        spread, (after["last"] - after["first"]) // 2
    )
    chord = point_at(path, arc["last"]) - point_at(path, arc["first"])
    if not chord:
        return
    arc["is_arc"], arc["point"] = True, point_at(path, (arc["first"] + arc["last"]) // 2)
    arc["direction"], arc["curvature"] = chord / abs(chord), 2 * math.sin(turn / 2) / abs(chord)
    yield _Reading(2 + n_between, runs)

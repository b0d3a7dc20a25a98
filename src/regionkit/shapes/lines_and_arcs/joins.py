"""Find where two runs meet, and share the points out between them there."""

import math

from regionkit._core.jit import inline
from regionkit.shapes.lines_and_arcs.runs import (
    CORNER,
    PINNED,
    TANGENT,
    Path,
    Run,
    direction_at,
    nearest_on,
    point_at,
    signed_distance,
    turn_between,
)

_NEWTON_STEPS = 5
_MEETS = 1e-6  # tolerances
# The rest were chosen by trial.
_FARTHEST_CORNER = 4.0  # tolerances beyond a corner's length, from the outline
_FARTHEST_ARC_CORNER = 0.4  # the share of that which is left if one side is an arc
_FEWEST_FITTED = 6  # points, which a run keeps however rounded its corners
_MOST_SHIFT = 48  # points by which a join moves in one round
_MOST_SHARPNESS = 3.0  # an acute corner is rounded for up to so many times as long


@inline
def place_join(path: Path, before: Run, after: Run) -> None:
    """Move a join to where its runs meet. If that is nowhere near, pin it where it is."""
    near = point_at(path, after["first"])
    if after["join"] != PINNED:
        is_tangent = after["join"] == TANGENT
        point = _touch(before, after, near) if is_tangent else crossing(before, after, near)
        shift = _shift_towards(path, before, after, point)
        if is_near(path, before, after, point, point_at(path, after["first"] + shift)):
            before["last"] += shift
            after["first"] += shift
            after["start"] = point
        else:
            after["join"] = PINNED
    if after["join"] == PINNED:
        after["start"] = (nearest_on(before, near) + nearest_on(after, near)) * 0.5
    after["turn"] = before["turn_at_end"] = turn_between(before, after, after["start"])
    reach = path.corner / 2 * sharpness(after["turn"]) if after["join"] == CORNER else 0.0
    before["rounded_last"] = _count_near(path, before, before["last"], -1, after["start"], reach)
    after["rounded_first"] = _count_near(path, after, after["first"], 1, after["start"], reach)


@inline
def is_near(path: Path, before: Run, after: Run, join: complex, point: complex) -> bool:
    """Tell whether the join of two runs may stand for a point of the outline."""
    share = _FARTHEST_ARC_CORNER if before["is_arc"] or after["is_arc"] else 1.0
    return abs(join - point) <= share * (path.corner + _FARTHEST_CORNER)


@inline
def sharpness(turn: float) -> float:
    """Return how many times as far as a right angle's a corner's rounding reaches."""
    return min(max(abs(math.tan(turn / 2)), 1.0), _MOST_SHARPNESS)


@inline
def crossing(before: Run, after: Run, point: complex) -> complex:
    """Return where two runs cross close to a point, or else NaN."""
    for _ in range(_NEWTON_STEPS):
        arriving, leaving = direction_at(before, point), direction_at(after, point)
        sine = (leaving * arriving.conjugate()).imag
        if abs(sine) < _MEETS:
            break
        move = signed_distance(after, point) * arriving - signed_distance(before, point) * leaving
        point += move * (1 / sine)
    gap = abs(signed_distance(before, point)) + abs(signed_distance(after, point))
    return point if gap <= _MEETS else complex(math.nan, math.nan)


@inline
def _touch(before: Run, after: Run, point: complex) -> complex:
    """Return the middle of the gap between two runs where they are parallel, or else NaN."""
    closing = before["curvature"] - after["curvature"]
    if closing == 0:
        return complex(math.nan, math.nan)
    for _ in range(_NEWTON_STEPS):
        point += direction_at(before, point) * (turn_between(before, after, point) / closing)
        point = (nearest_on(before, point) + nearest_on(after, point)) * 0.5
    return point


@inline
def _shift_towards(path: Path, before: Run, after: Run, point: complex) -> int:
    """Return how many points on from the join the nearest lies. Each run keeps some."""
    back = min(max(before["last"] - before["first"] - 2, 0), _MOST_SHIFT)
    ahead = min(max(after["last"] - after["first"] - 2, 0), _MOST_SHIFT)
    best, least = 0, math.inf
    for shift in range(-back, ahead + 1):
        gap = point_at(path, after["first"] + shift) - point
        if gap.real**2 + gap.imag**2 < least:
            best, least = shift, gap.real**2 + gap.imag**2
    return best


@inline
def _count_near(path: Path, run: Run, index: int, step: int, join: complex, reach: float) -> int:
    """Count the points from one end of a run that lie near its join: under a third of them."""
    count, most = 0, (run["last"] - run["first"] - _FEWEST_FITTED) // 3
    while count < most and abs(point_at(path, index + step * count) - join) < reach:
        count += 1
    return count

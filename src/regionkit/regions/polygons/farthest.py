"""The point of a polyline that lies farthest from a chord, found without visiting every point.

Distance to a segment is convex, so a block of points is no farther away than the corners of a
rectangle around it. Skipping nested blocks keeps spirals and zigzags from taking quadratic time.
"""

from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Points, frozen
from regionkit._core.jit import inline, kernel

# A scan packs each point's position into the low bits of its distance, so that one integer maximum,
# which vectorises, finds both. Distances that agree to twelve digits tie, and the first wins.
_POSITIONS = (1 << 12) - 1
# The next three were chosen by trial.
_LONGEST_SCAN = 1024
_LEAF_BITS = 6  # a block of level 0 holds 2**6 points
_FAN_BITS = 3  # any other holds 2**3 blocks of the level below
# In steps of a distance's last bit: a bound within ten digits of the best distance is a tie.
_ROUNDING_MARGIN = 1 << 20


class Polyline(NamedTuple):
    """Points, with a rectangle around each block of consecutive ones."""

    xy: Array
    """x and y in turn."""
    boxes: Array
    """(levels, blocks, 8): x and y of the corners of each whole block's rectangle."""


class Chord(NamedTuple):
    """A segment. Products with its direction are left unnormalised, so whole numbers stay exact."""

    x: float
    y: float
    dx: float
    dy: float
    end: float
    """The far end's product with the direction."""
    scale: float
    """The direction's squared length."""


def index_polyline(points: Points, longest: int) -> Polyline:
    """Prepare (N, 2) points for chords that span up to ``longest`` of them."""
    levels = (longest.bit_length() - _LEAF_BITS) // _FAN_BITS + 1 if longest > _LONGEST_SCAN else 0
    boxes = np.empty((levels, len(points) >> _LEAF_BITS, 8))
    line = Polyline(frozen(points, np.float64).reshape(-1), boxes)
    _fit_boxes(line)
    return line


@inline
def chord_between(x: float, y: float, far_x: float, far_y: float) -> Chord:
    dx, dy = far_x - x, far_y - y
    squared_length = dx * dx + dy * dy
    if squared_length == 0:
        return Chord(x, y, 1.0, 0.0, 0.0, 1.0)
    return Chord(x, y, dx, dy, squared_length, squared_length)


@inline
def scaled_distance(chord: Chord, x: float, y: float) -> float:
    """Return a point's squared distance to the chord, times ``chord.scale``."""
    x, y = x - chord.x, y - chord.y
    along = x * chord.dx + y * chord.dy
    across = x * chord.dy - y * chord.dx
    beyond = along - min(max(along, 0.0), chord.end)
    return across * across + beyond * beyond


@inline
def farthest(line: Polyline, first: int, last: int) -> tuple[int, float]:
    """Return the point between two others that is farthest from their chord, and the distance².

    There must be a point between them.
    """
    xy = line.xy
    chord = chord_between(xy[2 * first], xy[2 * first + 1], xy[2 * last], xy[2 * last + 1])
    if last - first <= _LONGEST_SCAN:
        point, _ = _scan(xy, chord, first + 1, last)
    else:
        point = _search_blocks(line, chord, first + 1, last)
    return point, scaled_distance(chord, xy[2 * point], xy[2 * point + 1]) / chord.scale


@inline
def _scan(xy: Array, chord: Chord, start: int, stop: int) -> tuple[int, int]:
    """Return the farthest of a few points, and an integer that orders as its distance does."""
    window = xy[2 * start : 2 * stop]
    best = 0
    for i in range(stop - start):
        distance = scaled_distance(chord, window[np.uintp(2 * i)], window[np.uintp(2 * i + 1)])
        best = max(best, (_bits(distance) | _POSITIONS) - i)
    return start + _POSITIONS - (best & _POSITIONS), best | _POSITIONS


@inline
def _search_blocks(line: Polyline, chord: Chord, start: int, stop: int) -> int:
    """Return the farthest point by branch and bound: scan only blocks that could hold it."""
    guess = _likeliest_leaf(line, chord, start, stop)
    point, best = _scan(line.xy, chord, guess, guess + _size(0))
    while start < stop:
        level = _widest_level(start, stop, len(line.boxes) - 1)
        to_beat = best - _ROUNDING_MARGIN if start < point else best + _ROUNDING_MARGIN
        while level >= 0 and _bound(line, chord, level, start) > to_beat:
            level -= 1
        end = start + _size(level) if level >= 0 else min((start | (_size(0) - 1)) + 1, stop)
        if level < 0 and start != guess:
            candidate, distance = _scan(line.xy, chord, start, end)
            if distance > best or (distance == best and candidate < point):
                point, best = candidate, distance
        start = end
    return point


@inline
def _likeliest_leaf(line: Polyline, chord: Chord, start: int, stop: int) -> int:
    """Keep entering the block with the greatest bound, and return where the last one starts."""
    start, top = (start + _size(0) - 1) & -_size(0), len(line.boxes) - 1
    while top >= 0:
        at, greatest, chosen = start, -1, 0
        while at + _size(0) <= stop:
            level = _widest_level(at, stop, top)
            bound = _bound(line, chord, level, at)
            if bound > greatest:
                greatest, start, chosen = bound, at, level
            at += _size(level)
        stop, top = start + _size(chosen), chosen - 1
    return start


@inline
def _widest_level(start: int, stop: int, top: int) -> int:
    """Return the highest level with a block that begins at ``start`` and fits, or else -1."""
    level = -1
    while level < top and start & (_size(level + 1) - 1) == 0 and start + _size(level + 1) <= stop:
        level += 1
    return level


@inline
def _size(level: int) -> int:
    return 1 << (_LEAF_BITS + _FAN_BITS * level)


@inline
def _bound(line: Polyline, chord: Chord, level: int, start: int) -> int:
    """Return the greatest distance of a block's rectangle from the chord, as its bits."""
    box = line.boxes[np.uintp(level), np.uintp(start >> (_LEAF_BITS + _FAN_BITS * level))]
    bound = 0
    for corner in range(4):
        distance = scaled_distance(chord, box[2 * corner], box[2 * corner + 1])
        bound = max(bound, _bits(distance))
    return bound


@inline
def _bits(distance: float) -> int:
    return np.float64(distance).view(np.int64)  # type: ignore[return-value]


@kernel
def _fit_boxes(line: Polyline) -> None:
    """Fill in ``line.boxes``: leaves from their points, and larger blocks from their leaves."""
    for level in range(len(line.boxes)):
        size = _size(level)
        for block in range(len(line.xy) // (2 * size)):
            xy, box = line.xy[2 * size * block : 2 * size * (block + 1)], line.boxes[level, block]
            # An even number of steps, so that the axis runs along a zigzag or a staircase.
            axis = chord_between(xy[0], xy[1], xy[-4], xy[-3])
            if level == 0:
                _enclose(xy, axis, box)
            else:
                leaves = size >> _LEAF_BITS
                _enclose(line.boxes[0, block * leaves : (block + 1) * leaves].flat, axis, box)


@inline
def _enclose(xy: Any, axis: Chord, box: Array) -> None:
    """Write the corners of the least rectangle along an axis that holds its start and ``xy``."""
    back = front = left = right = 0.0
    for i in range(len(xy) // 2):
        x, y = xy[2 * i] - axis.x, xy[2 * i + 1] - axis.y
        along, across = x * axis.dx + y * axis.dy, x * axis.dy - y * axis.dx
        back, front = min(back, along), max(front, along)
        left, right = min(left, across), max(right, across)
    for corner in range(4):
        along, across = (front if corner & 1 else back), (right if corner & 2 else left)
        box[2 * corner] = axis.x + (along * axis.dx + across * axis.dy) / axis.scale
        box[2 * corner + 1] = axis.y + (along * axis.dy - across * axis.dx) / axis.scale

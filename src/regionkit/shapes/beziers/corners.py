"""A corner is a turn that is as sudden as the picture's blur allows."""

import math

from regionkit._core.arrays import Array, Mask
from regionkit._core.jit import inline, kernel, subroutine
from regionkit.shapes.beziers.plane import (
    StraightLine,
    Track,
    at,
    cross,
    distance,
    dot,
    fit_line,
    length,
    squared,
    unit,
)
from regionkit.shapes.beziers.samples import Samples, track_of

# All chosen by trial, on drawn shapes and letters.
_LEAST_TURN = 0.3  # radians,
_TURN_PER_TOLERANCE = 2.6  # or as much as so many tolerances make over one arm
_SHARP_TURN = 1.0  # radians; from here a corner may have another close beside it
_SHARP_CONTRAST = 2.8  # times the turn on its quieter side
_BLUNT_CONTRAST = 2.0  # times the turns on both sides
_CUT = 0.34  # of the blur, besides half the tolerance: how far samples lie inside a sharp corner
_GAP = 0.7  # of the blur, besides the tolerance: how far they may all be from a blunt one
_MOST_GAP = 1.6  # and from an acute one
_MARGIN = 2  # samples beside a junction
_LEAST_SAMPLES = 8  # of a loop that has corners
_CAP_SAMPLES = 5  # across the end of a stroke
_THIN_STROKE = 1.7  # pixels
_PARALLEL = -0.975  # a cosine
CAP_ALIGNMENT = -0.9
"""The greatest cosine between the two sides of a stroke."""
MOST_TURN = 2.85  # radians; beyond it lies the end of a thin stroke


@inline
def arm_length(track: Track) -> int:
    """Return over how many samples a direction is measured."""
    wanted = max(2 * track.blur, 4.5 * track.tolerance)
    return max(2, min(int(wanted + 0.5), len(track.points) // 4))


@kernel
def mark_corners(samples: Samples, arcs: Array, all_turns: Array, corners: Mask) -> None:
    """Fill in the turn at each sample of some arcs, and mark the sample nearest to each corner."""
    for arc in arcs:
        track, start = track_of(samples, arc), samples.offsets[arc]
        count, arm, turns = len(track.points), arm_length(track), all_turns[start:]
        for index in range(count):
            here = at(track, index)
            before, after = here - at(track, index - arm), at(track, index + arm) - here
            turns[index] = math.atan2(cross(before, after), dot(before, after))
        least = max(_LEAST_TURN, _TURN_PER_TOLERANCE * track.tolerance / arm)
        margin = 0 if track.is_loop else _MARGIN
        for index in range(count):
            corners[start + index] = (
                abs(turns[index]) > least
                and margin <= index < count - margin
                and count + margin >= _LEAST_SAMPLES
                and _stands_out(track, turns, index, arm)
                and _is_pointed(track, index, arm)
            )


@kernel
def mark_caps(samples: Samples, arcs: Array, turns: Array, corners: Mask) -> None:
    """Mark both corners of each stroke's square end, which are too close to be found singly."""
    for arc in arcs:
        track, start = track_of(samples, arc), samples.offsets[arc]
        count, margin = len(track.points), 0 if track.is_loop else _MARGIN
        limit = 2 * count if track.is_loop else count - margin
        for first in range(margin, count - margin if count > _LEAST_SAMPLES + 1 else 0):
            if abs(turns[start + first]) < _SHARP_TURN / 2:
                continue
            out = at(track, first - 1) - at(track, first - 3)
            for last in range(first + 1, min(first + _CAP_SAMPLES + 1, limit)):
                back = at(track, last + 3) - at(track, last + 1)
                turns_back = dot(out, back) < -abs(cross(out, back))  # a quick first test
                if turns_back and _is_cap(track, first, last):
                    for index in range(first - 1, last + 2):
                        corners[start + index % count] = (index == first) | (index == last)
                    break


@subroutine
def is_sharp(
    track: Track, before: StraightLine, after: StraightLine, first: int, last: int
) -> bool:
    """Tell whether some samples go round the meeting of two lines as closely as blur allows."""
    sine, cosine = cross(before[1], after[1]), dot(before[1], after[1])
    if not math.cos(MOST_TURN) < cosine < math.cos(_LEAST_TURN):
        return False
    meeting, gap = _meeting(before, after), math.inf
    for index in range(first, last + 1):
        point = at(track, index)
        inside = min(distance(before, point) * sine, distance(after, point) * sine) / abs(sine)
        if not -1.3 * track.tolerance < inside < _CUT * track.blur + track.tolerance / 2:
            return False
        gap = min(gap, length(point - meeting))
    reach = min(_GAP / math.sqrt((1 + cosine) / 2), _MOST_GAP) * track.blur
    return gap < reach + track.tolerance


@inline
def cap_line(track: Track, axis: complex, first: int, last: int) -> StraightLine:
    """Return the square end of a stroke, through the sample that lies farthest along its axis."""
    tip = at(track, first)
    for index in range(first + 1, last + 1):
        if dot(at(track, index) - tip, axis) > 0:
            tip = at(track, index)
    return tip, 1j * axis if cross(axis, at(track, last) - at(track, first)) > 0 else -1j * axis


@inline
def _meeting(before: StraightLine, after: StraightLine) -> complex:
    return before[0] + before[1] * (
        cross(after[0] - before[0], after[1]) / cross(before[1], after[1])
    )


@inline
def _is_cap(track: Track, first: int, last: int) -> bool:
    before, after = fit_line(track, first - 3, first - 1), fit_line(track, last + 1, last + 3)
    if dot(before[1], after[1]) > CAP_ALIGNMENT:
        return False
    if dot(before[1], after[1]) > _PARALLEL:  # a tight bend or an acute tip, unless it is noise
        before, after = fit_line(track, first - 6, first - 1), fit_line(track, last + 1, last + 6)
        if dot(before[1], after[1]) > _PARALLEL:
            return False
    is_thin = abs(distance(before, after[0])) < _THIN_STROKE
    cap = cap_line(track, unit(before[1] - after[1]), first, last)
    if is_thin and last == first + 2 and cap[0] == at(track, first + 1):
        return True  # one sample is all that there is of the end
    return (
        _is_nearest(track, first, _meeting(before, cap))
        and _is_nearest(track, last, _meeting(cap, after))
        and is_sharp(track, before, cap, first - 1, max((first + last) // 2, first + 1))
        and is_sharp(track, cap, after, min((first + last + 1) // 2, last - 1), last + 1)
    )


@inline
def _is_nearest(track: Track, index: int, point: complex) -> bool:
    beside = min(squared(at(track, index - 1) - point), squared(at(track, index + 1) - point))
    return squared(at(track, index) - point) <= beside + 1e-9


@inline
def _stands_out(track: Track, turns: Array, index: int, arm: int) -> bool:
    """Tell whether a turn is the greatest nearby, and no part of a steady bend."""
    turn = abs(turns[index])
    sign = turns[index] / turn
    for step in range(1, arm):
        if sign * _turn_at(track, turns, index - step) >= turn + 1e-9:
            return False
        if sign * _turn_at(track, turns, index + step) > turn - 1e-9:
            return False
    before = sign * _turn_at(track, turns, index - arm)
    after = sign * _turn_at(track, turns, index + arm)
    if turn > _SHARP_TURN:
        return bool(turn > _SHARP_CONTRAST * min(before, after))
    return bool(turn > _BLUNT_CONTRAST * (max(before, 0) + max(after, 0)))


@inline
def _turn_at(track: Track, turns: Array, index: int) -> float:
    count = len(track.points)
    turn: float = turns[index % count] if track.is_loop or 0 <= index < count else 0.0
    return turn


@inline
def _is_pointed(track: Track, index: int, arm: int) -> bool:
    """Tell whether the two arms meet as near to the samples as a sharp corner's would."""
    gap = int(track.blur + 0.5)
    before = fit_line(track, index - gap - arm + 1, index - gap)
    after = fit_line(track, index + gap, index + gap + arm - 1)
    return is_sharp(track, before, after, index - gap, index + gap)

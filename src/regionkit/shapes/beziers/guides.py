"""The lines on which spans start and end, and what those tell about the corners between them."""

import math

from regionkit._core.arrays import Array, Mask
from regionkit._core.jit import inline, kernel
from regionkit.shapes.beziers.corners import (
    CAP_ALIGNMENT,
    MOST_TURN,
    arm_length,
    cap_line,
    is_sharp,
)
from regionkit.shapes.beziers.plane import StraightLine, at, distance, dot, fit_line, unit
from regionkit.shapes.beziers.samples import Samples, track_of

_SAMPLES_A_WEIGHT = 3
_MOST_WEIGHT = 30.0
_WIDEST_ARM = 8  # samples to each side of the start of a smooth loop
_CAP_SPAN = 4  # samples, at most
_KINK = 0.7  # tolerances between a sample and the nearer of two lines


@kernel
def set_guides(samples: Samples, spans: Array) -> None:
    """Fill in anchors and guides. Where a curve runs into a line, only the line has weight."""
    for span in spans:
        track, first, last = track_of(samples, span["arc"]), span["first"], span["last"]
        span["anchor"] = (at(track, first - 1) + at(track, first)) * 0.5
        if span["is_sharp"][0]:
            span["anchor"] = at(track, span["corners"][0])
        for end in range(2):
            low, high, corner, arm = first, last, span["corners"][end], arm_length(track)
            is_loose = False
            if span["is_straight"]:
                pass
            elif not span["is_sharp"][end]:
                is_loose = end == 0 and not spans[span["neighbours"][0]]["is_straight"]
                arm = min(max(len(track.points) // 16, 1), _WIDEST_ARM) * is_loose
                low, high = first - arm, first + arm
            elif end == 0:
                low = max(first - 1, corner + 1)
                high = min(low + arm, last + 1)
            else:
                high = min(last + 1, corner - 1)
                low = max(high - arm, first - 1)
            point, span["directions"][end] = fit_line(track, low, max(low, high))
            span["points"][end] = at(track, first) if is_loose else point
            weight = min((high + 1 - low) / _SAMPLES_A_WEIGHT, _MOST_WEIGHT)
            span["weights"][end] = weight * (high > low)


@kernel
def find_kinks(samples: Samples, spans: Array, is_dropped: Mask) -> None:
    """Drop each curved span that the lines on its two sides can do without."""
    for index in range(len(spans)):
        bend = spans[index]
        if bend["is_straight"] or bend["is_sharp"][0] or bend["is_sharp"][1]:
            continue
        before, after = spans[bend["neighbours"][0]], spans[bend["neighbours"][1]]
        track, arriving, leaving = (
            track_of(samples, bend["arc"]),
            _guide(before, 1),
            _guide(after, 0),
        )
        # The two sides of a stroke do not meet, however close they are.
        is_kink = before["is_straight"] and after["is_straight"]
        is_kink &= dot(arriving[1], leaving[1]) > math.cos(MOST_TURN)
        first, last, fits = bend["first"], bend["last"], True
        for sample in range(first, last + 1):
            point = at(track, sample)
            away = min(abs(distance(arriving, point)), abs(distance(leaving, point)))
            fits &= away <= _KINK * track.tolerance
        is_kink &= fits or (
            last - first < _CAP_SPAN * track.blur
            and is_sharp(track, arriving, leaving, first, last)
        )
        if is_kink and bend["neighbours"][0] != bend["neighbours"][1]:
            is_dropped[index] = True
            after["anchor"] = at(track, (first + last) // 2)


@kernel
def square_caps(samples: Samples, spans: Array) -> None:
    """Set the end of each stroke square to its sides, as its own few samples give no direction."""
    for span in spans:
        before, after = span["neighbours"][0], span["neighbours"][1]
        is_short = min(before, after) >= 0 and span["last"] - span["first"] < _CAP_SPAN
        if not (is_short and span["is_sharp"][0] and span["is_sharp"][1]):
            continue
        out, back = spans[before]["directions"][1], spans[after]["directions"][0]
        if dot(out, back) < CAP_ALIGNMENT:
            track = track_of(samples, span["arc"])
            cap = cap_line(track, unit(out - back), span["corners"][0], span["corners"][1])
            span["is_straight"], span["last"] = True, span["first"] - 1
            for end in range(2):
                span["points"][end], span["directions"][end] = cap
                span["weights"][end] = 1


@kernel
def confirm_corners(samples: Samples, spans: Array, is_corner: Mask, has_failed: Mask) -> None:
    """Unmark each corner whose guides do not meet at its samples, and mark the span after it."""
    for index in range(len(spans)):
        span = spans[index]
        if span["is_sharp"][0] and span["neighbours"][0] >= 0:
            track, corner = track_of(samples, span["arc"]), span["corners"][0]
            before = _guide(spans[span["neighbours"][0]], 1)
            if not is_sharp(track, before, _guide(span, 0), corner - 1, corner + 1):
                is_corner[samples.offsets[span["arc"]] + corner % len(track.points)] = False
                has_failed[index] = True


@inline
def _guide(span: Array, end: int) -> StraightLine:
    return span["points"][end], span["directions"][end]

"""Cut each arc into spans, straight or curved, at its corners and at the ends of straight runs."""

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.jit import inline, kernel
from regionkit.shapes.beziers.corners import mark_caps, mark_corners
from regionkit.shapes.beziers.guides import confirm_corners, find_kinks, set_guides, square_caps
from regionkit.shapes.beziers.samples import Samples, track_of
from regionkit.shapes.beziers.straight import next_run

SPAN = np.dtype(
    [
        ("arc", np.int64),
        # The samples to fit, counted within the arc. There may be none.
        ("first", np.int64),
        ("last", np.int64),
        ("is_straight", np.bool_),
        # For each end: whether it is a corner or a junction, and then the sample nearest to that.
        ("is_sharp", np.uint8, 2),
        ("corners", np.int64, 2),
        # The spans before and after it, or -1 at a junction.
        ("neighbours", np.int64, 2),
        # Roughly where it starts.
        ("anchor", np.complex128),
        # Its guides: the lines on which it starts and ends, and how far each is to be believed.
        ("points", np.complex128, 2),
        ("directions", np.complex128, 2),
        ("weights", np.float64, 2),
    ],
    align=True,
)
_MOST_ROUNDS = 4  # dropping a corner changes the spans beside it, and may undo another


def find_spans(samples: Samples, arcs: Array, turns: Array, is_corner: Mask) -> Array:
    """Return the spans of some arcs, in order. The other arrays are scratch, one item a sample."""
    sizes = samples.offsets[arcs + 1] - samples.offsets[arcs]
    room = np.empty(sizes.sum() + 2 * len(sizes), SPAN)
    mark_corners(samples, arcs, turns, is_corner)
    mark_caps(samples, arcs, turns, is_corner)
    settled = []
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        spans = _linked(room[: _cut_arcs(samples, arcs, is_corner, room)], samples)
        set_guides(samples, spans)
        is_dropped = np.zeros(len(spans), np.bool_)
        find_kinks(samples, spans, is_dropped)
        spans = _linked(spans[~is_dropped], samples)
        square_caps(samples, spans)
        has_failed = np.zeros(len(spans), np.bool_)
        if rounds_left:
            confirm_corners(samples, spans, is_corner, has_failed)
        is_unsettled = np.zeros(len(samples.is_loop), np.bool_)
        is_unsettled[spans["arc"][has_failed]] = True
        arcs = arcs[is_unsettled[arcs]]
        settled.append(spans[~is_unsettled[spans["arc"]]])
        if not len(arcs):
            break
    spans = np.concatenate(settled, dtype=SPAN)
    return spans[np.argsort(spans["arc"], kind="stable")]


def _linked(spans: Array, samples: Samples) -> Array:
    _link(spans, samples.is_loop)
    return spans


@kernel
def _link(spans: Array, is_loop: Mask) -> None:
    """Fill in each span's neighbours."""
    first = 0
    for index in range(len(spans)):
        span = spans[index]
        span["neighbours"][0], span["neighbours"][1] = index - 1, index + 1
        if index + 1 == len(spans) or spans[index + 1]["arc"] != span["arc"]:
            spans[first]["neighbours"][0] = index if is_loop[span["arc"]] else -1
            span["neighbours"][1] = first if is_loop[span["arc"]] else -1
            first = index + 1


@kernel
def _cut_arcs(samples: Samples, arcs: Array, corners: Mask, spans: Array) -> int:
    """Fill in the spans' samples and corners, and return the number of spans.

    A curved span, even if empty, lies between any two straight ones that meet at no corner.
    """
    count = 0
    for arc in arcs:
        track, is_corner = track_of(samples, arc), corners[samples.offsets[arc] :]
        size = len(track.points)
        corner = _next_corner(is_corner, -1, size, size) if track.is_loop else -1
        has_corners = corner < size
        if not has_corners:  # begin after a straight run, to cut neither that nor a bend in two
            corner = next_run(track, 0, size - 1, False)[1] % size
        end = corner + size + int(not has_corners) if track.is_loop else size
        while corner < end:
            following = _next_corner(is_corner, corner, end, size)
            # Blur pulls the samples next to a corner inwards.
            skip = min(int(track.blur + 0.5), max(following - corner - 3, 0) // 3) * has_corners
            start, last, begun = corner + 1 + skip, following - 1 - skip, count
            while start <= last or count == begun:
                is_first = has_corners and count == begun
                low, high = next_run(track, start, last, is_first)
                if low > start or low > last or not is_first:
                    count = _add_span(spans, count, arc, start, low - 1, False)
                if low <= last:
                    count = _add_span(spans, count, arc, low, high, True)
                start = high + 1
            spans[begun]["is_sharp"][0] = spans[count - 1]["is_sharp"][1] = has_corners
            spans[begun]["corners"][0], spans[count - 1]["corners"][1] = corner, following
            corner = following
    return count


@inline
def _next_corner(is_corner: Mask, index: int, end: int, size: int) -> int:
    index += 1
    while index < end and not is_corner[index % size]:
        index += 1
    return index


@inline
def _add_span(spans: Array, count: int, arc: int, first: int, last: int, is_straight: bool) -> int:
    span = spans[count]
    span["arc"], span["first"], span["last"], span["is_straight"] = arc, first, last, is_straight
    span["is_sharp"][0] = span["is_sharp"][1] = False
    return count + 1

"""COCO's two encodings of a mask: run lengths, and rings without holes."""

import itertools
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Points
from regionkit._core.ids import run_starts
from regionkit.io.coco_counts import spell
from regionkit.regions.polygons.result import Polygons


def compressed_counts(labels: Labels) -> list[str]:
    """Return each region's compressed counts, in order of id."""
    flat = labels.ravel(order="F")
    starts = run_starts(flat)
    ends = np.r_[starts[1:], flat.size]
    order = np.argsort(flat[starts], kind="stable")[np.count_nonzero(flat[starts] == 0) :]
    if not order.size:
        return []
    starts, ends = starts[order], ends[order]
    # A region's counts are the steps from 0 through its runs' starts and ends to the image's end.
    run_offsets = np.r_[0, np.flatnonzero(np.diff(flat[starts])) + 1, len(starts)]
    marks = np.insert(np.column_stack([starts, ends]).ravel(), 2 * run_offsets[1:], flat.size)
    offsets = 2 * run_offsets + np.arange(len(run_offsets))
    counts = np.diff(marks, prepend=0)
    counts[offsets[:-1]] = marks[offsets[:-1]]
    position = np.arange(len(counts)) - np.repeat(offsets[:-1], np.diff(offsets))
    # From the fourth on, a count is stored less the one two before it.
    text, sizes = spell(
        counts - np.roll(counts, 2) * (position > 2), (counts > 0) | (position == 0)
    )
    return [text[a:b] for a, b in itertools.pairwise(np.r_[0, np.cumsum(sizes)][offsets].tolist())]


def bridged_rings(polygons: Polygons) -> list[list[Array]]:
    """Return each region's pieces as flat ``x, y`` lists, with their holes joined in.

    COCO would fill a hole given as its own ring. So each hangs from the boundary straight above
    it by a bridge, which is walked there and back and so covers nothing.
    """
    bounds = polygons.ring_offsets.tolist()
    points, bridges = polygons.points, _bridges(polygons)
    pieces = []
    for first, end in itertools.pairwise(polygons.polygon_offsets.tolist()):
        if end - first == 1:
            pieces.append(points[bounds[first] : bounds[first + 1] - 1].ravel())
        else:
            pieces.append(_walk(points, bounds, first, bridges).ravel())
    return [pieces[a:b] for a, b in itertools.pairwise(polygons.region_offsets.tolist())]


class _Bridge(NamedTuple):
    edge: int
    """The point after which the bridge leaves its ring."""
    along: float
    """How far along that edge it leaves."""
    foot: Points
    hole: int
    top: int
    """The point at which it meets the hole's ring."""


def _bridges(polygons: Polygons) -> dict[int, list[_Bridge]]:
    """Return, for each ring, the bridges that leave it."""
    points, rings_each = polygons.points, np.diff(polygons.polygon_offsets)
    ring_of = np.repeat(np.arange(len(polygons.ring_offsets) - 1), np.diff(polygons.ring_offsets))
    polygon_of = np.repeat(np.arange(len(rings_each)), rings_each)[ring_of]
    edges = np.flatnonzero((rings_each[polygon_of] > 1) & (ring_of == np.r_[ring_of[1:], -1]))
    in_holes = edges[ring_of[edges] != polygons.polygon_offsets[polygon_of[edges]]]
    in_holes = in_holes[np.lexsort((*points[in_holes].T, ring_of[in_holes]))]
    tops = in_holes[np.unique(ring_of[in_holes], return_index=True)[1]]

    # List where each edge crosses each pixel column, and sort the holes' tops in among those.
    (x0, y0), (x1, y1) = points[edges].T, points[edges + 1].T
    widths = np.abs(x1 - x0).astype(np.int64)
    of = np.repeat(np.arange(len(edges)), widths)
    x = np.minimum(x0, x1)[of] + np.arange(len(of)) - (np.cumsum(widths) - widths)[of]
    y = y0[of] + (y1 - y0)[of] * (x - x0[of]) / (x1 - x0)[of]
    owners, places = np.r_[tops, edges[of]], np.r_[points[tops], np.column_stack([x, y])]
    order = np.lexsort((places[:, 1], places[:, 0], polygon_of[owners]))
    is_top = order < len(tops)
    above = order[np.maximum.accumulate(np.arange(len(order)) * ~is_top)]

    bridges: dict[int, list[_Bridge]] = defaultdict(list)
    for top, crossing in zip(owners[order[is_top]].tolist(), above[is_top].tolist(), strict=True):
        edge, foot = int(owners[crossing]), places[crossing]
        same_column = polygon_of[edge] == polygon_of[top] and foot[0] == points[top, 0]
        if crossing < len(tops) or not same_column:  # a simplified hole that touches the exterior
            edge = int(polygons.ring_offsets[polygons.polygon_offsets[polygon_of[top]]])
            foot = points[edge]
        along = abs(foot[0] - points[edge, 0])
        bridges[int(ring_of[edge])].append(_Bridge(edge, along, foot[None], int(ring_of[top]), top))
    return bridges


def _walk(
    points: Points, bounds: list[int], exterior: int, bridges: dict[int, list[_Bridge]]
) -> Points:
    """Go round a polygon's exterior, and round each hole on the way past its bridge."""
    path: list[Points] = []
    pending: list[Points | tuple[int, int]] = [(exterior, bounds[exterior])]
    while pending:
        step = pending.pop()
        if not isinstance(step, tuple):
            path.append(step)
            continue
        ring, start = step
        first, last = bounds[ring], bounds[ring + 1] - 1
        closed = np.concatenate([points[start:last], points[first : start + 1]])
        stops = [b._replace(edge=(b.edge - start) % (last - first)) for b in bridges.get(ring, ())]
        steps: list[Points | tuple[int, int]] = []
        done = 0
        for edge, _, foot, hole, top in sorted(stops, key=lambda stop: stop[:2]):
            steps += [closed[done : edge + 1], foot, (hole, top), foot]
            done = edge + 1
        pending += reversed([*steps, closed[done:]])
    return np.concatenate(path)[:-1]

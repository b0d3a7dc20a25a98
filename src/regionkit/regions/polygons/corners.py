"""The boundaries of a label image as a plane graph, with each shared side in it once.

Its vertices are the pixel corners at which a boundary turns or boundaries meet. They are found from
2×2 pixels alone, so tiles find them independently, and raster order is enough to link them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.bits import ALL_BITS, ONE, WORD, count_bits, equal_bits, up_to_lowest_bit
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans

# Each heading is a right turn from the one before, on screen. Bit h of a code is its edge.
EAST, SOUTH, WEST, NORTH = range(4)
EDGES = 0b1111
JUNCTION = 0b10000
OUTSIDE = -1
"""The label of pixels beyond the image."""

_TO_SOUTH, _TO_NORTH = SOUTH >> 1, NORTH >> 1  # the columns of the links
_MOST_CORNERS = np.iinfo(np.int32).max


class Corners(NamedTuple):
    """Vertices in raster order."""

    points: Array
    """(N, 2) int32: x and y."""
    codes: Array
    """(N,) uint8: the edges that leave each, and whether it is a junction."""
    below: Labels
    """(N, 2): the labels of the pixels to the south-west and the south-east."""

    def take(self, rows: Array) -> "Corners":
        return Corners(*(field.take(rows, axis=0) for field in self))


class BoundaryGraph(NamedTuple):
    """Corners with their links. Those along a row need none, as they follow each other."""

    points: Array
    codes: Array
    links: Array
    """(N, 2) int32: the next vertex to the south and to the north, or -1."""


def find_corners(labels: Array) -> Corners:
    """Find the corners of a whole 2-D label image or mask."""
    (height, width), dtype = labels.shape, np.promote_types(labels.dtype, np.int32)

    def in_rows(rows: slice) -> Corners:
        framed = np.empty((rows.stop - rows.start + 1, width + 2), dtype)
        framed[[0, -1]] = framed[:, 0] = framed[:, -1] = OUTSIDE
        top = int(rows.start == 0)
        inside = labels[rows.start + top - 1 : rows.stop]
        framed[top : top + len(inside), 1:-1] = inside
        return corners_between(framed, 0, rows.start)

    return join_corners(parallel_map(in_rows, spans(height + 1, width, span_size=1 << 18)))


def corners_between(pixels: Labels, x: int, y: int) -> Corners:
    """Find the corners inside a block of labels. The first place for one is at (x, y)."""
    words = np.empty((pixels.shape[0] - 1, -(-(pixels.shape[1] - 1) // WORD)), np.uint64)
    count = _mark_corners(pixels.reshape(-1), pixels.shape[1], words)
    corners = Corners(
        np.empty((count, 2), np.int32),
        np.empty(count, np.uint8),
        np.empty((count, 2), pixels.dtype),
    )
    _list_corners(pixels, words, x, y, corners)
    return corners


def join_corners(parts: Sequence[Corners]) -> Corners:
    """Put lists of corners one after the other."""
    if len(parts) == 1:
        return parts[0]
    return Corners(*parallel_map(np.concatenate, zip(*parts, strict=True)))


def link_corners(corners: Corners) -> BoundaryGraph:
    """Link each corner to the next ones in its column."""
    if len(corners.codes) > _MOST_CORNERS:
        raise ValueError(
            f"labels have {len(corners.codes):,} boundary corners, more than the "
            f"{_MOST_CORNERS:,} that one call can trace in memory; pass a Dask array"
        )
    links = np.empty((len(corners.codes), 2), np.int32)
    _link_columns(corners.points, column_table(corners.points), links)
    return BoundaryGraph(corners.points, corners.codes, links)


def column_table(points: Array) -> Array:
    """Return -1 for each column up to the points' last."""
    return np.full(int(points[:, 0].max(initial=0)) + 1, -1, np.int32)


@inline
def neighbour(graph: BoundaryGraph, vertex: int, heading: int) -> int:
    """Return the vertex at the other end of an edge."""
    in_column: int = graph.links[np.uintp(vertex), np.uintp(heading >> 1)]
    return in_column if heading & 1 else vertex + 1 - heading


def _turn_table(at_crossings: int) -> Array:
    """Tabulate the next heading by code and heading, for a walk with a region on its right hand."""
    table = np.zeros((2 * JUNCTION, 4), np.uint8)
    for code, heading in np.ndindex(table.shape):
        right_turns = [at_crossings] if code & EDGES == EDGES else [1, 0, -1]
        ways = ((heading + turn) % 4 for turn in right_turns)
        table[code, heading] = next((way for way in ways if code >> way & 1), heading)
    return table


PARTING_TURNS = _turn_table(at_crossings=1)
"""These part pixels that touch only at a corner."""
JOINING_TURNS = _turn_table(at_crossings=-1)
"""These join them, in a mask."""


@kernel
def _mark_corners(flat: Labels, width: int, words: Array) -> int:
    """Set a bit where both a level and an upright edge meet, and count those places."""
    count = 0
    for y in range(words.shape[0]):
        for word in range(words.shape[1]):
            above = y * width + word * WORD
            below = above + width
            no_west = equal_bits(flat, above, flat, below)
            no_east = equal_bits(flat, above + 1, flat, below + 1)
            no_north = equal_bits(flat, above, flat, above + 1)
            no_south = equal_bits(flat, below, flat, below + 1)
            in_row = ALL_BITS >> np.uint64(max(0, (word + 1) * WORD - (width - 1)))
            words[y, word] = in_row & ~(no_west & no_east) & ~(no_north & no_south)
            count += count_bits(words[y, word])
    return count


@kernel
def _list_corners(pixels: Labels, words: Array, left: int, top: int, corners: Corners) -> None:
    """Fill ``corners`` from the bits that ``_mark_corners`` set."""
    count, one = np.uintp(0), np.uintp(1)
    for y in range(words.shape[0]):
        above, below = pixels[y], pixels[y + 1]
        for word in range(words.shape[1]):
            marks = words[y, word]
            while marks:
                column = word * WORD + count_bits(up_to_lowest_bit(marks)) - 1
                x = np.uintp(column)
                corners.points[count, 0], corners.points[count, 1] = left + column, top + y
                corners.codes[count] = _code(above[x], above[x + one], below[x], below[x + one])
                corners.below[count, 0], corners.below[count, 1] = below[x], below[x + one]
                marks &= marks - ONE
                count += one


@inline
def _code(north_west: int, north_east: int, south_west: int, south_east: int) -> int:
    east, south = north_east != south_east, south_west != south_east
    west, north = north_west != south_west, north_west != north_east
    # A turn beside the outside is a corner of the image, which must stay as junctions do.
    is_junction = (east & west) | (south & north) | (min(north_west, south_east) == OUTSIDE)
    return east << EAST | south << SOUTH | west << WEST | north << NORTH | is_junction * JUNCTION


@kernel
def _link_columns(points: Array, latest: Array, links: Array) -> None:
    """Fill in ``links``. ``latest`` holds the last vertex met in each column."""
    for vertex in range(len(points)):
        x = np.uintp(points[vertex, 0])
        above = latest[x]
        links[vertex, _TO_SOUTH], links[vertex, _TO_NORTH] = -1, above
        if above >= 0:
            links[np.uintp(above), _TO_SOUTH] = vertex
        latest[x] = vertex

"""The boundaries between regions: which pairs touch, along how many faces, and sums along them."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, frozen
from regionkit._core.bits import GOLDEN_RATIO
from regionkit._core.jit import inline, kernel
from regionkit._core.sort import weight_order
from regionkit._core.threads import parallel_map, spans

_AXES = 3
_SLOTS_A_SPAN = 1 << 12  # chosen by trial, like the next: a span's table should fit the cache
_LONGEST_SPAN = 1 << 18
_EDGES_A_SLOT = 4  # a first guess; a planar graph has under 3 (Euler's formula)
_HALF = np.uint64(32)
_NO_PLANES = frozen(np.empty((0, 0), np.float32))


class Boundaries(NamedTuple):
    """One row for each pair of slots that share a pixel face, in ascending order."""

    edges: Labels
    """(E, 2), smaller slot first."""
    totals: Array
    """(E, 3 + P) float64: the faces across z, y and x, then the sum of each plane."""

    @property
    def faces(self) -> Array:
        """(E, 3): how many faces lie across z, y and x."""
        return self.totals[:, :_AXES]

    @property
    def sums(self) -> Array:
        """(E, P): over the faces, the mean of the two pixels times the size of the face."""
        return self.totals[:, _AXES:]

    def lengths(self, spacing: tuple[float, float, float] = (1.0, 1.0, 1.0)) -> Array:
        """Return each boundary's length, or in a volume its area."""
        across_z, across_y, across_x = _face_sizes(spacing)
        faces = self.faces
        lengths: Array = faces[:, 0] * across_z + faces[:, 1] * across_y + faces[:, 2] * across_x
        return lengths


class _FaceScan(NamedTuple):
    """The checked arguments of `find_boundaries`."""

    slots: Labels
    planes: Array
    face_sizes: tuple[float, float, float]
    start: tuple[int, int, int]
    least_slot: int


class _EdgeTable(NamedTuple):
    """A hash table from pairs of slots to rows of totals."""

    buckets: Array
    """Each holds one more than a row, or 0."""
    shift: np.uint64
    keys: Array
    totals: Array


def find_boundaries(
    slots: Labels,
    n_slots: int,
    planes: Array | None = None,
    *,
    spacing: tuple[float, float, float] = (1.0, 1.0, 1.0),
    background: bool = False,
    start: tuple[int, int, int] = (0, 0, 0),
) -> Boundaries:
    """List the pairs of slots that share a face.

    Parameters
    ----------
    slots : (H, W) or (Z, H, W) ndarray
        Values below ``n_slots``.
    planes : (P, ...) ndarray, optional
        Values to sum along each boundary. A channels-last image serves through ``np.moveaxis``.
    spacing : (z, y, x)
        Weights the sums.
    background : bool
        Whether slot 0 counts as a region.
    start : (z, y, x)
        Pixels before it are a halo: only their faces with later pixels count.
    """
    volume = frozen(slots).reshape(-1, *slots.shape[-2:])
    values = _NO_PLANES if planes is None else planes.reshape(len(planes), -1)
    values = frozen(values) if values.flags.c_contiguous else frozen(values.T).T
    scan = _FaceScan(volume, values, _face_sizes(spacing), start, int(not background))
    depth, height, width = volume.shape
    # Where regions are small, spans are short, so that their tables stay in the cache.
    span_size = min(max(_SLOTS_A_SPAN * volume.size // n_slots, 4 * width), _LONGEST_SPAN)
    rows = spans(depth * height, width, span_size=span_size)
    likely_edges = min(_EDGES_A_SLOT * n_slots // len(rows), 1 << 16)
    keys, totals = zip(
        *parallel_map(lambda span: _scan(scan, span, likely_edges), rows), strict=True
    )
    return _sum_by_key(np.concatenate(keys), np.concatenate(totals), slots.dtype)


def sum_repeated(edges: Labels, totals: Array) -> Boundaries:
    """Add up, in float64, the rows of equal pairs of slots, which must have the smaller first."""
    pairs = edges.astype(np.uint64)
    edges, summed = _sum_by_key(pairs[:, 0] << _HALF | pairs[:, 1], totals, edges.dtype)
    return Boundaries(edges, summed.astype(totals.dtype, copy=False))


def _face_sizes(spacing: tuple[float, float, float]) -> tuple[float, float, float]:
    z, y, x = spacing
    return float(y * x), float(z * x), float(z * y)


def _scan(scan: _FaceScan, rows: slice, likely_edges: int) -> tuple[Array, Array]:
    """Return the keys and totals of some rows, in a larger table whenever one fills up."""
    columns = np.empty(scan.slots.shape[2] + 1, np.uint32)
    bits = math.ceil(math.log2(likely_edges + 1024))
    while True:
        table = _EdgeTable(
            np.zeros(4 << bits, np.uint32),
            np.uint64(62 - bits),
            np.empty(1 << bits, np.uint64),
            np.empty((1 << bits, _AXES + len(scan.planes))),
        )
        count = _scan_rows(scan, rows.start, rows.stop, table, columns)
        if count >= 0:
            return table.keys[:count], table.totals[:count]
        bits += 2


def _sum_by_key(keys: Array, totals: Array, dtype: np.dtype[np.signedinteger]) -> Boundaries:
    edges, summed = np.empty((len(keys), 2), dtype), np.zeros(totals.shape)
    count = _add_in_order(keys, frozen(totals, np.float64), weight_order(keys), edges, summed)
    return Boundaries(edges[:count], summed[:count])


@kernel
def _scan_rows(
    scan: _FaceScan, first_row: int, end_row: int, table: _EdgeTable, columns: Array
) -> int:
    """Add each face between a pixel and an earlier one. Return the rows used, or -1 if full."""
    _, height, width = scan.slots.shape
    count = 0
    for row in range(first_row, end_row):
        z, y = row // height, row % height
        if z < scan.start[0] or y < scan.start[1]:
            continue
        for axis in range(int(z == 0), _AXES):
            dz, dy, dx = int(axis == 0), int(axis == 1), int(axis == 2)
            if y < dy:
                continue
            x = max(scan.start[2], dx)
            here, before = scan.slots[z, y, x:], scan.slots[z - dz, y - dy, x - dx :]
            step = np.uintp((dz * height + dy) * width + dx)
            weight = 0.5 * scan.face_sizes[axis]
            for column in columns[: _list_differences(here, before, columns)]:
                low, high = min(here[column], before[column]), max(here[column], before[column])
                if low < scan.least_slot:
                    continue
                if count == table.keys.size:
                    return -1
                edge, count = _row_of(table, np.uint64(low) << _HALF | np.uint64(high), count)
                totals, pixel = table.totals[edge], np.uintp(row * width + x + column)
                totals[np.uintp(axis)] += 1
                for plane in range(len(scan.planes)):
                    pair = np.float64(scan.planes[plane, pixel]) + scan.planes[plane, pixel - step]
                    totals[np.uintp(_AXES + plane)] += weight * pair
    return count


@inline
def _list_differences(here: Labels, before: Labels, columns: Array) -> np.uintp:
    """List in ``columns`` where two rows differ, and return how many places those are."""
    count = np.uintp(0)
    for x in range(here.size):  # no branch to mispredict
        columns[count] = x
        count += np.uintp(here[x] != before[x])
    return count


@inline
def _row_of(table: _EdgeTable, key: np.uint64, count: int) -> tuple[np.uintp, int]:
    """Return a key's row, adding one if the key is new, and the rows now in use."""
    bucket = np.multiply(key, GOLDEN_RATIO) >> table.shift  # unlike `*`, wraps silently in Python
    while table.buckets[bucket] != 0:
        row = np.uintp(table.buckets[bucket]) - np.uintp(1)
        if table.keys[row] == key:
            return row, count
        bucket = (bucket + np.uint64(1)) & np.uint64(table.buckets.size - 1)
    table.buckets[bucket] = count + 1
    table.keys[count] = key
    for column in range(table.totals.shape[1]):
        table.totals[count, column] = 0
    return np.uintp(count), count + 1


@kernel
def _add_in_order(keys: Array, totals: Array, order: Array, edges: Labels, summed: Array) -> int:
    """Fill in a pair and its summed totals for each distinct key. Return how many there are."""
    count = 0
    for i in range(order.size):
        key = keys[order[i]]
        count += i == 0 or key != keys[order[i - 1]]
        edges[count - 1, 0] = key >> _HALF
        edges[count - 1, 1] = np.uint32(key)
        for column in range(totals.shape[1]):
            summed[count - 1, column] += totals[order[i], column]
    return count

"""Combine the values that chunks hold for the same region, and tell each chunk the result."""

import functools
import operator
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import PerChunk, map_chunks
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.tree import sweep_tree

ANYWHERE = 1 << 6
"""In place of seam bits: the region need not be connected, so any chunk may hold more of it."""


class Tally(NamedTuple):
    """A value for each of the regions in one box."""

    box: Box
    ids: Array
    """Distinct, and the same for one region in every chunk."""
    values: Array
    """One row an id."""
    seams: Array
    """uint8: the ``seam_bit`` of each of the box's seams that a region touches, or ``ANYWHERE``."""


class _JoinRecord(NamedTuple):
    rows: list[Array]
    """For each part, the row of ``values`` of each of its ids."""
    values: Array
    is_open: Array


def combine_by_id(tallies: PerChunk[Tally], ufunc: np.ufunc) -> PerChunk[Array]:
    """Return each tally's values, combined with those of the same id in all other chunks.

    A connected region rises in the tree only until a node holds all of it.
    """
    leaves, join = map_chunks(_open_part, tallies), functools.partial(_join, ufunc)
    answers = sweep_tree(leaves, join, _split, at_root=operator.attrgetter("values"))
    return map_chunks(_with_answer, map_chunks(_closed_part, tallies), answers)


def seam_bit(axis: int, end: int) -> int:
    """Return the bit for one of the faces that ``Box.seams`` yields."""
    return 1 << (2 * axis - end)


def touched_seams(labels: Array, n_slots: int, box: Box) -> Array:
    """Return the seam bits of each slot in a chunk's (Z, H, W) labels."""
    seams = np.zeros(n_slots, np.uint8)
    for axis, end in box.seams():
        seams[np.moveaxis(labels, axis, 0)[end]] |= seam_bit(axis, end)
    return seams


def still_touched(seams: Array, part: Box, whole: Box) -> Array:
    """Turn seam bits of a box into those of a larger box that it is part of."""
    kept = ANYWHERE
    for axis, end in whole.seams():
        if part.stop[axis] == whole.stop[axis] if end else part.start[axis] == whole.start[axis]:
            kept |= seam_bit(axis, end)
    return seams & np.uint8(kept)


def group(ids: Array) -> tuple[Array, Array, Array]:
    """Return the order that sorts ids, where each id starts in it, and each item's group."""
    order = np.argsort(ids, kind="stable")  # which merges runs that are sorted already
    ordered = ids[order]
    is_first = np.ones(len(ids), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    rows = np.empty(len(ids), np.min_scalar_type(-len(ids) - 1))
    rows[order] = np.cumsum(is_first) - 1
    return order, np.flatnonzero(is_first), rows


def parted(rows: Array, lengths: list[int]) -> list[Array]:
    """Undo the concatenation of arrays of these lengths."""
    return np.split(rows, np.cumsum(lengths[:-1], dtype=np.int64))


def _open_part(tally: Tally) -> Tally:
    is_open = tally.seams != 0
    return Tally(tally.box, tally.ids[is_open], tally.values[is_open], tally.seams[is_open])


def _closed_part(tally: Tally) -> Stored[tuple[Array, Array]]:
    return Stored((tally.values, tally.seams != 0))


def _with_answer(waiting: Stored[tuple[Array, Array]], answer: Array) -> Array:
    values, is_open = waiting.load()
    values = values.copy()
    values[is_open] = answer
    return values


def _join(ufunc: np.ufunc, box: Box, parts: list[Tally]) -> tuple[Tally, _JoinRecord]:
    ids = np.concatenate([part.ids for part in parts])
    order, starts, rows = group(ids)
    values = np.concatenate([part.values for part in parts])
    values = ufunc.reduceat(values[order], starts, dtype=values.dtype)
    seams = np.concatenate([still_touched(part.seams, part.box, box) for part in parts])
    seams = np.bitwise_or.reduceat(seams[order], starts) * (not box.is_whole)
    memo = _JoinRecord(parted(rows, [len(part.ids) for part in parts]), values, seams != 0)
    return _open_part(Tally(box, ids[order[starts]], values, seams)), memo


def _split(memo: _JoinRecord, answer: Array) -> list[Array]:
    values = memo.values.copy()
    values[memo.is_open] = answer
    return [values[rows] for rows in memo.rows]

"""A chunk's own labels, kept small while the seams are resolved, and painted anew after that."""

from typing import NamedTuple

import dask.array as da
import numpy as np
from numpy.typing import DTypeLike

from regionkit._core.arrays import Array
from regionkit._core.box import Box
from regionkit._core.ids import to_slots
from regionkit.distributed.engine.chunks import PerChunk, map_chunks, to_array
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.tally import touched_seams

NOWHERE = np.iinfo(np.int64).max


class RunLengths(NamedTuple):
    """Non-negative integers as runs of equal value, in the narrowest dtypes that hold them."""

    values: Array
    lengths: Array

    @classmethod
    def of(cls, labels: Array) -> "RunLengths":
        flat = labels.reshape(-1)
        is_start = np.ones(flat.size, np.bool_)
        np.not_equal(flat[1:], flat[:-1], out=is_start[1:])
        starts = np.flatnonzero(is_start)
        return cls(_narrowed(flat[starts]), _narrowed(np.diff(starts, append=flat.size)))


class Pieces(NamedTuple):
    """The parts of regions that lie in one chunk, numbered in any way. Piece 0 is no region."""

    box: Box
    runs: Stored[RunLengths]
    outline: Stored[tuple[Array, Array]]
    """Each piece's first pixel in the image, or ``NOWHERE``, and its seam bits."""


def pack_labels(labels: Array, count: int, box: Box) -> Pieces:
    """Pack a chunk's labels, which lie in 0..count. Not every one has to occur."""
    block = labels.reshape(box.shape)
    runs = RunLengths.of(block)
    first = np.full(count + 1, NOWHERE)
    np.minimum.at(first, runs.values, np.cumsum(runs.lengths, dtype=np.int64) - runs.lengths)
    occurs = first != NOWHERE
    first[occurs] = box.to_image(first[occurs])
    return Pieces(box, Stored(runs), Stored((first, touched_seams(block, count + 1, box))))


def pack_ids(labels: Array, box: Box) -> tuple[Pieces, Array]:
    """Pack a chunk's labels, whatever their ids, and return each piece's id."""
    slots, ids = to_slots(labels)
    return pack_labels(slots, len(ids) - 1, box), ids


def unpack(pieces: Pieces, table: Array) -> Array:
    """Return the chunk's (Z, H, W) pixels, each with its piece's entry in a table."""
    owners, lengths = pieces.runs.load()
    return np.repeat(table[owners], lengths).reshape(pieces.box.shape)


def paint(pieces: PerChunk[Pieces], tables: PerChunk[Array], dtype: DTypeLike) -> da.Array:
    """Return the Dask array in which each piece has the label that its chunk's table gives it."""
    return to_array(map_chunks(_paint, pieces, tables, dtype), dtype)


def _paint(pieces: Pieces, table: Array, dtype: DTypeLike) -> Array:
    return unpack(pieces, table.astype(dtype, copy=False))


def _narrowed(values: Array) -> Array:
    return values.astype(np.min_scalar_type(values.max()))

"""Join the pieces of regions across seams, where neighbouring windows share a layer of pixels.

Each window is its chunk and one more pixel before it on every axis, so any two neighbouring pixels
lie together in some window. Pieces that share a pixel are one region.
"""

import operator
from typing import NamedTuple

import dask.array as da
import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.box import Box
from regionkit._core.jit import kernel
from regionkit._core.union_find import Parents, find, singletons, unite
from regionkit.distributed.engine.chunks import PerChunk, map_chunks
from regionkit.distributed.engine.numbering import number_regions
from regionkit.distributed.engine.pieces import Pieces, pack_labels
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.tally import group, parted
from regionkit.distributed.engine.tree import sweep_tree
from regionkit.distributed.engine.windows import Tile, tiles


class _Rim(NamedTuple):
    """The pixels that a box's window shares with other windows, and the regions on them."""

    pixels: Array
    """Raster indices in the image."""
    regions: Array
    """For each pixel, its row of ``names``."""
    names: Array
    """For each region, a number that no other has."""


class _JoinRecord(NamedTuple):
    roots: list[Array]
    """For each part, the row of ``names`` into which each of its regions has gone."""
    names: Array
    open_roots: Array


def overlapping(blocks: PerChunk[Array]) -> PerChunk[Tile[Array]]:
    """Return the windows that ``stitch`` expects labels of."""
    return tiles(blocks, 1, 0)


def stitch(windows: PerChunk[Tile[Array]], *, agree: bool = True) -> da.Array:
    """Return labels in raster order, given the connected components of each overlapping window.

    Where windows ``agree`` on which of their shared pixels are connected, few need comparing.
    """
    pieces, rims, waiting = map_chunks(_take_apart, windows, agree).split(3)
    names = sweep_tree(rims, _join, _split, at_root=operator.attrgetter("names"))
    return number_regions(pieces, map_chunks(_rename, waiting, names))


def _take_apart(
    tile: Tile[Array], agree: bool
) -> tuple[Pieces, _Rim, Stored[tuple[int, int, Array]]]:
    labels, window = tile.data, tile.window
    count = int(labels.max())
    local = _rim_pixels(labels, tile.box, window, agree)
    on_rim, regions = np.unique(labels.reshape(-1)[local], return_inverse=True)
    offset = _first_name(tile.box)
    rim = _Rim(window.to_image(local), regions, offset + on_rim.astype(np.int64))
    return pack_labels(labels[tile.core], count, tile.box), rim, Stored((offset, count, on_rim))


def _first_name(box: Box) -> int:
    """Return the start of a range of names that is the chunk's own, and enough for its window."""
    z, y, x = box.start
    depth, height, _ = box.shape
    _, image_height, image_width = box.image_shape
    pixels_of_earlier_chunks = (z * image_height + depth * y) * image_width + depth * height * x
    return 8 * pixels_of_earlier_chunks  # a window has at most 8 times the pixels of its chunk


def _rim_pixels(labels: Array, box: Box, window: Box, agree: bool) -> Array:
    """Return the labelled pixels of a window's shared faces, or only one of each run."""
    found = [np.empty(0, np.int64)]
    for axis, end in box.seams():
        at = window.shape[axis] - 1 if end else 0
        face = labels.take([at], axis)
        needed = face != 0
        if agree:
            needed[..., 1:-1] &= face[..., 1:-1] != face[..., :-2]
        places = np.nonzero(needed)
        places[axis][:] = at
        found.append(np.ravel_multi_index(places, window.shape))
    return np.concatenate(found)


def _join(box: Box, parts: list[_Rim]) -> tuple[_Rim, _JoinRecord]:
    lengths = [len(part.names) for part in parts]
    offsets = np.cumsum([0, *lengths[:-1]])
    regions = np.concatenate([part.regions + at for part, at in zip(parts, offsets, strict=True)])
    pixels = np.concatenate([part.pixels for part in parts])
    names = np.concatenate([part.names for part in parts])
    order, starts, rows = group(pixels)
    distinct = order[starts]
    roots = singletons(len(names))
    _unite_pairs(roots, regions, regions[distinct][rows])
    kept = distinct[box.is_shared(pixels[distinct])]
    open_roots, open_regions = np.unique(roots[regions[kept]], return_inverse=True)
    rim = _Rim(pixels[kept], open_regions, names[open_roots])
    return rim, _JoinRecord(parted(roots, lengths), names, open_roots)


def _split(memo: _JoinRecord, open_names: Array) -> list[Array]:
    names = memo.names.copy()
    names[memo.open_roots] = open_names
    return [names[roots] for roots in memo.roots]


def _rename(waiting: Stored[tuple[int, int, Array]], rim_names: Array) -> Array:
    offset, count, on_rim = waiting.load()
    names = np.arange(offset, offset + count + 1)
    names[on_rim] = rim_names
    return names


@kernel
def _unite_pairs(parent: Parents, first: Array, second: Array) -> None:
    """Unite each pair, and leave every node with its root for a parent."""
    for pair in range(first.size):
        unite(parent, first[pair], second[pair])
    for node in range(parent.size):
        parent[node] = find(parent, node)

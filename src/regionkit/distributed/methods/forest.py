"""What ``minstpixel`` and ``watershed`` share on Dask: the links between chunks, up a tree."""

import operator
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.box import Box, Halo
from regionkit.distributed.engine.chunks import PerChunk, from_array, map_chunks
from regionkit.distributed.engine.grid import ChunkGrid
from regionkit.distributed.engine.pieces import Pieces, pack_labels
from regionkit.distributed.engine.stored import Stored
from regionkit.distributed.engine.tree import sweep_tree
from regionkit.distributed.engine.windows import Tile, tiles
from regionkit.image.raster import Raster, RasterInfo
from regionkit.image.smoothing import axis_sigmas, halo
from regionkit.segmentation.watershed.growth import SpanningForest
from regionkit.segmentation.watershed.links import Links, Renaming, join_tiles
from regionkit.segmentation.watershed.weights import SmoothedImage


class OpenTrees(NamedTuple):
    """What a box leaves undecided."""

    links: Links
    open_names: Array
    """Ascending: the trees that may yet join another."""


class _JoinedNames(NamedTuple):
    renamed: list[Array]
    """For each part, what its open names have become."""
    open_names: Array


class PackedForest(NamedTuple):
    """A chunk's forest, packed to wait for the other chunks."""

    pieces: Pieces
    seams: OpenTrees
    names: Stored[tuple[Array, Array]]
    """The name of each piece, and the open names."""


def smoothed_tile(tile: Tile[Raster], sigma: float) -> SmoothedImage:
    """Prepare the blur of a tile that has the whole image's range."""
    return SmoothedImage(tile.data, tile.window, sigma)


def weight_tiles(weights: Array, grid: ChunkGrid, margins: Halo) -> PerChunk[Tile[Array]]:
    """Cut stacked weights into tiles."""
    by_pixel = np.moveaxis(weights, 0, -1)
    blocks = from_array(by_pixel if grid.ndim == 3 else by_pixel[0], grid)
    return map_chunks(_stacked, tiles(blocks, margins))


def margins_for(raster: RasterInfo, sigma: float, margin: int) -> list[int]:
    """Return the halo that makes the blur exact up to a margin around a chunk."""
    return [reach + margin for reach in halo(axis_sigmas(sigma, raster.spacing, raster.ndim))]


def pack_forest(forest: SpanningForest) -> PackedForest:
    """Pack a chunk's forest."""
    labels, names = forest.numbered()
    seams = OpenTrees(forest.links, _open_among(names, forest.box))
    return PackedForest(
        pack_labels(labels, len(names) - 1, forest.box), seams, Stored((names, seams.open_names))
    )


def name_trees(grown: PerChunk[PackedForest]) -> tuple[PerChunk[Pieces], PerChunk[Array]]:
    """Return each chunk's pieces, and the name that each has in the forest of the whole image."""
    pieces, seams, names = grown.split(3)
    answers = sweep_tree(seams, _join, _split, at_root=operator.attrgetter("open_names"))
    return pieces, map_chunks(_rename, names, answers)


def _stacked(tile: Tile[Array]) -> Tile[Array]:
    return tile._replace(data=np.moveaxis(tile.data, -1, 0))


def _open_among(names: Array, box: Box) -> Array:
    unseeded = names[names < 0]
    return np.unique(unseeded[box.is_shared(~unseeded)])


def _join(box: Box, parts: list[OpenTrees]) -> tuple[OpenTrees, _JoinedNames]:
    renaming, links = join_tiles(box, [part.links for part in parts])
    renamed = [renaming.apply(part.open_names) for part in parts]
    open_names = _open_among(np.concatenate(renamed), box)
    return OpenTrees(links, open_names), _JoinedNames(renamed, open_names)


def _split(memo: _JoinedNames, answer: Array) -> list[Array]:
    return list(map(Renaming(memo.open_names, answer).apply, memo.renamed))


def _rename(waiting: Stored[tuple[Array, Array]], answer: Array) -> Array:
    names, open_names = waiting.load()
    return Renaming(open_names, answer).apply(names)

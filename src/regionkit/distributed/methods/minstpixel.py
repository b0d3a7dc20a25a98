"""``minstpixel`` of a Dask array."""

import functools
from collections.abc import Sequence

import dask.array as da
import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.box import Box
from regionkit._core.checks import check_number
from regionkit.distributed.engine.chunks import from_array, from_values, map_chunks, to_array
from regionkit.distributed.engine.numbering import number_regions
from regionkit.distributed.engine.raster import LazyRaster, raster_of
from regionkit.distributed.engine.tree import gather
from regionkit.distributed.engine.windows import Tile
from regionkit.distributed.methods.components import components
from regionkit.distributed.methods.forest import (
    Grown,
    name_trees,
    pack_forest,
    scene_of,
    weight_tiles,
)
from regionkit.image.foreign import ChannelAxis
from regionkit.image.image import ImageLike
from regionkit.image.raster import Raster
from regionkit.image.smoothing import axis_sigmas, check_sigma, halo
from regionkit.segmentation.watershed.lattice import Lattice, fit_lattice
from regionkit.segmentation.watershed.minstpixel import (
    MOST_COMPACTNESS,
    cells_in_use,
    check_region_count,
    search_tiles,
    sow,
    weigh_tile,
)
from regionkit.segmentation.watershed.seeds import Candidates, Sowing, best_candidates, choose_seeds
from regionkit.segmentation.watershed.weights import as_weights


def minstpixel(
    image: ImageLike,
    n: int,
    *,
    compactness: float = 5.0,
    sigma: float = 0.5,
    weights: Sequence[ArrayLike] | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> da.Array:
    """The twin of :func:`regionkit.minstpixel`. It reads the image at once to place the seeds."""
    raster = raster_of(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    grid, sigma = raster.grid, check_sigma(sigma)
    compactness = check_number("compactness", compactness, least=0, most=MOST_COMPACTNESS)
    margins = np.add(halo(axis_sigmas(sigma, raster.spacing, raster.ndim)), 1).tolist()
    given = (
        None if weights is None else weight_tiles(as_weights(weights, raster.shape), grid, margins)
    )
    n = check_region_count(n, raster.n_valid)
    if raster.n_valid == 0:
        return to_array(map_chunks(_valid, raster.tiles(filled=False)), np.int32)
    tiles = raster.tiles(margins, ranged=True)

    def count_occupied(lattice: Lattice) -> int:
        parts = gather(map_chunks(_cells_in_use, raster.tiles(filled=False, ranged=True), lattice))
        return len(np.unique(np.concatenate(parts)))

    lattice = fit_lattice(Box.of(grid.shape), raster.spacing, n, raster.n_valid, count_occupied)
    candidates = best_candidates(gather(map_chunks(_search, tiles, given, sigma, lattice)))
    is_seed = choose_seeds(candidates, n, *_pieces_at(raster, candidates.pixels))
    sowing = Sowing(lattice, candidates, is_seed, compactness)
    sowings = from_values(grid, {at: _part_for(box, sowing) for at, box in grid.boxes.items()})
    pieces, names = name_trees(map_chunks(_sow, tiles, given, sigma, sowings))
    return number_regions(pieces, map_chunks(_as_ids, names))


def _cells_in_use(tile: Tile[Raster], lattice: Lattice) -> Array:
    return cells_in_use(scene_of(tile, 0), tile.box, lattice)


def _search(
    tile: Tile[Raster], given: Tile[Array] | None, sigma: float, lattice: Lattice
) -> Candidates:
    return search_tiles(scene_of(tile, sigma), tile.box, given.data if given else None, lattice)[1]


def _sow(tile: Tile[Raster], given: Tile[Array] | None, sigma: float, sowing: Sowing) -> Grown:
    scene = scene_of(tile, sigma)
    weigh = functools.partial(weigh_tile, scene, given.data if given else None)
    return pack_forest(sow(scene, tile.box, weigh, sowing))


def _part_for(box: Box, sowing: Sowing) -> Sowing:
    """Keep only the candidates that a chunk can need."""
    rows = np.unique(sowing.candidates.rows_of(sowing.lattice.cells(box.overlapping).ids))
    candidates = Candidates(*(column[rows] for column in sowing.candidates))
    return sowing._replace(candidates=candidates, is_seed=sowing.is_seed[rows])


def _pieces_at(raster: LazyRaster, pixels: Array) -> tuple[Labels, int]:
    """Return the piece of the valid pixels in which each of some lies, and the count of pieces."""
    grid, pieces = raster.grid, np.ones(len(pixels), np.int64)
    if raster.n_valid == grid.size:
        return pieces, 1
    valid = to_array(map_chunks(_valid, raster.tiles(filled=False)), np.bool_)
    blocks = from_array(components(valid, connectivity=2 * raster.ndim), grid)
    places = np.array(np.unravel_index(pixels, grid.shape))
    chunk_ends = map(np.cumsum, grid.chunks)
    indices = [
        np.searchsorted(ends, at, "right") for ends, at in zip(chunk_ends, places, strict=True)
    ]
    chunks = np.ravel_multi_index(indices, list(map(len, grid.chunks)))
    order = np.argsort(chunks)
    parts = np.split(places[:, order], np.searchsorted(chunks[order], range(1, len(grid.boxes))), 1)
    wanted = from_values(grid, dict(zip(grid.boxes, parts, strict=True)))
    found, largest = zip(*gather(map_chunks(_pick, blocks, grid, wanted)), strict=True)
    pieces[order] = np.concatenate(found)
    return pieces, max(largest)


def _valid(tile: Tile[Raster]) -> Mask:
    return np.ones(tile.box.shape, np.bool_) if tile.data.valid is None else tile.data.valid


def _pick(labels: Labels, box: Box, places: Array) -> tuple[Labels, int]:
    return labels[tuple((places.T - box.start).T)], int(labels.max())


def _as_ids(names: Array) -> Array:
    """Fold names of both signs into the non-negative numbers."""
    return np.where(names < 0, 2 * ~names + 1, 2 * names)

"""``minstpixel`` of a Dask array."""

import functools

import dask.array as da
import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import from_values, map_chunks, to_array
from regionkit.distributed.engine.numbering import number_regions
from regionkit.distributed.engine.raster import LazyRaster
from regionkit.distributed.engine.tree import gather
from regionkit.distributed.engine.windows import Tile
from regionkit.distributed.methods.forest import (
    PackedForest,
    margins_for,
    name_trees,
    pack_forest,
    smoothed_tile,
    weight_tiles,
)
from regionkit.image.raster import Raster
from regionkit.regions.components.method import components
from regionkit.segmentation.watershed.minstpixel import (
    MinstpixelPlan,
    cells_in_use,
    grow_from_seeds,
    search_tiles,
    weigh_tile,
)
from regionkit.segmentation.watershed.seed_grid import SeedGrid
from regionkit.segmentation.watershed.seeds import (
    SeedCandidates,
    SeedPlan,
    best_candidates,
    choose_seeds,
)


def count_occupied(raster: LazyRaster, seed_grid: SeedGrid) -> int:
    """Count the cells that hold valid pixels."""
    parts = gather(map_chunks(_cells_in_use, raster.tiles(filled=False), seed_grid))
    return len(np.unique(np.concatenate(parts)))


def run(raster: LazyRaster, plan: MinstpixelPlan) -> da.Array:
    """Read the image at once to place the seeds, and grow the forest lazily."""
    if raster.n_valid == 0:
        return to_array(map_chunks(_valid, raster.tiles(filled=False)), np.int32)
    n, seed_grid, compactness, sigma, weights = plan
    grid, margins = raster.grid, margins_for(raster, sigma, 1)
    given = None if weights is None else weight_tiles(weights, grid, margins)
    tiles = raster.tiles(margins, ranged=True)
    candidates = best_candidates(gather(map_chunks(_search_cells, tiles, given, sigma, seed_grid)))
    is_seed = choose_seeds(candidates, n, *_pieces_at(raster, candidates.pixels))
    seed_plan = SeedPlan(seed_grid, candidates, is_seed, compactness)
    seed_plans = from_values(
        grid, {at: _part_for(box, seed_plan) for at, box in grid.boxes.items()}
    )
    pieces, names = name_trees(map_chunks(_grow, tiles, given, sigma, seed_plans))
    return number_regions(pieces, map_chunks(_as_ids, names))


def _cells_in_use(tile: Tile[Raster], seed_grid: SeedGrid) -> Array:
    return cells_in_use(tile.data, tile.box, seed_grid)


def _search_cells(
    tile: Tile[Raster], given: Tile[Array] | None, sigma: float, seed_grid: SeedGrid
) -> SeedCandidates:
    return search_tiles(
        smoothed_tile(tile, sigma), tile.box, given.data if given else None, seed_grid
    )[1]


def _grow(
    tile: Tile[Raster], given: Tile[Array] | None, sigma: float, seed_plan: SeedPlan
) -> PackedForest:
    smoothed = smoothed_tile(tile, sigma)
    weigh = functools.partial(weigh_tile, smoothed, given.data if given else None)
    return pack_forest(grow_from_seeds(smoothed, tile.box, weigh, seed_plan))


def _part_for(box: Box, seed_plan: SeedPlan) -> SeedPlan:
    """Keep only the candidates that a chunk can need."""
    rows = np.unique(seed_plan.candidates.rows_of(seed_plan.seed_grid.cells(box.overlapping).ids))
    candidates = SeedCandidates(*(column[rows] for column in seed_plan.candidates))
    return seed_plan._replace(candidates=candidates, is_seed=seed_plan.is_seed[rows])


def _pieces_at(raster: LazyRaster, pixels: Array) -> tuple[Labels, int]:
    """Return the piece of the valid pixels in which each of some lies, and the count of pieces."""
    if raster.n_valid == raster.grid.size:
        return np.ones(len(pixels), np.int64), 1
    valid = to_array(map_chunks(_valid, raster.tiles(filled=False)), np.bool_)
    pieces = da.asarray(components(valid, connectivity=2 * raster.ndim))
    found, count = da.compute(pieces.vindex[np.unravel_index(pixels, raster.shape)], pieces.max())
    return found, int(count)


def _valid(tile: Tile[Raster]) -> Mask:
    return np.ones(tile.box.shape, np.bool_) if tile.data.valid is None else tile.data.valid


def _as_ids(names: Array) -> Array:
    """Fold names of both signs into the non-negative numbers."""
    return np.where(names < 0, 2 * ~names + 1, 2 * names)

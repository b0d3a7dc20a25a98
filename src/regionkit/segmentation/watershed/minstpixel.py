"""Superpixels as a minimum spanning forest."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit._core.checks import check_count, check_number
from regionkit._core.ids import renumber
from regionkit._core.routing import on_dask
from regionkit._core.threads import parallel_map
from regionkit.image.arguments import as_any_raster
from regionkit.image.image import ChannelAxis, ImageLike
from regionkit.image.raster import Raster
from regionkit.image.smoothing import check_sigma
from regionkit.regions.components.method import label_classes
from regionkit.segmentation.watershed.growth import SpanningForest, grow_forest, tiles_of
from regionkit.segmentation.watershed.links import Links
from regionkit.segmentation.watershed.seed_grid import SeedGrid, fit_seed_grid
from regionkit.segmentation.watershed.seeds import (
    SeedCandidates,
    SeedPlan,
    best_candidates,
    choose_seeds,
    find_seed_candidates,
    occupied_cells,
    weights_and_seeds,
)
from regionkit.segmentation.watershed.tile import TileTrees, grow_tile
from regionkit.segmentation.watershed.weights import (
    SmoothedImage,
    as_edge_weights,
    contrast_weights,
    given_weights,
)

_MOST_COMPACTNESS = 1e6  # by then float32 weights have lost most of the contrast


class MinstpixelPlan(NamedTuple):
    n: int
    seed_grid: SeedGrid
    compactness: float
    sigma: float
    weights: Array | None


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
) -> Labels:
    """Cut an image into n superpixels: the lightest spanning forest with one seed in each tree.

    Seeds lie on a grid, each moved to the smoothest pixel in the middle of its cell.
    ``watershed`` grows the same forest from seeds of your own.

    Parameters
    ----------
    image : array_like or Image
        Grey, colour or bands, in 2-D or 3-D.
    n : int
        How many regions. There are more only if the valid pixels form more pieces than that.
    compactness : float
        What an edge gains in weight for each cell width that it lies from its cell's seed.
        Contrast counts 100 across the image's range. More gives more regular regions.
    sigma : float
        A blur to apply first, in pixels.
    weights : list of array_like, optional
        Edge weights to use in place of contrast: one array an axis, shaped as ``np.diff`` along it.
    mask : array_like of bool, optional
        True where pixels are valid.
    spacing : sequence of float, optional
        Pixel size along each axis.
    channel_axis : int, None or "auto"
        The axis that holds the bands.

    Returns
    -------
    ndarray of int32
        Face-connected regions 1..n in raster order, and 0 for missing pixels.

    Examples
    --------
    >>> minstpixel([[0, 0, 0, 0, 9, 9]] * 2, 2)
    array([[1, 1, 1, 1, 2, 2],
           [1, 1, 1, 1, 2, 2]], dtype=int32)
    """
    raster = as_any_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    sigma = check_sigma(sigma)
    compactness = check_number("compactness", compactness, least=0, most=_MOST_COMPACTNESS)
    given = None if weights is None else as_edge_weights(weights, raster.shape)
    if (n := check_count("n", n)) > raster.n_valid > 0:
        raise ValueError(
            f"n must be at most the number of valid pixels, {raster.n_valid:,}, not {n}"
        )
    seed_grid = fit_seed_grid(raster, n, count_occupied)
    return run(raster, MinstpixelPlan(n, seed_grid, compactness, sigma, given))


@on_dask("methods.minstpixel")
def count_occupied(raster: Raster, seed_grid: SeedGrid) -> int:
    """Count the cells that hold valid pixels."""
    return len(cells_in_use(raster, Box.of(seed_grid.whole), seed_grid))


@on_dask("methods.minstpixel")
def run(raster: Raster, plan: MinstpixelPlan) -> Labels:
    if raster.n_valid == 0:
        return np.zeros(raster.shape, np.int32)
    n, seed_grid, compactness, sigma, given = plan
    box = Box.of(seed_grid.whole)
    smoothed = SmoothedImage(raster, box, sigma)
    weighed, candidates = search_tiles(smoothed, box, given, seed_grid)
    pieces, n_pieces = np.ones(len(candidates.cells), np.int32), 1
    if raster.valid is not None:
        piece_of_pixel, n_pieces = label_classes(raster.valid, 0, None, 1)
        pieces = piece_of_pixel.reshape(-1)[candidates.pixels]
    is_seed = choose_seeds(candidates, n, pieces, n_pieces)
    seed_plan = SeedPlan(seed_grid, candidates, is_seed, compactness)
    labels, names = grow_from_seeds(smoothed, box, weighed.pop, seed_plan).numbered()
    renumber(labels, len(names))
    return labels.reshape(raster.shape)


def cells_in_use(raster: Raster, box: Box, seed_grid: SeedGrid) -> Array:
    """Return the ids of the cells that have valid pixels in the raster of a box."""
    valid = SmoothedImage(raster, box, 0).valid
    parts = parallel_map(lambda tile: occupied_cells(seed_grid, tile, valid(tile)), tiles_of(box))
    return np.unique(np.concatenate(parts))


def weigh_tile(smoothed: SmoothedImage, given: Array | None, tile: Box) -> Array:
    """Weigh a tile with a margin of one pixel. Given weights cover the smoothed image."""
    around = tile.grown(1)
    if given is None:
        return contrast_weights(smoothed, around)
    return given_weights(given[:, *around.within(smoothed.box)], smoothed.valid(around))


def search_tiles(
    smoothed: SmoothedImage, box: Box, given: Array | None, seed_grid: SeedGrid
) -> tuple[dict[Box, Array], SeedCandidates]:
    """Return the weights of each tile of a box, and the best place for a seed in each cell."""

    def search(tile: Box) -> tuple[Array, SeedCandidates]:
        weights, around = weigh_tile(smoothed, given, tile), tile.grown(1)
        return weights, find_seed_candidates(
            seed_grid, tile, weights, smoothed.valid(around), around
        )

    tiles = tiles_of(box)
    weights, candidates = zip(*parallel_map(search, tiles), strict=True)
    return dict(zip(tiles, weights, strict=True)), best_candidates(candidates)


def grow_from_seeds(
    smoothed: SmoothedImage, box: Box, weigh: Callable[[Box], Array], seed_plan: SeedPlan
) -> SpanningForest:
    """Grow the forest in a box, given what ``weigh_tile`` returns for each of its tiles."""

    def grow(tile: Box) -> tuple[TileTrees, Links]:
        window = tile.overlapping
        weights, seeds = weights_and_seeds(weigh(tile), tile.grown(1), window, seed_plan)
        return grow_tile(tile, weights, seeds, smoothed.valid(window))

    return grow_forest(box, grow)

"""Superpixels as a minimum spanning forest."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit._core.checks import check_count, check_number
from regionkit._core.ids import renumber
from regionkit._core.threads import parallel_map
from regionkit.image.arguments import as_raster
from regionkit.image.foreign import ChannelAxis
from regionkit.image.image import ImageLike
from regionkit.image.smoothing import check_sigma
from regionkit.regions.components.method import label_classes
from regionkit.segmentation.watershed.growth import Forest, grow_forest, tiles_of
from regionkit.segmentation.watershed.lattice import Lattice, fit_lattice
from regionkit.segmentation.watershed.links import Links
from regionkit.segmentation.watershed.seeds import (
    Candidates,
    Sowing,
    best_candidates,
    choose_seeds,
    find_candidates,
    occupied_cells,
    plant,
)
from regionkit.segmentation.watershed.tile import Trees, grow_tile
from regionkit.segmentation.watershed.weights import (
    Scene,
    as_weights,
    contrast_weights,
    given_weights,
)

MOST_COMPACTNESS = 1e6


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

    Seeds lie on a lattice, each moved to the smoothest pixel in the middle of its cell.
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
    raster = as_raster(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    box = Box.of(raster.bands.shape[:3])
    scene = Scene(raster, box, raster.value_range, check_sigma(sigma))
    compactness = check_number("compactness", compactness, least=0, most=MOST_COMPACTNESS)
    given = None if weights is None else as_weights(weights, raster.shape)
    n = check_region_count(n, raster.n_valid)
    if raster.n_valid == 0:
        return np.zeros(raster.shape, np.int32)

    def count_occupied(lattice: Lattice) -> int:
        return len(cells_in_use(scene, box, lattice))

    lattice = fit_lattice(box, raster.spacing, n, raster.n_valid, count_occupied)
    weighed, candidates = search_tiles(scene, box, given, lattice)
    pieces, n_pieces = np.ones(len(candidates.cells), np.int32), 1
    if raster.valid is not None:
        piece_of_pixel, n_pieces = label_classes(raster.valid, 0, None, 1)
        pieces = piece_of_pixel.reshape(-1)[candidates.pixels]
    sowing = Sowing(lattice, candidates, choose_seeds(candidates, n, pieces, n_pieces), compactness)
    labels, names = sow(scene, box, weighed.pop, sowing).numbered()
    renumber(labels, len(names))
    return labels.reshape(raster.shape)


def check_region_count(n: int, n_valid: int) -> int:
    """Refuse more regions than there are valid pixels, unless there are none to label."""
    if check_count("n", n) > n_valid > 0:
        raise ValueError(f"n must be at most the number of valid pixels, {n_valid:,}, not {n}")
    return int(n)


def cells_in_use(scene: Scene, box: Box, lattice: Lattice) -> Array:
    """Return the ids of the cells that have valid pixels in a box."""
    parts = parallel_map(
        lambda tile: occupied_cells(lattice, tile, scene.valid(tile)), tiles_of(box)
    )
    return np.unique(np.concatenate(parts))


def weigh_tile(scene: Scene, given: Array | None, tile: Box) -> Array:
    """Weigh a tile with a margin of one pixel. Given weights cover the scene."""
    around = tile.grown(1)
    if given is None:
        return contrast_weights(scene, around)
    return given_weights(given[:, *around.within(scene.box)], scene.valid(around))


def search_tiles(
    scene: Scene, box: Box, given: Array | None, lattice: Lattice
) -> tuple[dict[Box, Array], Candidates]:
    """Return the weights of each tile of a box, and the best place for a seed in each cell."""

    def search(tile: Box) -> tuple[Array, Candidates]:
        weights, around = weigh_tile(scene, given, tile), tile.grown(1)
        return weights, find_candidates(lattice, tile, weights, scene.valid(around), around)

    tiles = tiles_of(box)
    weights, candidates = zip(*parallel_map(search, tiles), strict=True)
    return dict(zip(tiles, weights, strict=True)), best_candidates(candidates)


def sow(scene: Scene, box: Box, weigh: Callable[[Box], Array], sowing: Sowing) -> Forest:
    """Grow the forest in a box, given what ``weigh_tile`` returns for each of its tiles."""

    def grow(tile: Box) -> tuple[Trees, Links]:
        window = tile.overlapping
        weights, seeds = plant(weigh(tile), tile.grown(1), window, sowing)
        return grow_tile(tile, weights, seeds, scene.valid(window))

    return grow_forest(box, grow)

"""Fit centres to an image's pixels, by the same steps in memory and on Dask.

Pixels of up to 24 bits are clustered as distinct colours with counts. Others are clustered as a
sample, and then in rounds over tiles. The tiles depend on the image's shape alone, which makes
every sum the same on any chunking and any number of threads.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from regionkit._core.threads import parallel_map
from regionkit.cluster.kmeans.lloyd import Solution, assign, mean_shifts, update_gain
from regionkit.cluster.kmeans.method import FromUnitCube
from regionkit.cluster.kmeans.nearest import ERROR, RESIDUAL
from regionkit.cluster.kmeans.starts import distinct_rows
from regionkit.cluster.points import Floats, WeightedCloud, make_cloud
from regionkit.image.raster import RasterInfo, kernel_dtype
from regionkit.segmentation.classes.features import Features, PixelBlock
from regionkit.segmentation.classes.palette import KEY_BYTES, Palette

MOST_SAMPLED_PIXELS = 1 << 20
TILE_PIXELS = 1 << 20
_MOST_VALUES = 1 << 24  # in a sample or a tile: 134 MB of points
# Each round over tiles reads the whole image, so they end once one gains less than this share.
# Chosen by trial.
_LEAST_GAIN = 1e-4

MapTiles: TypeAlias = Callable[[Callable[[PixelBlock], Any]], list[Any]]
"""Applies a function to each tile of ``tile_lengths``, and lists the results in raster order."""


class CentreFinder(NamedTuple):
    """A way to cluster points."""

    fit: Callable[[WeightedCloud, FromUnitCube], Solution]
    most_clusters: int
    max_rounds: int


def tile_lengths(shape: tuple[int, ...], n_channels: int) -> tuple[tuple[int, ...], ...]:
    """Cut each axis of (Z, H, W) by a power of two, which usual chunks divide or are divided by."""
    sides = [1 << (length - 1).bit_length() for length in shape]
    while math.prod(sides) > max(1, min(TILE_PIXELS, _MOST_VALUES // n_channels)):
        sides[sides.index(max(sides))] //= 2
    return tuple(
        tuple(min(side, length - at) for at in range(0, length, side))
        for length, side in zip(shape, sides, strict=True)
    )


def has_palette(raster: RasterInfo, features: Features) -> bool:
    """Tell whether pixels can be clustered as their distinct colours."""
    dtype = kernel_dtype(raster.dtype)
    is_small = dtype.kind == "u" and dtype.itemsize * raster.n_channels <= KEY_BYTES
    return is_small and not features.position_weights


def fit_palette(
    palette: Palette, raster: RasterInfo, features: Features, finder: CentreFinder
) -> Solution:
    """Cluster distinct colours. The solution's labels are theirs."""
    if not len(palette.keys):
        return _no_clusters(features)
    points = features.of_colours(palette.colours(kernel_dtype(raster.dtype), features.n_channels))
    place = functools.partial(features.from_unit_cube, raster)
    return finder.fit(make_cloud(points, palette.counts), place)


def fit_tiles(
    map_tiles: MapTiles, raster: RasterInfo, features: Features, finder: CentreFinder
) -> Solution:
    """Cluster pixels. The solution has labels, tile after tile, only if all were sampled."""
    if not raster.n_valid:
        return _no_clusters(features)
    step = math.ceil(raster.n_valid / min(MOST_SAMPLED_PIXELS, _MOST_VALUES / features.n_axes))
    sample = np.concatenate(map_tiles(functools.partial(_sample, features, step)))
    if step > 1 and len(distinct_rows(sample, finder.most_clusters)) < finder.most_clusters:
        rare = map_tiles(functools.partial(_distinct, features, finder.most_clusters))
        sample = np.concatenate([sample, *rare])
    solution = finder.fit(make_cloud(sample), functools.partial(features.from_unit_cube, raster))
    if step == 1:
        return solution
    centres, rounds = solution.centres, solution.rounds
    while True:
        tallies = np.sum(map_tiles(functools.partial(_tally, features, centres)), axis=0)
        enough = _LEAST_GAIN * tallies[:, ERROR].sum() if rounds > solution.rounds else 0
        is_done = bool(update_gain(tallies) <= enough)
        if is_done or rounds >= finder.max_rounds:
            return Solution(centres, solution.labels[:0], tallies, rounds, is_done)
        centres, rounds = centres + mean_shifts(tallies), rounds + 1


def _no_clusters(features: Features) -> Solution:
    centres, tallies = np.empty((0, features.n_axes)), np.empty((0, RESIDUAL + features.n_axes))
    return Solution(centres, np.empty(0, np.int32), tallies, 0, True)


def _sample(features: Features, step: int, tile: PixelBlock) -> Floats:
    """Return one of every ``step`` valid pixels, picked at random so as not to follow a pattern."""
    if step == 1:
        return features.of_block(tile)
    count = math.prod(tile.samples.shape[:3]) if tile.valid is None else int(tile.valid.sum())
    picked = np.arange(0, count, step)
    picked += np.random.default_rng(tile.start).integers(step, size=len(picked))
    return features.of_block(tile, picked[picked < count])


def _distinct(features: Features, most: int, tile: PixelBlock) -> Floats:
    points = features.of_block(tile)
    return points[distinct_rows(points, most)]


def _tally(features: Features, centres: Floats, tile: PixelBlock) -> Floats:
    def tally(item: tuple[object, PixelBlock]) -> Floats:
        return assign(make_cloud(features.of_block(item[1])), centres).tallies

    tallies: Floats = np.sum(parallel_map(tally, tile.strips()), axis=0)
    return tallies

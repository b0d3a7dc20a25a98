"""``objects`` of a Dask array: levels from the whole image, and shapes from windows with a halo."""

import functools
from typing import cast

import dask.array as da
import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.distributed.engine.chunks import map_chunks
from regionkit.distributed.engine.raster import LazyRaster
from regionkit.distributed.engine.stitching import overlapping, stitch
from regionkit.distributed.engine.tree import gather
from regionkit.distributed.engine.windows import Tile
from regionkit.image.raster import Raster
from regionkit.image.smoothing import axis_sigmas, halo
from regionkit.regions.components.method import components, label_classes
from regionkit.regions.editing.remove_small import remove_small
from regionkit.segmentation.objects.finding import ObjectOptions, find_by_levels, find_by_threshold
from regionkit.segmentation.objects.grey import apply_prefilter, despeckled_grey
from regionkit.segmentation.objects.levels import NO_PREFILTER, Levels, Prefilter, estimate_levels
from regionkit.segmentation.objects.samples import GreySamples, join_samples, take_samples

# How far a chunk sees, in pixels of the finest axis, by the number of dimensions.
REACH = {2: 128, 3: 32}
_LEAST_REACH = 8  # pixels, along a coarse axis too


def run(raster: LazyRaster, options: ObjectOptions) -> da.Array:
    """Find the objects in each chunk's window. With no threshold, read the image at once first."""
    prefilter, levels = NO_PREFILTER._replace(sigma=options.sigma or 0.0), None
    if options.threshold is None:
        sample = functools.partial(_sample, raster)
        prefilter, levels = estimate_levels(raster, sample, options.dark, options.sigma)
    reach = np.ceil(axis_sigmas(REACH[raster.ndim], raster.spacing, raster.ndim))
    reach = reach.astype(int).clip(min=_LEAST_REACH)
    is_ranged = levels is not None or prefilter.sigma > 0
    tiles = raster.tiles((reach + _blur_halo(raster, prefilter)).tolist(), ranged=is_ranged)
    # An object that a window cuts off has at least as many pixels in it as the window reaches.
    is_local = options.min_size <= reach[-raster.ndim :].min()
    in_windows = options if is_local else options._replace(min_size=0)
    found, inside = map_chunks(_find, tiles, prefilter, levels, in_windows).split(2)
    labels = stitch(map_chunks(_confirm, found, overlapping(inside)), agree=False)
    if is_local:
        return labels
    return cast(da.Array, components(remove_small(labels, options.min_size)))


def _blur_halo(raster: LazyRaster, prefilter: Prefilter) -> Array:
    """Return the blur's reach, with a pixel for a sample's neighbours and one for a hot pixel's."""
    return np.add(halo(axis_sigmas(prefilter.sigma, raster.spacing, raster.ndim)), 2)


def _sample(raster: LazyRaster, prefilter: Prefilter) -> GreySamples:
    tiles = raster.tiles(_blur_halo(raster, prefilter).tolist(), ranged=True)
    return join_samples(gather(map_chunks(_sample_chunk, tiles, prefilter)))


def _sample_chunk(tile: Tile[Raster], prefilter: Prefilter) -> GreySamples:
    filtered = apply_prefilter(despeckled_grey(tile.data), tile.data, prefilter)
    return take_samples(filtered, tile.data.valid, tile.window, tile.box)


def _find(
    tile: Tile[Raster], prefilter: Prefilter, levels: Levels | None, options: ObjectOptions
) -> tuple[Tile[Array], Mask]:
    raster, window = tile.data, tile.box.overlapping
    if levels is None:
        labels = find_by_threshold(raster, options)
    else:
        filtered = apply_prefilter(despeckled_grey(raster), raster, prefilter)
        labels = find_by_levels(filtered, raster, tile.window, levels, options)
    shared = Tile(labels[window.within(tile.window)].copy(), tile.box, window)
    return shared, labels[tile.core] > 0


def _confirm(found: Tile[Array], inside: Tile[Mask]) -> Tile[Array]:
    """Keep a neighbour's pixels only if it does too, so that every region is connected."""
    return found._replace(data=label_classes(found.data, 0, inside.data, 3)[0])

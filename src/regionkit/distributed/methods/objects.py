"""``objects`` of a Dask array: levels from the whole image, and shapes from windows with a halo."""

import math
from collections.abc import Callable, Sequence
from typing import cast

import dask.array as da
import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit.distributed.engine.chunks import PerChunk, map_chunks
from regionkit.distributed.engine.raster import LazyRaster
from regionkit.distributed.engine.stitching import overlapping, stitch
from regionkit.distributed.engine.tree import gather
from regionkit.distributed.engine.windows import Tile
from regionkit.image.raster import Raster
from regionkit.image.smoothing import axis_sigmas
from regionkit.regions.background.lattice import Samples, join_samples, sample_pairs, sample_patches
from regionkit.regions.components.method import components, label_classes
from regionkit.regions.editing.remove_small import remove_small
from regionkit.segmentation.objects.filtering import Prefilter, blur_reach
from regionkit.segmentation.objects.finding import find_by_plan, find_by_threshold
from regionkit.segmentation.objects.plan import ObjectOptions, ObjectPlan, plan_objects

# How far a chunk sees, in pixels of the finest axis, by the number of dimensions.
REACH = {2: 128, 3: 32}
_LEAST_REACH = 8  # pixels, along a coarse axis too
_DIAMETERS_IN_REACH = 2


def run(raster: LazyRaster, options: ObjectOptions) -> da.Array:
    """Find the objects in each chunk's window. With no threshold, read the image at once first."""
    plan = _plan(raster, options) if options.threshold is None else None
    reach = reach_for(raster, options.diameter or 0)
    margin = plan.prefilter.reach(raster) if plan else blur_reach(raster, options.sigma or 0)
    is_ranged = plan is None and bool(options.sigma or options.split_touching)
    tiles = raster.tiles(np.add(reach, margin).tolist(), ranged=is_ranged)

    def find(min_size: int) -> PerChunk[Tile[Labels]]:
        return map_chunks(_find, tiles, plan, options._replace(min_size=min_size))

    return join_windows(find, reach[-raster.ndim :], options.min_size)


def reach_for(raster: LazyRaster, diameter: float) -> list[int]:
    """Return how far a chunk must see along z, y and x."""
    across = max(REACH[raster.ndim], _DIAMETERS_IN_REACH * diameter)
    reach = axis_sigmas(across, raster.spacing, raster.ndim)
    return [max(math.ceil(pixels), _LEAST_REACH) for pixels in reach]


def join_windows(
    find: Callable[[int], PerChunk[Tile[Labels]]], reach: Sequence[int], min_size: int
) -> da.Array:
    """Join the objects of windows that reach so far. ``find`` labels those of some least size."""
    # An object that a window cuts off has at least as many pixels in it as the window reaches.
    is_local = min_size <= min(reach)
    found, inside = map_chunks(_shared_part, find(min_size if is_local else 0)).split(2)
    labels = stitch(map_chunks(_confirm, found, overlapping(inside)), agree=False)
    return labels if is_local else cast(da.Array, components(remove_small(labels, min_size)))


def patches_of(raster: LazyRaster) -> Samples:
    """Return the ``sample_patches`` of the whole image."""
    parts = gather(map_chunks(_sample_patches, raster.tiles((0, 1, 1))))
    return join_samples(parts, raster.bands.shape[:3])


def _plan(raster: LazyRaster, options: ObjectOptions) -> ObjectPlan:
    shape = raster.bands.shape[:3]

    def sample_filtered(prefilter: Prefilter) -> Samples:
        tiles = raster.tiles((prefilter.reach(raster) + 1).tolist())  # a sample has a neighbour
        return join_samples(gather(map_chunks(_sample_filtered, tiles, prefilter)), shape)

    return plan_objects(raster, patches_of(raster), sample_filtered, options)


def _sample_patches(tile: Tile[Raster]) -> Samples:
    return sample_patches(tile.data.samples, tile.data.valid, tile.window, tile.box)


def _sample_filtered(tile: Tile[Raster], prefilter: Prefilter) -> Samples:
    grey = prefilter.apply(tile.data, tile.window)
    return sample_pairs(grey.values, grey.valid, tile.window, tile.box)


def _find(tile: Tile[Raster], plan: ObjectPlan | None, options: ObjectOptions) -> Tile[Labels]:
    raster = tile.data
    if plan is None:
        labels = find_by_threshold(raster, options)
    else:
        labels = find_by_plan(plan.prefilter.apply(raster, tile.window), raster, plan, options)
    return Tile(labels, tile.box, tile.window)


def _shared_part(found: Tile[Labels]) -> tuple[Tile[Array], Mask]:
    """Return the labels of a chunk's overlapping window, and where the chunk has any."""
    window = found.box.overlapping
    shared = Tile(found.data[window.within(found.window)].copy(), found.box, window)
    return shared, found.data[found.core] > 0


def _confirm(found: Tile[Array], inside: Tile[Mask]) -> Tile[Array]:
    """Keep a neighbour's pixels only if it does too, so that every region is connected."""
    return found._replace(data=label_classes(found.data, 0, inside.data, 3)[0])

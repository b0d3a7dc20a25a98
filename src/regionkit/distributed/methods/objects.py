"""``objects`` of a Dask array: levels from the whole image, and shapes from windows with a halo."""

from collections.abc import Sequence

import dask.array as da
import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask
from regionkit.distributed.engine.chunks import map_chunks
from regionkit.distributed.engine.raster import LazyRaster, raster_of
from regionkit.distributed.engine.stitching import overlapping, stitch
from regionkit.distributed.engine.tree import gather
from regionkit.distributed.engine.windows import Tile
from regionkit.distributed.methods.components import components
from regionkit.distributed.methods.remove_small import remove_small
from regionkit.image.arguments import notice_averaging
from regionkit.image.foreign import ChannelAxis
from regionkit.image.image import ImageLike
from regionkit.image.masks import silhouette
from regionkit.image.raster import Raster
from regionkit.image.smoothing import axis_sigmas, halo
from regionkit.regions.components.method import label_classes
from regionkit.segmentation.objects.finding import Options, find_by_levels, find_by_threshold
from regionkit.segmentation.objects.grey import grey_of, look_at
from regionkit.segmentation.objects.levels import Levels, Look, choose_levels, choose_look
from regionkit.segmentation.objects.method import check_options
from regionkit.segmentation.objects.samples import Samples, join_samples, take_samples

# How far a chunk sees, in pixels of the finest axis, by the number of dimensions.
REACH = {2: 128, 3: 32}
_LEAST_REACH = 8
_AS_IS = Look(is_dark=False, sigma=0.0, noise=0.0)


def objects(
    image: ImageLike,
    *,
    threshold: float | None = None,
    dark: bool | None = None,
    split_touching: bool = False,
    fill_holes: bool | None = None,
    min_size: int = 4,
    sigma: float | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> da.Array:
    """The twin of :func:`regionkit.objects`. With no threshold, it reads the image at once."""
    image = silhouette(image) or image
    raster = raster_of(image, mask=mask, spacing=spacing, channel_axis=channel_axis)
    options = Options(threshold, dark, split_touching, fill_holes, min_size, sigma)
    options = check_options(options, raster.image.pixels.dtype)
    notice_averaging("objects averages", raster)
    look, levels = _AS_IS._replace(sigma=options.sigma or 0.0), None
    if options.threshold is None:
        look = choose_look(_sample(raster, _AS_IS), raster.grid.shape, options.dark, options.sigma)
        sigmas = axis_sigmas(look.sigma, raster.spacing, raster.ndim)
        levels = choose_levels(_sample(raster, look), raster.grid.shape, look.noise, sigmas)
    reach = np.ceil(axis_sigmas(REACH[raster.ndim], raster.spacing, raster.ndim))
    reach = reach.astype(int).clip(min=_LEAST_REACH)
    is_ranged = levels is not None or look.sigma > 0
    tiles = raster.tiles((reach + _blur_halo(raster, look)).tolist(), ranged=is_ranged)
    # An object that a window cuts off has at least as many pixels in it as the window reaches.
    is_local = options.min_size <= reach[-raster.ndim :].min()
    in_windows = options if is_local else options._replace(min_size=0)
    found, inside = map_chunks(_find, tiles, look, levels, in_windows).split(2)
    labels = stitch(map_chunks(_confirm, found, overlapping(inside)), agree=False)
    return labels if is_local else components(remove_small(labels, options.min_size))


def _blur_halo(raster: LazyRaster, look: Look) -> Array:
    """Return the blur's reach, with a pixel for a sample's neighbours and one for a hot pixel's."""
    return np.add(halo(axis_sigmas(look.sigma, raster.spacing, raster.ndim)), 2)


def _sample(raster: LazyRaster, look: Look) -> Samples:
    tiles = raster.tiles(_blur_halo(raster, look).tolist(), ranged=True)
    return join_samples(gather(map_chunks(_sample_chunk, tiles, look)))


def _sample_chunk(tile: Tile[Raster], look: Look) -> Samples:
    seen = look_at(grey_of(tile.data), tile.data, look)
    return take_samples(seen, tile.data.valid, tile.window, tile.box)


def _find(
    tile: Tile[Raster], look: Look, levels: Levels | None, options: Options
) -> tuple[Tile[Array], Mask]:
    raster, window = tile.data, tile.box.overlapping
    if levels is None:
        labels = find_by_threshold(raster, options)
    else:
        seen = look_at(grey_of(raster), raster, look)
        labels = find_by_levels(seen, raster, tile.window, levels, options)
    shared = Tile(labels[window.within(tile.window)].copy(), tile.box, window)
    return shared, labels[tile.core] > 0


def _confirm(found: Tile[Array], inside: Tile[Mask]) -> Tile[Array]:
    """Keep a neighbour's pixels only if it does too, so that every region is connected."""
    return found._replace(data=label_classes(found.data, 0, inside.data, 3)[0])

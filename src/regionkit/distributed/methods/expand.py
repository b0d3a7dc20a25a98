"""``expand`` of a Dask array: each chunk grows the labels of a window round it."""

import math

import dask.array as da
import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Labels, frozen
from regionkit.distributed.engine.chunks import from_array, map_chunks, to_array
from regionkit.distributed.engine.labels import LazyLabels, as_lazy_labels
from regionkit.distributed.engine.raster import raster_of
from regionkit.distributed.engine.windows import Tile, tiles
from regionkit.image.arguments import as_raster
from regionkit.image.image import Image, ImageLike
from regionkit.image.labels import as_labels
from regionkit.image.raster import Raster
from regionkit.image.smoothing import halo
from regionkit.regions.editing.expand import SIGMA, Growth, grow


def seeds_of(labels: ImageLike, image: ImageLike | None, mask: ArrayLike | None) -> LazyLabels:
    return as_lazy_labels(labels, "labels", image, mask)


def run(labels: LazyLabels, image: Image | None, growth: Growth) -> da.Array:
    """Without a distance a label may cross the whole image, which then has to fit in memory."""
    if growth.distance is None:
        seeds = as_labels(da.asarray(labels.array))
        whole = grow(seeds, as_raster(image) if image else None, growth)
        return to_array(from_array(whole, labels.grid), labels.dtype)
    # A path may be cut off by a label from as far again.
    reach = growth.distance if image is None else 2 * growth.distance + halo([SIGMA])[0]
    margins = [math.ceil(min(reach / step, max(labels.shape))) for step in growth.steps]
    rasters = None
    if image is not None:
        rasters = raster_of(image, grid=labels.grid).tiles(margins, ranged=growth.edge_cost > 0)
    return to_array(map_chunks(_grow, tiles(labels.blocks, margins), rasters, growth), labels.dtype)


def _grow(tile: Tile[Labels], raster: Tile[Raster] | None, growth: Growth) -> Labels:
    return np.array(grow(frozen(tile.data), raster and raster.data, growth)[tile.core])

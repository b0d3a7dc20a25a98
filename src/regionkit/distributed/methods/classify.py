"""``classify`` of a Dask array. The regions are computed once, and their table is in memory."""

import dask.array as da
import numpy as np

from regionkit._core.arrays import Array, Labels, label_dtype
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import map_chunks, to_array
from regionkit.distributed.engine.labels import LazyLabels, as_lazy_labels, narrow_ids
from regionkit.distributed.engine.pieces import RunLengths
from regionkit.distributed.engine.raster import LazyRaster, raster_of
from regionkit.distributed.engine.streaming import hold
from regionkit.distributed.engine.tree import reduce_tree
from regionkit.distributed.engine.windows import Tile
from regionkit.image.image import Image
from regionkit.image.raster import Raster
from regionkit.regions.sums import RegionSums
from regionkit.segmentation.classify.texture_sums import HALO, sum_tile


def pixel_numbers(raster: LazyRaster) -> da.Array:
    return to_array(map_chunks(_number_pixels, raster.grid), label_dtype(raster.grid.size))


def computed(labels: LazyLabels) -> da.Array:
    """Compute the labels now, and hold them as runs."""
    runs = hold(map_chunks(RunLengths.of, labels.blocks))
    return to_array(map_chunks(_decode, runs), labels.dtype)


def sum_texture(labels: Labels | da.Array, image: Image) -> RegionSums:
    """Sum each chunk, and join the sums up a tree, at once."""
    checked = as_lazy_labels(labels, "regions", image)
    windows = raster_of(image, grid=checked.grid).tiles(HALO)
    parts = map_chunks(_sum_chunk, checked.blocks, windows)
    sums: RegionSums = reduce_tree(parts, _join).compute()
    return sums._replace(ids=narrow_ids(sums.ids))


def _number_pixels(box: Box) -> Array:
    return box.to_image(np.arange(np.prod(box.shape))) + 1


def _decode(runs: RunLengths) -> Array:
    return np.repeat(runs.values, runs.lengths)


def _sum_chunk(labels: Labels, window: Tile[Raster]) -> RegionSums:
    return sum_tile(labels, window.data, window.core)


def _join(_: Box, parts: list[RegionSums]) -> RegionSums:
    return RegionSums.join(parts)

"""The cells themselves as regions: several times quicker than superpixels, and wholly local.

There are only about as many as asked for, and they follow the edges a little less well.
"""

import numpy as np

from regionkit._core.arrays import Labels
from regionkit._core.box import Box, Triple
from regionkit._core.grid import TileGrid
from regionkit._core.ids import look_up
from regionkit._core.routing import on_dask
from regionkit._core.threads import parallel_map
from regionkit.image.planes import Planes
from regionkit.image.raster import Raster
from regionkit.regions.components.method import label_classes
from regionkit.segmentation.superpixels import cells, sharpen
from regionkit.segmentation.superpixels.graph import sum_features
from regionkit.segmentation.superpixels.plan import PyramidPlan, divided
from regionkit.segmentation.superpixels.pyramid import colours, read_level

_TILE_SIDE = 1024


@on_dask("methods.superpixels")
def label_cells(raster: Raster, plan: PyramidPlan) -> Labels:
    """Return the connected pieces of the cells, numbered by first pixel."""
    _ = raster.samples  # made once, before the threads ask for it
    ids = np.empty(plan.shape, np.int32)
    parallel_map(
        lambda tile: np.copyto(ids[tile.slices], cell_ids(raster, plan.box(0), plan, tile)),
        tile_grid(plan).boxes.values(),
    )
    return label_classes(ids, 0, None, reach=1)[0].reshape(raster.shape)


def tile_grid(plan: PyramidPlan) -> TileGrid:
    return TileGrid.regular(plan.shape, max(_TILE_SIDE, *plan.blocks[-1]))


def tile_halo(plan: PyramidPlan) -> Triple:
    """Return how far around a tile `cell_ids` reads, in whole pixels of the coarsest level."""
    margins = np.multiply(cells.halo(plan), plan.blocks[-1])
    for level in range(plan.top):
        margins += np.multiply(sharpen.sharpening_halo(plan, level), plan.blocks[level])
    rounded_up = divided(tuple(margins.tolist()), plan.blocks[-1])
    return tuple((n + 1) * side for n, side in zip(rounded_up, plan.blocks[-1], strict=True))


def cell_ids(raster: Raster, window: Box, plan: PyramidPlan, tile: Box) -> Labels:
    """Return each pixel's cell, as its place in the lattice from 1, from a window round a tile."""

    def read(level: int, box: Box) -> Planes:
        corner = divided(window.start, plan.blocks[level])
        start, stop = (tuple(np.subtract(it, corner).tolist()) for it in box[:2])
        return read_level(raster, plan, level, Box(start, stop, box.image_shape))

    needed = [tile]
    for level in range(plan.top):
        needed.append(sharpen.coarser_window(plan, level, needed[-1]))
    top = needed.pop()
    features = cells.cell_features(
        read(cells.source_level(plan), cells.source_window(plan, top)), plan
    )
    framed, ids, _ = cells.shape_cells(features, plan, cells.cell_window(plan, top))
    labels = framed.labels[top.within(framed.window)]
    models = sharpen.colour_models(sum_features(framed.labels, features, len(ids)), plan)
    for level, box in reversed(list(enumerate(needed))):
        planes = read(level, box.grown(sharpen.sharpening_halo(plan, level)))
        labels = sharpen.sharpen(labels, colours(planes, plan), models, plan, level, box)
    return look_up((ids + 1).astype(np.int32), labels)

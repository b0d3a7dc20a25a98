"""``components`` of a Dask array."""

import dask.array as da

from regionkit._core.arrays import Array, Mask
from regionkit.distributed.engine.chunks import from_array, grid_of, map_chunks
from regionkit.distributed.engine.stitching import overlapping, stitch
from regionkit.distributed.engine.windows import Tile
from regionkit.regions.components.method import label_classes


def run(values: Array, background: float | None, valid: Mask | None, reach: int) -> da.Array:
    """Label each chunk with a pixel of overlap, and unite the labels that meet there."""
    grid = grid_of(values.ndim, values, valid)
    masks = None if valid is None else overlapping(from_array(valid, grid))
    windows = overlapping(from_array(values, grid))
    return stitch(map_chunks(_label, windows, masks, background, reach))


def _label(
    classes: Tile[Array], valid: Tile[Mask] | None, background: float | None, reach: int
) -> Tile[Array]:
    labels, _ = label_classes(classes.data, background, valid.data if valid else None, reach)
    return classes._replace(data=labels)

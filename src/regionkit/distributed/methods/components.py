"""``components`` of a Dask array."""

import dask.array as da
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask
from regionkit._core.checks import check_connectivity
from regionkit.distributed.engine.chunks import from_array, grid_of, map_chunks
from regionkit.distributed.engine.labels import as_lazy_classes
from regionkit.distributed.engine.stitching import overlapping, stitch
from regionkit.distributed.engine.windows import Tile
from regionkit.image.image import ImageLike
from regionkit.image.masks import as_mask
from regionkit.regions.components.method import check_background, label_classes


def components(
    classes: ImageLike,
    *,
    connectivity: int | None = None,
    background: float | None = 0,
    mask: ArrayLike | None = None,
) -> da.Array:
    """The twin of :func:`regionkit.components`."""
    values, valid = as_lazy_classes(classes)
    reach = check_connectivity(connectivity, values.ndim)
    check_background(background)
    if mask is not None:
        given = as_mask(mask, values.shape)
        valid = given if valid is None else given & valid
    grid = grid_of(values.ndim, values, valid)
    masks = None if valid is None else overlapping(from_array(valid, grid))
    windows = overlapping(from_array(values, grid))
    return stitch(map_chunks(_label, windows, masks, background, reach))


def _label(
    classes: Tile[Array], valid: Tile[Mask] | None, background: float | None, reach: int
) -> Tile[Array]:
    labels, _ = label_classes(classes.data, background, valid.data if valid else None, reach)
    return classes._replace(data=labels)

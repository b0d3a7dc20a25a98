"""Look each pixel's region up in a table: of values to paint, or of ids to keep."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels
from regionkit._core.ids import look_up, to_slots
from regionkit._core.routing import on_dask
from regionkit.image.gate import takes_images
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_any_labels
from regionkit.regions.by_region import ByRegion, RegionValues, as_ids, by_region


@takes_images
def keep(labels: ImageLike, ids: Iterable[int] | ArrayLike) -> Labels:
    """Keep the regions with these ids, and set the others to 0.

    Parameters
    ----------
    labels : (H, W) or (Z, H, W) array_like of int
        Non-negative region ids.
    ids : iterable of int
        In any order, such as ``table["label"][table["area"] > 50]``. Not all need occur.

    Returns
    -------
    ndarray of int32 or int64
        Those regions, with the ids that they had.

    Examples
    --------
    >>> keep([[5, 5, 2, 9]], [9, 5])
    array([[5, 5, 0, 9]], dtype=int32)
    """
    checked, wanted = as_any_labels(labels), np.unique(as_ids(ids, "ids"))
    wanted = wanted[wanted <= np.iinfo(checked.dtype).max].astype(checked.dtype)
    return run(checked, ByRegion(wanted, wanted), np.zeros((), checked.dtype))


@takes_images
def paint(labels: ImageLike, values: RegionValues, *, background: ArrayLike = 0) -> Array:
    """Make an image in which each region has its value.

    Parameters
    ----------
    labels : (H, W) or (Z, H, W) array_like of int
        Non-negative region ids.
    values : (N,) or (N, C) array_like, or dict
        One number or row for each region by ascending id, as in a column of `measure`. A dict goes
        from id to value, and may leave regions out. So does a pandas column with the ids as its
        index.
    background : number or (C,) array_like
        The value of label 0, and of the regions that a dict leaves out.

    Returns
    -------
    ndarray
        Shaped like the labels, with a last axis for rows. It has the dtype of the values, or a
        wider one if the background needs that.

    Examples
    --------
    >>> paint([[5, 0, 2]], [0.25, 1.5])
    array([[1.5 , 0.  , 0.25]])
    >>> paint([[5, 0, 2]], {2: 70}, background=-1)
    array([[-1, -1, 70]])
    """
    checked = as_any_labels(labels)
    table, fill = by_region(values, checked, "values"), np.asarray(background)
    for name, array, most in (("values", table.values, 2), ("background", fill, 1)):
        if array.dtype.kind not in "biuf" or array.ndim > most:
            raise TypeError(f"{name} must be numbers, not {array.dtype} of shape {array.shape}")
    if fill.shape not in ((), table.values.shape[1:]):
        raise ValueError(f"background must be one number, or a row of values, not {background!r}")
    with np.errstate(invalid="ignore", over="ignore"):
        narrow = fill.astype(table.values.dtype)
    fill = narrow if np.array_equal(narrow, fill, equal_nan=True) else fill
    return run(checked, table, fill.astype(np.result_type(table.values, fill)))


@on_dask("methods.paint")
def run(labels: Labels, table: ByRegion, background: Array) -> Array:
    """Paint in the background's dtype."""
    slots, ids = to_slots(labels)
    rows, is_listed = table.find(ids)
    by_slot = np.full((len(ids), *table.values.shape[1:]), background)
    by_slot[is_listed] = table.values[rows[is_listed]]
    # As int32 or int64, labels and most numbers share one compiled loop.
    if by_slot.ndim == 1 and by_slot.itemsize in (4, 8):
        return look_up(by_slot.view(f"i{by_slot.itemsize}"), slots).view(by_slot.dtype)
    return by_slot.take(slots, axis=0)

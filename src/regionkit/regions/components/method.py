"""Connected components of a class image."""

import numbers

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.checks import check_connectivity
from regionkit._core.routing import on_dask
from regionkit.image.gate import takes_images
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_any_classes
from regionkit.image.masks import as_mask
from regionkit.image.missing import valid_pixels
from regionkit.image.raster import kernel_dtype
from regionkit.regions.components.runs import label_runs


@takes_images
def components(
    classes: ImageLike,
    *,
    connectivity: int | None = None,
    background: float | None = 0,
    mask: ArrayLike | None = None,
) -> Labels:
    """Give each connected piece of equal value its own label.

    Parameters
    ----------
    classes : (H, W) or (Z, H, W) array_like, or Image
        Any real values, compared exactly. A colour ``Image`` has one class a colour.
    connectivity : {4, 8, 6, 18, 26}, optional
        The neighbours of a pixel. The default is all of them: 8, or 26 in a volume.
    background : number or None
        The value that gets label 0. ``None`` labels every valid pixel.
    mask : array_like of bool, optional
        True where pixels are valid. The others get label 0, as do NaN and nodata.

    Returns
    -------
    ndarray of int32
        Labels 1..n in raster order of their first pixel.

    Examples
    --------
    >>> components([[7, 7, 0, 7], [2, 0, 0, 7]])
    array([[1, 1, 0, 2],
           [3, 0, 0, 2]], dtype=int32)
    """
    values, valid = as_any_classes(classes, "classes")
    reach = check_connectivity(connectivity, values.ndim)
    if not (background is None or isinstance(background, numbers.Real | np.bool_)):
        raise TypeError(f"background must be a number or None, not {background!r}")
    if mask is not None:
        given = as_mask(mask, values.shape)
        valid = given if valid is None else given & valid
    return run(values, background, valid, reach)


@on_dask("methods.components")
def run(values: Array, background: float | None, valid: Mask | None, reach: int) -> Labels:
    return label_classes(values, background, valid, reach)[0]


def label_classes(
    values: Array, background: float | None, valid: Mask | None, reach: int
) -> tuple[Labels, int]:
    """Return the components of a checked class array, and their count."""
    blank = _as_sample(background, values.dtype)
    if values.dtype.kind == "f":
        valid = valid_pixels(values[..., None], None, valid)
        values = _comparable_bits(values)
        blank = None if blank is None else _comparable_bits(blank)
    return label_runs(values, blank, valid, reach)


def _as_sample(value: float | None, dtype: np.dtype[np.generic]) -> Array | None:
    """Return a value as the array would store it, or ``None`` if no sample can equal it."""
    if value is None:
        return None
    if value == 0:
        return np.zeros(1, dtype)
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return np.array([value], dtype)
    if not float(value).is_integer():
        return None
    least, most = (
        (0, 1) if dtype.kind == "b" else (np.iinfo(dtype.str).min, np.iinfo(dtype.str).max)
    )
    return np.array([int(value)], dtype) if least <= int(value) <= most else None


def _comparable_bits(values: Array) -> Array:
    """Return integers that are equal where finite floats are. Adding 0 turns -0.0 into 0.0."""
    floats: Array = np.add(values, 0, dtype=kernel_dtype(values.dtype), order="C")
    return floats.view(f"u{floats.itemsize}")

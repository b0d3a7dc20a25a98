"""Tell whether a DataArray's scale, offset and fill value still describe its values.

xarray keeps ``attrs`` through arithmetic, so an index computed from two bands inherits the
calibration of their stored counts. It clears ``encoding``, but so does a mere ``astype``.
"""

from typing import Any

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.notices import notice
from regionkit.image import cf

_NEUTRAL_CALIBRATION = {"scale_factor": 1, "scales": 1, "add_offset": 0, "offsets": 0}
# Arithmetic arrives at 0 or 255 by chance, but at a fill value such as -9999 only from that value.
_LARGEST_CHANCE_FILL = 255
_FIRST_WINDOW_SIDE = 64


def current_attributes(array: Any, calibrate: bool) -> dict[str, Any]:
    """Return the attributes, less those that describe values which the array no longer holds."""
    if array.dtype.kind not in "iuf":  # such as the result of a comparison
        return {}
    attributes = dict(array.attrs)
    encoded = array.encoding.get("rasterio_dtype", array.encoding.get("dtype"))
    if encoded is not None and array.dtype == encoded:
        return attributes
    fills = [key for key in cf.NODATA_KEYS if key in attributes]
    stored = encoded or (getattr(attributes[fills[0]], "dtype", None) if fills else None)
    counts = np.iinfo(stored) if stored and np.dtype(stored).kind in "iu" else None
    doubtful = [
        key
        for key, neutral in _NEUTRAL_CALIBRATION.items()
        if calibrate and np.any(np.asarray(attributes.get(key, neutral)) != neutral)
    ]
    is_converted = counts is not None and counts.dtype != array.dtype
    if is_converted and abs(cf.nodata_of(attributes) or 0) <= _LARGEST_CHANCE_FILL:
        doubtful += fills
    if not doubtful:
        return attributes
    named = " and ".join(doubtful)
    is_same_type = array.dtype.kind != "f" and not is_converted
    if not (is_same_type or _holds_counts(array, counts or np.iinfo(np.int64))):
        notice(f"the array's values were computed, so the {named} that it inherited are ignored")
        return {key: value for key, value in attributes.items() if key not in doubtful}
    if encoded is None:
        notice(f"the array's {named} are applied; if its values were computed, use drop_attrs()")
    return attributes


def _holds_counts(array: Any, counts: "np.iinfo[Any]") -> bool:
    """Tell whether all values but NaN are whole and in range, and more than a mask of 0 and 1."""

    def are_foreign(values: Array) -> bool:
        is_outside = (values < counts.min) | (values > counts.max)
        return bool((is_outside | (np.floor(values) < values)).any())

    # A small window unmasks most computed values, which spares a pass over a Dask array.
    window = tuple(slice(size // 2, size // 2 + _FIRST_WINDOW_SIDE) for size in array.shape)
    if are_foreign(array[window].data) or are_foreign(array.data):
        return False
    return bool((abs(array.data) > 1).any())

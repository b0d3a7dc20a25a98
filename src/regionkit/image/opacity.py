"""Tell alpha from a measurement: GDAL calls any fourth band of bytes alpha, infrared too."""

import math
from typing import Any

import numpy as np

from regionkit._core.arrays import Array

_WINDOWS = 4  # along each axis
_WINDOW_SIDE = 256
_SEARCH_SIDE = 2048
# Shares of all pixels, and of the visible ones, that a true alpha may leave partly transparent.
_MOST_PARTLY_OF_ALL = 0.1
_MOST_PARTLY_OF_VISIBLE = 0.5


def is_opacity(samples: Any, band: int) -> bool:
    """Tell whether a band of (H, W, C) samples is nearly all 0 or full."""
    rows, columns = (_sample_spans(length) for length in samples.shape[:2])
    values = np.concatenate([_values(samples, y, x, band) for y in rows for x in columns])
    if not values.any():  # the data may lie between the windows
        rows, columns = map(_all_spans, samples.shape[:2])
        parts = (_values(samples, y, x, band) for y in rows for x in columns)
        values = next((part for part in parts if part.any()), values)
    visible = values[values != 0]
    if not visible.size:
        return False  # as alpha it would leave nothing
    full = visible.max()
    is_full_scale = full == 1 or (full >= 255 and math.log2(full + 1).is_integer())
    most_partly = min(_MOST_PARTLY_OF_ALL * values.size, _MOST_PARTLY_OF_VISIBLE * visible.size)
    return bool(is_full_scale and np.count_nonzero(visible != full) <= most_partly)


def _values(samples: Any, rows: slice, columns: slice, band: int) -> Array:
    return np.nan_to_num(np.asarray(samples[rows, columns, band : band + 1], np.float64)).ravel()


def _all_spans(length: int) -> list[slice]:
    return [slice(start, start + _SEARCH_SIDE) for start in range(0, length, _SEARCH_SIDE)]


def _sample_spans(length: int) -> list[slice]:
    if length <= _WINDOWS * _WINDOW_SIDE:
        return [slice(0, length)]
    starts = np.linspace(0, length - _WINDOW_SIDE, _WINDOWS).astype(int).tolist()
    return [slice(start, start + _WINDOW_SIDE) for start in starts]

"""The range of an image's values, by which defaults scale."""

import math

import numpy as np

from regionkit._core.arrays import Array

_OUTLIER_SHARE = 0.005  # at each end, so that the bulk is the central 99%
_FEWEST_TO_TRIM = 100


def robust_range(values: Array, counts: Array | None = None) -> tuple[float, float]:
    """Return the range of finite values, less those a whole range beyond the bulk of them.

    With ``counts``, the values ascend, and each stands for that many samples.
    """
    if values.size == 0:
        return 0.0, 0.0
    by_radix = values.dtype.kind != "f" and values.itemsize <= 2  # "stable" then means a radix sort
    ordered = np.sort(values, axis=None, kind="stable" if by_radix else None)
    ordered = ordered.astype(np.promote_types(values.dtype, np.float32), copy=False)
    total = ordered.size if counts is None else int(counts.sum())
    trimmed = math.ceil(_OUTLIER_SHARE * total) if total > _FEWEST_TO_TRIM else 0
    ranks = np.array([trimmed, total - 1 - trimmed])
    bulk = ranks if counts is None else np.searchsorted(np.cumsum(counts), ranks, "right")
    low, high = ordered[bulk].tolist()
    if low < high:
        reach = high - low
        start = np.searchsorted(ordered, low - reach, "left")
        ordered = ordered[start : np.searchsorted(ordered, high + reach, "right")]
    return float(ordered[0]), float(ordered[-1])

"""Statistics of some thousand samples, for which NumPy's own spend most of their time on checks."""

import numpy as np

from regionkit._core.arrays import Array, Mask

_MEDIAN_SIZE = 0.6745  # of normal noise with deviation 1
_BINS = 1024


def quantiles(values: Array, *shares: float) -> list[float]:
    """Return the values whose ranks lie at some shares of the way from first to last."""
    ordered = np.sort(values, axis=None)
    return [float(ordered[round(share * (ordered.size - 1))]) for share in shares]


def median(values: Array) -> float:
    """Return a middle value. It is one of the values, and never the mean of two."""
    return quantiles(values, 0.5)[0]


def deviation(sizes: Array) -> float:
    """Return the deviation of normal noise, given its absolute values with outliers among them."""
    return median(sizes) / _MEDIAN_SIZE


def explained(values: Array, is_high: Mask) -> float:
    """Return the share of the values' variance that lies between two classes of them."""
    if is_high.all() or not is_high.any():
        return 0.0
    return float(np.corrcoef(values, is_high)[0, 1] ** 2)


def effective_count(areas: Array) -> float:
    """Count pieces by their areas, so that specks beside larger ones hardly count (Simpson)."""
    return float(areas.sum() ** 2 / max(areas @ areas, 1))


def otsu(values: Array) -> float:
    """Return the level midway between the means of the two classes that differ most.

    From Otsu, "A threshold selection method from gray-level histograms" (1979).
    """
    low, high = float(values.min()), float(values.max())
    if low == high:
        return high
    shares = (values - np.float64(low)) / (high - low)
    bins = (shares * (_BINS - 1)).astype(np.intp)
    counts, sums = np.cumsum(np.bincount(bins)), np.cumsum(np.bincount(bins, shares))
    below, above = sums[:-1] / counts[:-1], (sums[-1] - sums[:-1]) / (counts[-1] - counts[:-1])
    best = np.argmax(counts[:-1] * (counts[-1] - counts[:-1]) * (above - below) ** 2)
    return float(low + (high - low) * (below[best] + above[best]) / 2)

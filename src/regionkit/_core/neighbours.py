"""The steps from a pixel to its neighbours, as (z, y, x) and in a flattened array."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from regionkit._core.arrays import Array


def later_steps(ndim: int, reach: int) -> Array:
    """Return the (D, 3) steps to later neighbours, in raster order: each pair of pixels once.

    A step changes up to ``reach`` axes.
    """
    steps = itertools.product((-1, 0, 1) if ndim == 3 else (0,), (-1, 0, 1), (-1, 0, 1))
    return np.array([it for it in steps if it > (0, 0, 0) and np.count_nonzero(it) <= reach])


def strides_of(shape: Sequence[int], ndim: int = 3) -> Array:
    """Return the flat step along each of the last ``ndim`` axes of a (z, y, x) array."""
    return np.array([shape[1] * shape[2], shape[2], 1][-ndim:], np.intp)


def edge_ends(ndim: int) -> list[tuple[tuple[Any, ...], tuple[Any, ...]]]:
    """Return the indices of the earlier and later ends of the edges along each of the last axes."""
    after = [(slice(None),) * count for count in reversed(range(ndim))]
    return [((..., slice(None, -1), *rest), (..., slice(1, None), *rest)) for rest in after]

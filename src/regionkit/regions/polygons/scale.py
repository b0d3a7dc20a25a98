"""The factors that turn points in pixels into lengths."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regionkit._core.arrays import Array
from regionkit.image.raster import as_spacing


def as_scale(spacing: float | Sequence[float] | None) -> Array:
    """Check a pixel's size, or its height and width, and return the factors for x and y."""
    sizes: Any = (spacing, spacing) if spacing is not None and not np.ndim(spacing) else spacing
    return np.array(as_spacing(sizes, 2)[:0:-1])

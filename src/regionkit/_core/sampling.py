"""Pixels on an even lattice, which are the same however an image is cut into tiles or chunks."""

import math
from collections.abc import Sequence

# Enough to find a quantile within about half a percent.
_USUAL_COUNT = 1 << 14


def sample_lattice(shape: Sequence[int], count: int = _USUAL_COUNT) -> tuple[slice, ...]:
    """Return slices that pick about ``count`` pixels evenly from an image of this shape."""
    wanted = float(count)
    steps = [1] * len(shape)
    # Short axes leave their share to the long ones.
    for done, axis in enumerate(sorted(range(len(shape)), key=shape.__getitem__)):
        steps[axis] = math.ceil(shape[axis] / wanted ** (1 / (len(shape) - done)))
        wanted /= math.ceil(shape[axis] / steps[axis])
    return tuple(slice(step // 2, None, step) for step in steps)

"""How far each pixel lies inside or outside a mask."""

import numpy as np

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.jit import kernel

_DIAGONAL = np.float32(2**0.5)


def signed_depths(mask: Mask, valid: Mask, limit: float) -> Array:
    """Return the chamfer distance from the outline, up to a limit, and negative outside.

    The pixels on either side have ±0.5. There is no outline at the border or at missing pixels.
    """
    padded = np.full((mask.shape[0] + 2, mask.shape[1] + 2), limit, np.float32)
    depths = np.empty(mask.shape, np.float32)
    _fill_depths(frozen(mask), frozen(valid), padded, depths)
    return depths


@kernel
def _fill_depths(mask: Mask, valid: Mask, padded: Array, depths: Array) -> None:
    height, width = mask.shape
    one, half = np.float32(1), np.float32(0.5)
    for y in range(height):
        for x in range(width):
            if x and mask[y, x] != mask[y, x - 1] and valid[y, x] and valid[y, x - 1]:
                padded[y + 1, x] = padded[y + 1, x + 1] = half
            if y and mask[y, x] != mask[y - 1, x] and valid[y, x] and valid[y - 1, x]:
                padded[y, x + 1] = padded[y + 1, x + 1] = half
    for step in (1, -1):  # from the top left, and back
        for i in range(height):
            y = 1 + i if step > 0 else height - i
            row, before = padded[y, 1:], padded[y - step]
            for x in range(width):
                slanted = min(before[x], before[x + 2]) + _DIAGONAL
                row[x] = min(row[x], min(before[x + 1] + one, slanted))
            last = padded[0, 0]
            for j in range(width):
                at = np.uintp(j if step > 0 else width - 1 - j)
                last = row[at] = min(row[at], last + one)
    for y in range(height):
        row = padded[y + 1, 1:]
        for x in range(width):
            depths[y, x] = row[x] if mask[y, x] else -row[x]

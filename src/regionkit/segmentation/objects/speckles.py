"""Hot and dead pixels, which a blur would make objects of."""

import numpy as np

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.regions.background.noise import SPECKLE_HEIGHT, Noise

_MANY_SPECKLES = 0.002  # of the pixels; so many fall in threes and fours by chance
_ALL_VALID = frozen(np.empty((0, 0, 0), np.bool_))


def without_speckles(grey: Array, valid: Mask | None, noise: Noise) -> Array:
    """Replace each pixel that is unlike nearly all its neighbours in the slice by the nearest.

    Single pixels and pairs go, and lines and corners stay. Among many speckles, fours go too.
    """
    grey, mended, (depth, height, width) = frozen(grey), grey.copy(), grey.shape
    present = _ALL_VALID if valid is None else frozen(valid)
    limit = np.float32(SPECKLE_HEIGHT * noise.deviation)
    most_alike = 3 if noise.speckle_share > _MANY_SPECKLES else 1

    def mend(rows: slice) -> None:
        _mend_rows(grey, present, limit, most_alike, rows, np.zeros(width, np.int32), mended)

    parallel_map(mend, spans(depth * height, width))
    return mended


@kernel
def _mend_rows(
    grey: Array,
    valid: Mask,
    limit: np.float32,
    most_alike: int,
    rows: slice,
    n_unlike: Array,
    mended: Array,
) -> None:
    """Mend some rows. A quick count over four neighbours spares most pixels the rest."""
    height, width = grey.shape[1:]
    for row in range(rows.start, rows.stop):
        z, y = divmod(row, height)
        line, inner, counts = grey[z, y], grey[z, y, 1 : width - 1], n_unlike[1 : width - 1]
        for x in range(width):
            n_unlike[x] = 4  # the border always gets the closer look
        if 0 < y < height - 1:
            beside = line, line[2:], grey[z, y - 1, 1:], grey[z, y + 1, 1:]
            _count_unlike(inner, beside, limit, counts)
        for x in range(width):
            if n_unlike[x] + most_alike >= 4 and (valid.size == 0 or valid[z, y, x]):
                value = _lowered(grey, valid, (z, y, x), 1, limit, most_alike)
                if value == line[x]:
                    value = -_lowered(grey, valid, (z, y, x), -1, limit, most_alike)
                mended[z, y, x] = value


@inline
def _count_unlike(
    centres: Array, beside: tuple[Array, Array, Array, Array], limit: np.float32, counts: Array
) -> None:
    """Count each pixel's neighbours that are far lower, or those far higher if they are more."""
    left, right, above, below = beside
    for x in range(counts.size):
        low, high, n_lower, n_higher = centres[x] - limit, centres[x] + limit, 0, 0
        for value in (left[x], right[x], above[x], below[x]):
            n_lower += value < low
            n_higher += value > high
        counts[x] = max(n_lower, n_higher)


@inline
def _lowered(
    grey: Array,
    valid: Mask,
    pixel: tuple[int, int, int],
    sign: int,
    limit: np.float32,
    most_alike: int,
) -> float:
    """Return a pixel times a sign, or if it stands out so, the highest of those it stands above."""
    z, y, x = pixel
    own, highest, n_alike, n_lower = sign * grey[z, y, x], -np.inf, -1, 0  # it is like itself
    for row in range(max(y - 1, 0), min(y + 2, grey.shape[1])):
        for column in range(max(x - 1, 0), min(x + 2, grey.shape[2])):
            if valid.size == 0 or valid[z, row, column]:
                value = sign * grey[z, row, column]
                if value < own - limit:
                    highest, n_lower = max(highest, value), n_lower + 1
                else:
                    n_alike += 1
    return float(highest if n_alike <= most_alike and n_alike < n_lower else own)

"""Cut an array into compact tiles of even size."""

import itertools
import math
from collections.abc import Sequence


def tile_counts(shape: Sequence[int], tile_size: int) -> tuple[int, ...]:
    """Return how often to divide each axis for compact tiles of up to ``tile_size`` elements."""
    counts = [1] * len(shape)
    sides = list(shape)
    while math.prod(sides) > tile_size:
        longest = sides.index(max(sides))
        counts[longest] += 1
        sides[longest] = -(-shape[longest] // counts[longest])
    return tuple(counts)


def split_evenly(box: tuple[slice, ...], counts: Sequence[int]) -> list[tuple[slice, ...]]:
    """Cut a box into a grid of even tiles, listed in raster order."""
    cuts = [
        [part.start + (part.stop - part.start) * i // count for i in range(count + 1)]
        for part, count in zip(box, counts, strict=True)
    ]
    return list(itertools.product(*(map(slice, axis, axis[1:]) for axis in cuts)))

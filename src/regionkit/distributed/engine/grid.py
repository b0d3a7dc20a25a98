"""Where chunks lie. Every position has three axes, (z, y, x); a 2-D image has one slice."""

import bisect
import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np

from regionkit._core.box import Box, Triple


@dataclasses.dataclass(frozen=True)
class ChunkGrid:
    """The chunks of an image."""

    chunks: tuple[tuple[int, ...], ...]
    """The chunks' lengths along each of three axes."""
    ndim: int
    """2 or 3: the number of axes that labels of this image have."""

    @property
    def shape(self) -> Triple:
        return tuple(cuts[-1] for cuts in self._cuts)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @functools.cached_property
    def boxes(self) -> dict[Triple, Box]:
        """Each chunk's box by the chunk's index, in raster order."""
        shape, boxes = self.shape, {}
        for index in np.ndindex(*map(len, self.chunks)):
            ends = (cuts[at : at + 2] for cuts, at in zip(self._cuts, index, strict=True))
            start, stop = zip(*ends, strict=True)
            boxes[index] = Box(start, stop, shape)
        return boxes

    def under(self, box: Box) -> Iterator[Triple]:
        """Yield the indices of the chunks that overlap a box."""
        ranges = (
            range(bisect.bisect_right(cuts, start) - 1, bisect.bisect_left(cuts, stop))
            for cuts, start, stop in zip(self._cuts, box.start, box.stop, strict=True)
        )
        return itertools.product(*ranges)

    @functools.cached_property
    def _cuts(self) -> list[list[int]]:
        return [list(itertools.accumulate(lengths, initial=0)) for lengths in self.chunks]

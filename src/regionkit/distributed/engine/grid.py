"""Where chunks lie. Every position has three axes, (z, y, x); a 2-D image has one slice."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator

import numpy as np

from regionkit._core.box import Box, Triple
from regionkit._core.grid import TileGrid


@dataclasses.dataclass(frozen=True)
class ChunkGrid:
    """The chunks of an image."""

    chunks: tuple[tuple[int, ...], ...]
    """The chunks' lengths along each of three axes."""
    ndim: int
    """2 or 3: the number of axes that labels of this image have."""

    @classmethod
    def of(cls, tiles: TileGrid, ndim: int) -> "ChunkGrid":
        return cls(tuple(tuple(np.diff(cuts).tolist()) for cuts in tiles.cuts), ndim)

    @property
    def shape(self) -> Triple:
        return self._tiles.shape

    @property
    def size(self) -> int:
        return self._tiles.size

    @property
    def boxes(self) -> dict[Triple, Box]:
        """Each chunk's box by the chunk's index, in raster order."""
        return self._tiles.boxes

    def under(self, box: Box) -> Iterator[Triple]:
        """Yield the indices of the chunks that overlap a box."""
        return self._tiles.under(box)

    @functools.cached_property
    def _tiles(self) -> TileGrid:
        return TileGrid(tuple(tuple(itertools.accumulate(it, initial=0)) for it in self.chunks))

"""A grid of tiles over an image, and the tree of ever larger boxes above it."""

import bisect
import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from regionkit._core.box import Box, Triple
from regionkit._core.threads import parallel_map

Value = TypeVar("Value")


@dataclasses.dataclass(frozen=True)
class TileGrid:
    cuts: tuple[tuple[int, ...], ...]
    """Where the tiles begin along z, y and x, and where the last ends."""

    @staticmethod
    def regular(shape: Sequence[int], side: int) -> "TileGrid":
        """Cut at multiples of a side, as chunks usually are. The last has up to a half more."""
        return TileGrid(tuple((*range(0, max(n - side // 2, 1), side), n) for n in shape))

    @property
    def shape(self) -> Triple:
        return tuple(cuts[-1] for cuts in self.cuts)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @functools.cached_property
    def boxes(self) -> dict[Triple, Box]:
        """Each tile's box by the tile's index, in raster order."""
        shape, boxes = self.shape, {}
        for index in np.ndindex(*(len(cuts) - 1 for cuts in self.cuts)):
            ends = (cuts[at : at + 2] for cuts, at in zip(self.cuts, index, strict=True))
            start, stop = zip(*ends, strict=True)
            boxes[index] = Box(start, stop, shape)
        return boxes

    def under(self, box: Box) -> Iterator[Triple]:
        """Yield the indices of the tiles that overlap a box."""
        ranges = (
            range(bisect.bisect_right(cuts, start) - 1, bisect.bisect_left(cuts, stop))
            for cuts, start, stop in zip(self.cuts, box.start, box.stop, strict=True)
        )
        return itertools.product(*ranges)

    def coarser(self, factor: int) -> "TileGrid":
        """Return the grid each of whose tiles holds up to ``factor`` of these along each axis."""
        return TileGrid(tuple((*cuts[:-1:factor], cuts[-1]) for cuts in self.cuts))

    def reduce(
        self,
        start: Callable[[Triple], Value],
        join: Callable[[Box, list[Value]], Value],
        factor: int,
    ) -> Value:
        """Start a value for each index, and join those in ever `coarser` boxes, on threads."""
        grid, values = self, parallel_map(start, self.boxes)
        while len(values) > 1:
            by_index, coarser = dict(zip(grid.boxes, values, strict=True)), grid.coarser(factor)
            families = [
                (box, [by_index[it] for it in grid.under(box)]) for box in coarser.boxes.values()
            ]
            grid, values = coarser, parallel_map(lambda family: join(*family), families)
        return values[0]

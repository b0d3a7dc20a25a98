"""Grow the forest in a box, tile by tile on threads."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, label_dtype
from regionkit._core.box import Box
from regionkit._core.ids import look_up
from regionkit._core.threads import parallel_map
from regionkit.segmentation.watershed.links import Links, join_tiles
from regionkit.segmentation.watershed.tile import TileTrees

TILE_SIZE = 3 << 15  # small enough for the cache; chosen by trial
_VOLUME_FACTOR = 3  # in a volume, far more of a tile's pixels lie on its faces


class SpanningForest(NamedTuple):
    """The trees of a box, and the links that only a larger box can decide."""

    box: Box
    tiles: Sequence[TileTrees]
    links: Links

    @property
    def names(self) -> Array:
        """The names of each tile's trees in turn. One name may come many times."""
        return np.concatenate([tile.names for tile in self.tiles])

    def numbered(self) -> tuple[Labels, Array]:
        """Return the box's pixels as rows of a table of distinct names, whose row 0 is 0."""
        names, rows = np.unique(self.names, return_inverse=True)
        zero = int(np.searchsorted(names, 0))
        rows = (rows - zero) % len(names)
        return self.paint(rows.astype(label_dtype(len(names)))), np.roll(names, -zero)

    def paint(self, values: Array) -> Array:
        """Return the box's pixels, given a value for each of ``names``."""
        pixels = np.empty(self.box.shape, values.dtype)
        tables = np.split(
            values, np.cumsum([len(tile.names) for tile in self.tiles[:-1]], dtype=int)
        )

        def paint_tile(item: tuple[TileTrees, Array]) -> None:
            tile, table = item
            window = tile.box.overlapping
            pixels[tile.box.within(self.box)] = look_up(table, tile.numbers)[
                tile.box.within(window)
            ]

        parallel_map(paint_tile, zip(self.tiles, tables, strict=True))
        return pixels


def tiles_of(box: Box) -> list[Box]:
    """Return the tiles in which a box is worked on."""
    return box.tiles(TILE_SIZE * (_VOLUME_FACTOR if box.shape[0] > 1 else 1))


def grow_forest(box: Box, grow: Callable[[Box], tuple[TileTrees, Links]]) -> SpanningForest:
    """Call ``grow`` on each tile of a box, and join the results."""
    tiles, parts = zip(*parallel_map(grow, tiles_of(box)), strict=True)
    renaming, links = join_tiles(box, parts)
    return SpanningForest(
        box, [tile._replace(names=renaming.apply(tile.names)) for tile in tiles], links
    )

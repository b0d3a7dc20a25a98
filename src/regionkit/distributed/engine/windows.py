"""Chunks with halos, of any width on any chunking."""

import functools
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.box import Box, Halo
from regionkit.distributed.engine.chunks import Layer, PerChunk, map_chunks
from regionkit.distributed.engine.grid import ChunkGrid

Data = TypeVar("Data")


class Tile(NamedTuple, Generic[Data]):
    """A chunk with its halo."""

    data: Data
    """The pixels of the whole window."""
    box: Box
    """The chunk."""
    window: Box
    """The chunk and its halo, which ends at the image's border and is never padded."""

    @property
    def core(self) -> tuple[slice, ...]:
        """The slices that pick the chunk from the window."""
        return self.box.within(self.window)


def tiles(blocks: PerChunk[Array], halo: Halo, after: Halo | None = None) -> PerChunk[Tile[Array]]:
    """Give each (Z, H, W, ...) block its halo. ``after`` is the width at the far ends, if other."""
    grid = blocks.grid
    if not np.any(halo) and not np.any(after):
        return map_chunks(Tile, blocks, grid, grid)
    return windows_for(grid, blocks, lambda box: box.grown(halo, after))


def windows_for(
    grid: ChunkGrid, blocks: PerChunk[Array], locate: Callable[[Box], Box]
) -> PerChunk[Tile[Array]]:
    """Give each chunk of a grid the window ``locate(box)`` of blocks, which may lie on another."""
    layer = Layer("halo", blocks)
    for index, box in grid.boxes.items():
        window = locate(box)
        places, parts = [], []
        for near in blocks.grid.under(window):
            source = blocks.grid.boxes[near]
            shared, part = source.overlap(window), blocks.key(near)
            if shared != source:  # a task of its own, so that only the strip waits and travels
                cut = functools.partial(_cut, shared.within(source))
                part = layer.add((*index, *near), cut, part)
            places.append(shared.within(window))
            parts.append(part)
        layer.add(index, functools.partial(_assemble, box, window, places), *parts)
    return layer.per_chunk(grid)


def _cut(slices: tuple[slice, ...], block: Array) -> Array:
    return block[slices].copy()


def _assemble(box: Box, window: Box, places: list[tuple[slice, ...]], *parts: Array) -> Tile[Array]:
    data = np.empty(window.shape + parts[0].shape[3:], np.result_type(*{p.dtype for p in parts}))
    for place, part in zip(places, parts, strict=True):
        data[place] = part
    return Tile(data, box, window)

"""The compressed strips or tiles of a TIFF of labels, made by tasks and yielded in file order."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import TypeAlias

import imagecodecs
import numpy as np
from numpy.typing import DTypeLike

from regionkit._core.arrays import Array
from regionkit._core.box import Triple
from regionkit.distributed.engine.chunks import Layer, PerChunk, map_chunks
from regionkit.distributed.engine.grid import ChunkGrid
from regionkit.distributed.engine.pieces import RunLengths
from regionkit.distributed.engine.streaming import stream

TILE = 256
_STRIP_PIXELS = 1 << 17  # as in tifffile's own compressed strips of 16 bits
_DECODED_PIXELS = 1 << 22  # at a time, however wide the image

Segments: TypeAlias = list[list[list[bytes]]]
"""Those of one block, by slice, row and column."""


def rows_per_strip(grid: ChunkGrid) -> int:
    """Return a height at which no strip spans two rows of chunks."""
    heights = grid.chunks[1]
    common = math.gcd(*heights[:-1]) or heights[0]
    most = min(common, max(1, _STRIP_PIXELS // grid.shape[2]))
    return most if len(heights) == 1 else next(n for n in range(most, 0, -1) if common % n == 0)


def encoded_strips(runs: PerChunk[RunLengths], dtype: DTypeLike) -> Iterator[bytes]:
    """Yield strips. A task takes a row of chunks as runs, since as pixels it may be huge."""
    depths, heights, widths = runs.grid.chunks
    bands = ChunkGrid((depths, heights, (sum(widths),)), runs.grid.ndim)
    layer = Layer("strips", runs)
    rows = rows_per_strip(runs.grid)
    for (z, y, _), box in bands.boxes.items():
        work = functools.partial(_encode_strips, box.shape, widths, rows, dtype)
        layer.add((z, y, 0), work, *(runs.key((z, y, x)) for x in range(len(widths))))
    return _in_file_order(layer.per_chunk(bands))


def encoded_tiles(blocks: PerChunk[Array], dtype: DTypeLike) -> Iterator[bytes]:
    """Yield the tiles of blocks that each hold whole ones."""
    return _in_file_order(map_chunks(_encode_tiles, blocks, dtype))


def _encode_strips(
    shape: Triple, widths: tuple[int, ...], rows: int, dtype: DTypeLike, *chunks: RunLengths
) -> Segments:
    depth, height, width = shape
    ends = [np.cumsum(runs.lengths, dtype=np.int64) for runs in chunks]
    step = rows * max(1, _DECODED_PIXELS // (rows * width))
    segments: Segments = [[] for _ in range(depth)]
    for z, y in itertools.product(range(depth), range(0, height, step)):
        first, stop = z * height + y, z * height + min(y + step, height)
        parts = [
            _decode(runs, own_ends, first * across, stop * across).reshape(-1, across)
            for runs, own_ends, across in zip(chunks, ends, widths, strict=True)
        ]
        pixels = np.concatenate(parts, axis=1, dtype=dtype)
        segments[z] += [[_deflate(pixels[at : at + rows])] for at in range(0, len(pixels), rows)]
    return segments


def _decode(runs: RunLengths, ends: Array, start: int, stop: int) -> Array:
    """Return the pixels from ``start`` to ``stop`` in raster order."""
    first, last = np.searchsorted(ends, [start, stop - 1], side="right")
    lengths = np.diff(ends[first : last + 1].clip(max=stop), prepend=start)
    return np.repeat(runs.values[first : last + 1], lengths)


def _encode_tiles(block: Array, dtype: DTypeLike) -> Segments:
    def encode(z: int, y: int, x: int) -> bytes:
        part = block[z, y : y + TILE, x : x + TILE]
        tile = np.zeros((TILE, TILE), dtype)
        tile[: part.shape[0], : part.shape[1]] = part
        return _deflate(tile)

    ys, xs = (range(0, length, TILE) for length in block.shape[1:])
    return [[[encode(z, y, x) for x in xs] for y in ys] for z in range(len(block))]


def _deflate(pixels: Array) -> bytes:
    return bytes(imagecodecs.deflate_encode(pixels.tobytes(), level=1))


def _in_file_order(segments: PerChunk[Segments]) -> Iterator[bytes]:
    """Yield segments by slice and row, holding only the chunks that one row or slice spans."""
    depths, heights, widths = segments.grid.chunks
    chunks = stream(segments)
    for depth in depths:
        bands = (list(itertools.islice(chunks, len(widths))) for _ in heights)
        slab = bands if depth == 1 else list(bands)
        for z in range(depth):
            for band in slab:
                for row in zip(*(chunk[z] for chunk in band), strict=True):
                    yield from itertools.chain(*row)

"""Footprints as Dask labels, in which each chunk is painted from the runs that reach it."""

import itertools
from typing import Any

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.box import Box
from regionkit.distributed.engine.chunks import from_values, grid_of, map_chunks, to_array
from regionkit.image.image import Image
from regionkit.regions.footprints.result import Footprints


def paint_like(like: Image, footprints: Footprints, ids: Labels) -> Any:
    pixels = like.select(time=0).bands
    grid = grid_of(pixels.ndim - 1, pixels)
    row_cuts, column_cuts = (np.cumsum([0, *lengths]).tolist() for lengths in grid.chunks[1:])
    by_row = np.argsort(footprints.rows, kind="stable")
    strips = np.split(by_row, np.searchsorted(footprints.rows[by_row], row_cuts[1:-1]))
    parts = {}
    for y, runs in enumerate(map(np.sort, strips)):
        starts, stops = footprints.starts[runs], footprints.stops[runs]
        for x, (left, right) in enumerate(itertools.pairwise(column_cuts)):
            reaching = runs[(starts < right) & (stops > left)]
            part, owners = footprints.window(
                slice(*row_cuts[y : y + 2]), slice(left, right), reaching
            )
            parts[y, x] = part, ids[owners]
    given = from_values(grid, {index: parts[index[1], index[2]] for index in grid.boxes})
    return to_array(map_chunks(_paint_chunk, given, grid), ids.dtype)


def _paint_chunk(part: tuple[Footprints, Labels], box: Box) -> Array:
    footprints, ids = part
    return np.tile(footprints.paint(ids), (box.shape[0], 1, 1))

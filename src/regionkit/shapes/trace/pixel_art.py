"""Sprites and barcodes, whose steps are the drawing and must not be smoothed."""

import numpy as np

from regionkit.shapes.beziers.arcs import Arcs
from regionkit.shapes.beziers.samples import Edge

_LEAST_SHIFT = 0.01  # pixels; any more is antialiasing
_MOST_SINGLE_STEPS = 0.02  # of the straight runs; every slope in pixels of one has many
_SPRITE_PIXELS = 64 * 64
_MOST_SPRITE_ARC = 16  # pixel sides, on average


def is_pixel_art(arcs: Arcs, edge: Edge, n_pixels: int) -> bool:
    """Tell whether a picture has no antialiasing, and is made of blocks or is tiny and busy."""
    if not (np.abs(edge.shifts) < _LEAST_SHIFT).all():
        return False
    runs = np.delete(np.abs(np.diff(arcs.points, axis=0)).sum(axis=1), arcs.offsets[1:-1] - 1)
    is_blocky = np.count_nonzero(runs == 1) < _MOST_SINGLE_STEPS * len(runs)
    is_busy = runs.sum() < _MOST_SPRITE_ARC * len(arcs.junctions)
    return bool(is_blocky or (is_busy and n_pixels <= _SPRITE_PIXELS))

"""Tell curves that were traced from pixels, or measured, from curves with exact vertices.

Every test holds at any position, rotation and scale. The thresholds were chosen by trial.
"""

import math

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.shapes.curves.batch import Curves, Edges

_ANGLE_ROUNDING = 1e-5
# Below these two, a figure of right angles, such as a cross, counts as exact.
_LEAST_PIXELS_AROUND = 24
_LEAST_STAIRS = 4
GENTLE_TURN = math.radians(25)
_LEAST_INFLECTIONS = 12
_INFLECTION_SHARE = 0.17  # of all turns
_SHORT_EDGE = 0.02  # as a share of the curve's extent


def mask_pixel_sizes(curves: Curves, edges: Edges) -> Array:
    """Return the pixel size of each curve that was traced from a mask, and 0 for the others.

    Such a curve turns only by multiples of 45°, both ways, and often after a single pixel.
    """
    firsts = curves.offsets[:-1]
    eighths = np.rint(edges.turns / (np.pi / 4))
    is_on_grid = np.abs(edges.turns - eighths * (np.pi / 4)) < _ANGLE_ROUNDING
    shortest = np.minimum.reduceat(np.where(edges.lengths > 0, edges.lengths, np.inf), firsts)
    # An outline through the middles of pixel sides cuts corners with edges of 1/√2 pixels.
    sizes = np.where(np.logical_or.reduceat(eighths % 2 == 1, firsts), math.sqrt(2), 1) * shortest
    is_stair = (edges.lengths < 1.5 * curves.spread(sizes)) & _is_inflection(curves, eighths)
    is_traced = (
        np.logical_and.reduceat(is_on_grid, firsts)
        & (curves.total(is_stair) >= _LEAST_STAIRS)
        & (curves.total(edges.lengths) > (_LEAST_PIXELS_AROUND - 0.5) * sizes)
    )
    return np.where(is_traced, sizes, 0.0)


def grey_pixel_sizes(curves: Curves, edges: Edges) -> Array:
    """Return about the pixel size of each curve that was traced from a grey image, or else 0.

    Such a curve is evenly sampled, and keeps turning slightly one way and the other.
    """
    counts = np.diff(curves.offsets)
    signs = np.sign(edges.turns) * (np.abs(edges.turns) > _ANGLE_ROUNDING)
    inflections = curves.total(_is_inflection(curves, signs))
    is_traced = (
        _is_evenly_sampled(curves, edges, counts, least_edges=48, longest_edge=2.13)
        & (curves.total(np.abs(edges.turns)) <= GENTLE_TURN * counts)
        & (inflections >= _LEAST_INFLECTIONS)
        & (inflections >= _INFLECTION_SHARE * curves.total(np.abs(signs)))
    )
    return np.where(is_traced, curves.total(edges.lengths) / counts, 0.0)


def is_measured(curve: Curves, edges: Edges, extent: float) -> bool:
    """Tell whether one curve's points are samples of a shape, and so may be noisy.

    This is wider than ``grey_pixel_sizes``, which must spare exact polygons from blurring.
    """
    count = len(edges.lengths) - (not curve.closed)
    if not _is_evenly_sampled(curve, edges, count, least_edges=16, longest_edge=4.0)[0]:
        return False
    is_fine = edges.lengths.sum() / count <= _SHORT_EDGE * extent
    return bool(is_fine or np.median(np.abs(edges.turns)) <= GENTLE_TURN)


def _is_evenly_sampled(
    curves: Curves, edges: Edges, counts: Array | int, least_edges: int, longest_edge: float
) -> Mask:
    """Tell which curves have many edges, and none over ``longest_edge`` times their mean."""
    longest = np.maximum.reduceat(edges.lengths, curves.offsets[:-1])
    means = curves.total(edges.lengths) / counts
    is_even: Mask = (counts >= least_edges) & (longest <= longest_edge * means)
    return is_even


def _is_inflection(curves: Curves, turns: Array) -> Mask:
    """Tell for each edge whether the curve turns opposite ways at its two ends."""
    following = np.roll(turns, -1)
    following[curves.offsets[1:] - 1] = turns[curves.offsets[:-1]]
    is_reversed: Mask = turns * following < 0
    return is_reversed

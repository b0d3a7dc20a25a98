"""Edges are stored as (axis, z, y, x), each with the earlier of its two pixels."""

from collections.abc import Sequence

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.jit import inline


def cut_edges(weights: Array, valid: Mask | None) -> Array:
    """Remove, in place, the edges that leave the array or touch a missing pixel."""
    for axis, (earlier, later) in enumerate(edge_ends(len(weights))):
        weights[axis].swapaxes(0, axis - len(weights))[-1] = np.inf
        if valid is not None:
            np.copyto(weights[axis][earlier], np.inf, where=~(valid[earlier] & valid[later]))
    return weights


def edge_ends(ndim: int) -> list[tuple[tuple[slice, ...], tuple[slice, ...]]]:
    """Return the (z, y, x) slices of the earlier and later ends of the edges along each axis."""
    before = [(slice(None),) * axis for axis in range(3 - ndim, 3)]
    return [((*others, slice(None, -1)), (*others, slice(1, None))) for others in before]


def strides_of(shape: Sequence[int], ndim: int) -> Array:
    """Return the flat step along each of the last ``ndim`` axes of a (z, y, x) array."""
    return np.array([shape[1] * shape[2], shape[2], 1][-ndim:], np.intp)


@inline
def row_of_edges(weights: Array, along: int, z: int, y: int) -> tuple[Array, tuple[int, int, int]]:
    """Remove a row's edges that leave the array. Return the others, and their (z, y, x) step."""
    n_axes, depth, height, width = weights.shape
    axis = along + 3 - n_axes
    dz, dy, dx = int(axis == 0), int(axis == 1), int(axis == 2)
    count = width - dx if z + dz < depth and y + dy < height else 0
    row = weights[along, z, y]
    row[count:] = np.inf
    return row[:count], (dz, dy, dx)

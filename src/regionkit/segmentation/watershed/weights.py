"""Edge weights: float32 (axis, z, y, x), from each pixel to the next. Infinity is no edge."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Array, Mask, frozen
from regionkit._core.box import Box, Triple
from regionkit._core.jit import inline, kernel
from regionkit._core.neighbours import edge_ends
from regionkit.image.colour import feature_planes
from regionkit.image.foreign import as_array
from regionkit.image.planes import Planes, plane_units, to_planes
from regionkit.image.raster import Raster
from regionkit.image.smoothing import axis_sigmas, gaussian, halo


class SmoothedImage(NamedTuple):
    """An image, or a part of one, with the blur that is applied to each box taken from it."""

    raster: Raster
    box: Box
    """Where the raster lies in the whole image, whose ``value_range`` it has."""
    sigma: float

    def valid(self, box: Box) -> Mask | None:
        """Return the valid pixels of a box, or None if that is all."""
        if self.raster.valid is None:
            return None
        valid = self.raster.valid[box.within(self.box)]
        return None if valid.all() else frozen(valid)

    def features(self, box: Box) -> tuple[Planes, Box]:
        """Return smoothed CIELAB or scaled bands, exact in a box, and the box that they cover."""
        padded = box.grown(halo(self._sigmas))
        planes = feature_planes(self.raster, padded.within(self.box), self.raster.value_range)
        return gaussian(planes, self._sigmas, self.valid(padded)), padded

    def heights(self, box: Box) -> Array:
        """Return a box's only band, smoothed."""
        padded = box.grown(halo(self._sigmas))
        units = plane_units(self.raster.value_range)
        planes = to_planes(self.raster.samples, padded.within(self.box), units)
        return frozen(gaussian(planes, self._sigmas, self.valid(padded))[0][box.within(padded)])

    @property
    def _sigmas(self) -> tuple[float, float, float]:
        return axis_sigmas(self.sigma, self.raster.spacing, self.raster.ndim)


def contrast_weights(smoothed: SmoothedImage, box: Box) -> Array:
    """Weigh each edge of a box by the distance between its pixels' colours."""
    planes, padded = smoothed.features(box)
    weights, valid = np.empty((smoothed.raster.ndim, *box.shape), np.float32), smoothed.valid(box)
    _colour_distances(frozen(planes), tuple(part.start for part in box.within(padded)), weights)
    return weights if valid is None else cut_edges(weights, valid)


def relief_weights(heights: Array, ndim: int, valid: Mask | None) -> Array:
    """Weigh each edge by its higher end: the level at which water crosses it."""
    weights = np.empty((ndim, *heights.shape), np.float32)
    for along, (earlier, later) in zip(weights, edge_ends(ndim), strict=True):
        np.maximum(heights[earlier], heights[later], out=along[earlier])
    return cut_edges(weights, valid)


def as_edge_weights(weights: Sequence[ArrayLike], shape: tuple[int, ...]) -> Array:
    """Check one array of edge weights an axis, and stack them. Dask arrays stay lazy."""
    wanted = [
        tuple(size - (axis == along) for axis, size in enumerate(shape))
        for along in range(len(shape))
    ]
    arrays = [as_array(along) for along in weights] if isinstance(weights, Sequence) else []
    if [array.shape for array in arrays] != wanted:
        given = [array.shape for array in arrays] or type(weights).__name__
        raise ValueError(
            f"weights must be a list of one array an axis, shaped as np.diff along it: {wanted}, "
            f"not {given}"
        )
    if any(array.dtype.kind not in "biuf" for array in arrays):
        raise TypeError(f"weights must be real numbers, not {[str(a.dtype) for a in arrays]}")
    pads = [[(0, int(axis == along)) for axis in range(len(shape))] for along in range(len(shape))]
    stacked = np.stack(
        [np.pad(array.astype(np.float32), pad) for array, pad in zip(arrays, pads, strict=True)]
    )
    return stacked if len(shape) == 3 else stacked[:, None]


def given_weights(weights: Array, valid: Mask | None) -> Array:
    """Return a box's own copy of the caller's weights, in which NaN too is no edge."""
    return cut_edges(np.ascontiguousarray(np.fmin(weights, np.float32(np.inf))), valid)


def cut_edges(weights: Array, valid: Mask | None) -> Array:
    """Remove, in place, the edges that leave the array or touch a missing pixel."""
    for axis, (earlier, later) in enumerate(edge_ends(len(weights))):
        weights[axis].swapaxes(0, axis - len(weights))[-1] = np.inf
        if valid is not None:
            np.copyto(weights[axis][earlier], np.inf, where=~(valid[earlier] & valid[later]))
    return weights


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


@kernel
def _colour_distances(planes: Planes, corner: Triple, weights: Array) -> None:
    """Fill ``weights`` with the distances between neighbours in the planes, from a corner on."""
    for along in range(len(weights)):
        for z in range(weights.shape[1]):
            for y in range(weights.shape[2]):
                squares, (dz, dy, dx) = row_of_edges(weights, along, z, y)
                squares[:] = 0
                at_z, at_y = z + corner[0], y + corner[1]
                for channel in range(len(planes) if squares.size else 0):
                    here = planes[channel, at_z, at_y, corner[2] :]
                    there = planes[channel, at_z + dz, at_y + dy, corner[2] + dx :]
                    for x in range(squares.size):
                        squares[x] += (here[x] - there[x]) * (here[x] - there[x])
                for x in range(squares.size):
                    squares[x] = np.sqrt(squares[x])

"""The grid of anchors, and the weights."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, frozen
from regionkit._core.box import Box, Triple
from regionkit.image.raster import RasterInfo
from regionkit.segmentation.superpixels.plan import DEFAULT_COMPACTNESS, doubling_blocks
from regionkit.segmentation.superpixels.quick.features import Features, choose_features

# All chosen by trial, on the train split of BSDS500.
_LEAST_ANCHORS = 3.5  # along a region's side
_SPACE_WEIGHT = 0.7  # for a distance of one region's side
_SMOOTHNESS = 1.0  # for each neighbour with the other label
_WEIGHT_GROWTH = 30.0  # of those two, from a compactness of 0.5 to 1
# Missing anchors cost as much as valid ones, so a larger grid must be valid in this share.
_CHEAP_ANCHORS = 1 << 18
_LEAST_VALID_SHARE = 0.1


class QuickPlan(NamedTuple):
    n: int
    shape: Triple
    strides: tuple[Triple, ...]
    """From 1 up to those of the anchors, which lie at their multiples and on the last pixel."""
    features: Features
    space_weights: Array
    """For squared distances in pixels along z, y and x."""
    smoothness: float
    is_masked: bool

    def anchor_box(self, pixels: Box, halo: int = 0) -> Box:
        """Return the anchors that enclose some pixels."""
        strides = self.strides[-1]
        start = tuple(at // stride for at, stride in zip(pixels.start, strides, strict=True))
        return Box(start, grid_shape(pixels.stop, strides), grid_shape(self.shape, strides)).grown(
            halo
        )

    def anchors_in(self, pixels: Box) -> Box:
        """Return the anchors that lie among some pixels. There may be none."""
        counts = grid_shape(self.shape, self.strides[-1])
        start, stop = (
            tuple(
                count if at == size else -(-at // stride)
                for at, size, stride, count in zip(
                    end, self.shape, self.strides[-1], counts, strict=True
                )
            )
            for end in (pixels.start, pixels.stop)
        )
        return Box(start, stop, counts)

    def pixel_box(self, anchors: Box) -> Box:
        """Return the pixels from the first to the last of some anchors."""
        strides = np.array(self.strides[-1])
        stop = np.minimum((np.array(anchors.stop) - 1) * strides + 1, self.shape)
        return Box(tuple((strides * anchors.start).tolist()), tuple(stop.tolist()), self.shape)


def plan_quick(raster: RasterInfo, n: int, compactness: float) -> QuickPlan | None:
    """Plan n regions. Return None if the grid would be large and nearly all on missing pixels."""
    shape = (1,) * (3 - len(raster.shape)) + raster.shape
    axes = [axis for axis in range(3) if shape[axis] > 1] or [2]
    area = raster.n_valid / n
    strides = doubling_blocks(shape, raster.spacing, area / _LEAST_ANCHORS ** len(axes))
    is_large = math.prod(grid_shape(shape, strides[-1])) > _CHEAP_ANCHORS
    if is_large and raster.n_valid < _LEAST_VALID_SHARE * math.prod(shape):
        return None
    side = _region_side(
        area * math.prod(raster.spacing[axis] for axis in axes),
        [shape[axis] * raster.spacing[axis] for axis in axes],
    )
    growth = _WEIGHT_GROWTH ** (2 * (compactness - DEFAULT_COMPACTNESS))
    space_weights = frozen(
        [growth * _SPACE_WEIGHT * (it / side) ** 2 for it in raster.spacing], "f4"
    )
    is_masked = raster.n_valid < math.prod(shape)
    return QuickPlan(
        n, shape, strides, choose_features(raster), space_weights, growth * _SMOOTHNESS, is_masked
    )


def _region_side(volume: float, extents: list[float]) -> float:
    """Return the side of a cube of this volume, which spreads out where the image is thinner."""
    thinnest, *others = sorted(extents)
    side: float = volume ** (1 / len(extents))
    return _region_side(volume / thinnest, others) if others and thinnest < side else side


def grid_shape(shape: Triple, strides: Triple) -> Triple:
    """Return how many anchors it takes to reach the last pixel."""
    return tuple(-(-(size - 1) // stride) + 1 for size, stride in zip(shape, strides, strict=True))

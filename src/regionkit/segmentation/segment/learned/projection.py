"""Any bands as the three colours that the network knows, and what those leave unseen."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit.image.colour import to_features
from regionkit.image.planes import Planes
from regionkit.image.raster import RasterInfo
from regionkit.image.scaling import Scaling
from regionkit.segmentation.segment.leaf_sums import MEAN_LIMITS

MID_GREY = 50
LAB_UNIT = 15
"""The model sees lightness from mid-grey, and all of CIELAB in these units."""
# Chosen by trial, on generated fields.
_LIGHTNESS_SPAN = 90  # of the first component, between its 1st and 99th percentiles
_WIDEST_PLAIN = 2  # where many bands agree the first is wider, but the others shrink no further
_MOST_UNSEEN_NOISE = 10  # CIELAB units; no network tells edges from noise in these components
# Of many bands, the components that hardly rise above the median one would only add up to noise.
_FEWEST_COMPONENTS = 12
_OVER_MEDIAN = 1.5


class Projection(NamedTuple):
    """A photograph's colours go to CIELAB, and other bands to their principal components."""

    scaling: Scaling
    centre: Array
    axes: Array
    """Orthonormal rows, by falling variance."""
    gains: Array
    """The CIELAB units of a step along each axis."""

    @classmethod
    def of(cls, raster: RasterInfo) -> "Projection":
        scaling, count = raster.scaling, len(raster.scaling.bands)
        plain = cls(scaling, np.full(count, 0.5), np.eye(count), np.full(count, _LIGHTNESS_SPAN))
        if scaling.is_photo:
            return plain
        points = scaled_samples(raster)
        points = points[((points > MEAN_LIMITS[0]) & (points < MEAN_LIMITS[1])).all(axis=1)]
        if len(points) < 2:
            return plain
        # Clipped, so that a cloud's fringe does not turn the axes.
        variances, columns = np.linalg.eigh(np.atleast_2d(np.cov(points.clip(0, 1).T)))
        n_clear = np.count_nonzero(variances > _OVER_MEDIAN * np.median(variances))
        axes = columns.T[::-1][: max(n_clear, _FEWEST_COMPONENTS)]
        axes = axes * np.where(axes.sum(axis=1, keepdims=True) < 0, -1, 1)
        middle = np.median(points, axis=0)
        low, high = np.quantile((points - middle) @ axes[0], [0.01, 0.99])
        width = max(high - low, 1)
        gains = np.full(len(axes), _LIGHTNESS_SPAN / min(width, _WIDEST_PLAIN))
        gains[0] = _LIGHTNESS_SPAN / width
        noise = raster.lattice.noise[scaling.bands] * scaling.gains
        gains[3:] /= max(np.linalg.norm(gains[3:, None] * axes[3:] * noise) / _MOST_UNSEEN_NOISE, 1)
        return cls(scaling, middle + axes[0] * (low + high) / 2, axes, gains)

    @property
    def n_unseen(self) -> int:
        return max(len(self.axes) - 3, 0)

    def to_lab(self, planes: Planes) -> Planes:
        """Turn (K, ...) scaled planes into three of colour. They are used up."""
        lab = np.zeros((3, *planes.shape[1:]), np.float32)
        if self.scaling.is_photo:
            lab[: len(planes)] = to_features(planes, is_photo=True)
            return lab
        lab[0] = MID_GREY
        weights = (self.gains[:, None] * self.axes)[:3].T.astype(np.float32)
        # Band by band: a matrix product would round differently on other chunks.
        for plane, centre, column in zip(planes, self.centre.tolist(), weights, strict=True):
            np.clip(plane, *MEAN_LIMITS, out=plane)
            plane -= centre
            for colour, weight in zip(lab, column, strict=False):
                colour += weight * plane
        return lab

    def components(self, means: Array) -> tuple[Array, Array]:
        """Return the first three components of scaled means, and the rest in the model's units."""
        if self.scaling.is_photo:
            return means / math.sqrt(len(self.axes)), means[:, :0]
        scores = np.einsum("nk,ck->nc", means - self.centre, self.axes) * self.gains
        return scores[:, :3] / _LIGHTNESS_SPAN, scores[:, 3:] / LAB_UNIT


def scaled_samples(raster: RasterInfo, count: int | None = None) -> Array:
    """Return (N, K) scaled samples of the lattice, or about ``count`` of them, with all bands."""
    samples = raster.lattice.samples[:, 0]
    step = max(round(math.sqrt(samples[0].size / count)), 1) if count else 1
    points = raster.scaling.apply(samples[:, ::step, ::step].reshape(len(samples), -1).T)
    complete: Array = points[~np.isnan(points).any(axis=1)]
    return complete

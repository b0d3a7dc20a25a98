"""From nuclei to cells and spots."""

import dataclasses
import math
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

import regionkit as rk
from regionkit._core.arrays import Array, Labels, Mask
from regionkit.cli.commands.cells.background import find_background
from regionkit.image.planes import to_planes
from regionkit.image.smoothing import axis_sigmas, gaussian

_SHOWN_QUANTILES = (0.05, 0.99)


class Compartments(NamedTuple):
    """The parts of one image's cells. A nucleus has its cell's id."""

    nuclei: Labels
    cells: Labels
    steps: Array
    """A pixel's sides, in units of the shortest."""
    diameter: float
    """That of a typical nucleus, in those units."""
    spots: Labels | None = None
    cell_threshold: float | None = None

    @classmethod
    def around(cls, nuclei: Labels, image: rk.Image) -> Self:
        spacing = np.array(image.spacing or (1.0,) * nuclei.ndim)
        steps = spacing / spacing.min()
        table = rk.measure(nuclei, properties="diameter", spacing=steps.tolist())
        diameters = table["equivalent_diameter"]
        return cls(nuclei, nuclei, steps, float(np.median(diameters)) if len(diameters) else 0.0)

    def with_cells(
        self,
        stain: rk.Image | None,
        distance: float | None,
        threshold: float | None,
        valid: Mask | None,
    ) -> Self:
        """Grow the nuclei over the stained pixels, or without a stain by a distance."""
        spacing = self.steps.tolist()
        if stain is None:
            reach = self.diameter / 2 if distance is None else distance
            return self._replace(cells=rk.expand(self.nuclei, reach, mask=valid, spacing=spacing))
        values, valid = _values(stain)
        smooth = smoothed(stain)
        beside = rk.expand(self.nuclei, max(2, self.diameter / 4), spacing=spacing) != self.nuclei
        if not (beside := beside & valid).any():
            return self._replace(cell_threshold=math.nan)
        background, margin = find_background(values, smooth, valid, beside)
        level = background + margin if threshold is None else threshold
        is_stained = (smooth > level) | (self.nuclei > 0)
        # A gap that is smaller than a nucleus is a dim spot in a cell.
        gaps = rk.components(~is_stained, connectivity=2 * values.ndim)
        nucleus_size = int(np.count_nonzero(self.nuclei) // self.nuclei.max())
        inside = (rk.remove_small(gaps, nucleus_size) == 0) & valid
        # In logarithms, a bright cell pays no more for its slopes than a dim one.
        guide = np.log(np.maximum(values - background, 0) + (margin or 1))
        grown = rk.expand(
            self.nuclei, distance, image=guide, mask=inside, spacing=spacing, channel_axis=None
        )
        return self._replace(cells=grown, cell_threshold=float(np.mean(level)))

    def with_spots(self, stain: rk.Image, diameter: float | None, threshold: float | None) -> Self:
        """Find spots in the top-hat transform, which takes out all that is wider than a box."""
        values, valid = _values(stain)
        width = self.diameter if diameter is None else diameter
        if width:
            box = 2 * np.ceil(np.minimum(width / self.steps, values.shape) / 2).astype(int) + 1
            # Of the smoothed image, as an opening would follow the noise's lowest values.
            smooth = smoothed(stain)
            floor = ndimage.grey_opening(np.where(valid, smooth, np.inf), box.tolist())
            # A box misses the rounded edges of a cell's haze, so the floor spreads over those.
            floor = ndimage.maximum_filter(np.where(valid, floor, -np.inf), box.tolist())
            values = values - np.where(valid, np.minimum(floor, smooth), 0)
        raised = dataclasses.replace(stain, pixels=values, nodata=None, stored_mask=stain.mask)
        spots = rk.objects(raised, threshold=threshold, dark=False, split_touching=True)
        return self._replace(spots=spots)


def composite(channels: Mapping[str, rk.Image], parts: Compartments) -> rk.Image:
    """Show spots in red, cells in grey and nuclei in blue, each as bright as it is in the cells."""
    colours = {"spot": (1, 0, 0.2), "cell": (0.7, 0.7, 0.7), "nucleus": (0, 0.25, 0.8)}
    places = {"spot": parts.spots, "cell": parts.cells, "nucleus": parts.nuclei}
    rgb = np.zeros((*parts.cells.shape, 3), np.float32)
    for role, channel in channels.items():
        values, valid = _values(channel)
        if (lit := valid & (places[role] != 0)).any() or (lit := valid).any():
            low, high = map(np.quantile, (values[valid], values[lit]), _SHOWN_QUANTILES)
            levels = (values - low).clip(0, high - low) * valid / (high - low or 1)
            rgb += (np.sqrt(levels) if role == "cell" else levels)[..., None] * colours[role]
    return rk.Image((rgb.clip(0, 1) * 255).astype(np.uint8), "ZYXC"[-rgb.ndim :])


def smoothed(channel: rk.Image) -> Array:
    """Blur by one pixel."""
    raster = channel.to_raster()
    sigmas = axis_sigmas(1, raster.spacing, raster.ndim)
    return gaussian(to_planes(raster.samples), sigmas, raster.valid).reshape(raster.shape)


def _values(channel: rk.Image) -> tuple[Array, Mask]:
    """Return floats with 0 for missing pixels, and which are valid."""
    values, valid = channel.bands[..., 0], channel.mask
    valid = np.ones(values.shape, np.bool_) if valid is None else valid
    return np.where(valid, values, 0).astype(np.float32), valid

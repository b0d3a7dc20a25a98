"""How a pixel becomes a point: its colour, in its own units or in CIELAB, and perhaps its place."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.checks import check_choice, check_number
from regionkit._core.threads import parallel_map, spans
from regionkit.cluster.kmeans.lloyd import nearest
from regionkit.cluster.points import LARGEST_VALUE, Floats
from regionkit.image.colour import points_from_lab, points_to_lab
from regionkit.image.missing import valid_rows
from regionkit.image.raster import RasterInfo, kernel_dtype

Space: TypeAlias = Literal["rgb", "lab"]

_VALUES_PER_SPAN = 1 << 16  # half a megabyte of points, which stay in the cache


class PixelBlock(NamedTuple):
    """A box of an image's pixels."""

    samples: Array
    """(Z, H, W, C)."""
    valid: Mask | None
    start: tuple[int, ...] = (0, 0, 0)
    """Where in the image its first pixel lies."""

    def rows(self) -> Array:
        """Return the valid pixels as (N, C) rows."""
        return valid_rows(self.samples, self.valid)

    def spread(self, values: Labels) -> Labels:
        """Lay one label for each valid pixel out as (Z, H, W), with 0 for the others."""
        if self.valid is None:
            return values.reshape(self.samples.shape[:3])
        labels = np.zeros(self.valid.shape, np.int32)
        labels[self.valid] = values
        return labels

    def strips(self) -> list[tuple[tuple[slice, slice], "PixelBlock"]]:
        """Cut the block into runs of rows whose points stay in the processor's cache."""
        depth, height, width, n_channels = self.samples.shape
        slabs = spans(depth, height * width * n_channels, span_size=_VALUES_PER_SPAN)
        bands = spans(height, width * n_channels, span_size=_VALUES_PER_SPAN)
        return [((z, y), self.part((z, y, slice(0, width)))) for z in slabs for y in bands]

    def part(self, window: tuple[slice, ...]) -> "PixelBlock":
        start = tuple(at + part.start for at, part in zip(self.start, window, strict=True))
        return PixelBlock(
            self.samples[window], None if self.valid is None else self.valid[window], start
        )


class Features(NamedTuple):
    """Points are (x, y[, z], channels), or the channels alone."""

    n_channels: int
    position_weights: tuple[float, ...]
    """What one pixel counts for along x, y and perhaps z. Empty for colour alone."""
    lab_range: tuple[float, float] | None
    """Black and white, if colours are converted to CIELAB."""

    @property
    def n_axes(self) -> int:
        return len(self.position_weights) + self.n_channels

    def of_colours(self, colours: Array) -> Floats:
        """Return the colour axes of (N, C) samples."""
        if self.lab_range:
            black, white = self.lab_range
            return points_to_lab(np.subtract(colours, black, dtype=np.float64) / (white - black))
        if colours.dtype == np.float64 and np.abs(colours).max(initial=0) > LARGEST_VALUE:
            raise ValueError(
                f"image values must be within ±{LARGEST_VALUE:g}, but one is "
                f"{colours.flat[np.abs(colours).argmax()]:g}; if it means 'no data', mask it"
            )
        return colours.astype(np.float64)

    def to_colours(self, points: Floats) -> Floats:
        """Return the colours of points, in the image's own units."""
        colours = points[:, len(self.position_weights) :]
        if not self.lab_range:
            return colours
        black, white = self.lab_range
        return black + points_from_lab(colours) * (white - black)

    def of_block(self, block: PixelBlock, picked: Array | slice = np.s_[:]) -> Floats:
        """Return the points of a block's valid pixels, or of those picked among them."""
        colours = self.of_colours(block.rows()[picked])
        if not self.position_weights:
            return colours
        shape = block.samples.shape[:3]
        points = np.empty((len(colours), self.n_axes))
        points[:, len(self.position_weights) :] = colours
        for column, weight in enumerate(self.position_weights):
            line = (np.arange(shape[2 - column]) + (block.start[2 - column] + 0.5)) * weight
            places = np.broadcast_to(line.reshape(-1, *(1,) * column), shape)
            valid_places = places.ravel() if block.valid is None else places[block.valid]
            points[:, column] = valid_places[picked]
        return points

    def from_unit_cube(self, raster: RasterInfo, unit: Floats) -> Floats:
        """Stretch the unit cube over the image's extent and its range of values."""
        n_places = len(self.position_weights)
        low, high = raster.value_range
        extent = np.multiply(raster.shape[::-1][:n_places], self.position_weights)
        colours = self.of_colours(low + unit[:, n_places:] * (high - low))
        return np.column_stack([unit[:, :n_places] * extent, colours])

    def classify(self, block: PixelBlock, centres: Floats) -> Labels:
        """Return each pixel's nearest centre, from 1, as (Z, H, W)."""
        labels = np.zeros(block.samples.shape[:3], np.int32)

        def classify_strip(item: tuple[tuple[slice, slice], PixelBlock]) -> None:
            window, strip = item
            labels[window] = strip.spread(nearest(self.of_block(strip), centres)[0] + 1)

        if len(centres):
            parallel_map(classify_strip, block.strips())
        return labels


def choose_features(raster: RasterInfo, space: str, position_weight: float) -> Features:
    """Check the options that say what is clustered."""
    weight = check_number("position_weight", position_weight, least=0, most=1e100)
    sizes = raster.spacing[::-1][: len(raster.shape)]
    weights = tuple(weight * size / min(sizes) for size in sizes) if weight else ()
    if check_choice("space", space, ("rgb", "lab")) == "rgb":
        return Features(raster.n_channels, weights, None)
    if not raster.is_photo or raster.n_channels != 3:
        raise ValueError(
            f"space='lab' needs an RGB image, not one of {raster.n_channels} "
            f"{'band' if raster.n_channels == 1 else 'bands'}; leave space out to use their values"
        )
    low, high = (0.0, 255.0) if kernel_dtype(raster.dtype) == np.uint8 else raster.value_range
    black = min(low, 0.0)
    return Features(3, weights, (black, high if high > black else black + max(1.0, -black)))

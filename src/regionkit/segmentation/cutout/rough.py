"""A rough mask, as probabilities on a grid of its own that covers the image."""

import math
from typing import NamedTuple

import numpy as np
import PIL.Image

from regionkit._core.arrays import Array
from regionkit.image.foreign import as_array, native_labels
from regionkit.image.image import Image, ImageLike
from regionkit.image.regridding import MapGrid
from regionkit.segmentation.cutout.prompts import Rectangle
from regionkit.segmentation.cutout.view import View

_OVERSHOOT = 0.25  # that bicubic resizing may have left beyond 0 and 1
_WHITES = 255, 65535
_DARKEST_SHADE = 1 / 8


class RoughCells(NamedTuple):
    """A rough mask, interpolated on the cells of a view."""

    probabilities: Array
    coarseness: float
    """The side of its own pixels in cells. It is 0 on the image's grid, which does not tell."""
    is_soft: bool


class Rough(NamedTuple):
    probabilities: Array
    """(h, w) float32"""
    cell: Array
    """The width and height of its pixels, in the image's."""
    is_soft: bool
    """Whether it has values between 0 and 1, which place the outline within a cell."""

    def bounds(self) -> Array:
        """Return the first and last of the image's pixels that it covers, if there are any."""
        if not (cells := Rectangle.of_mask(self.probabilities > 0.5)):
            return np.empty((0, 2), np.intp)
        first, last = cells.corners * self.cell
        return np.array([first, np.maximum(last - 1, first)]).astype(np.intp)

    def in_cells(self, view: View) -> RoughCells:
        height, width = view.leaves.shape
        corners = view.window.corners[0] + view.step * np.array([[0, 0], [width, height]])
        # The last cells may jut out of the image.
        margin = math.ceil(view.step / self.cell.min())
        (left, top), (right, bottom) = (corners / self.cell).tolist()
        padded = np.pad(self.probabilities, (0, margin), mode="edge")
        resized = PIL.Image.fromarray(padded).resize(
            (width, height), PIL.Image.Resampling.BICUBIC, (left, top, right, bottom)
        )
        coarseness = math.sqrt(self.cell.prod()) / view.step if self.cell.max() > 1 else 0
        return RoughCells(np.asarray(resized).clip(0, 1), coarseness, self.is_soft)


def check_rough(rough: ImageLike, image: Image) -> Rough:
    rough = native_labels(rough)
    values = _plane_of(rough, image) if isinstance(rough, Image) else as_array(rough)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"rough must be Boolean or probabilities, not {values.dtype}")
    if values.ndim > 2 and values.squeeze().ndim == 2:  # as a network gives it
        values = values.squeeze()
    if values.ndim != 2 or not values.size:
        raise ValueError(f"rough must be one mask of shape (h, w), not {values.shape}")
    if values.shape != image.plane_shape and values.shape[::-1] == image.plane_shape:
        raise ValueError(
            f"rough has the shape {values.shape}, which is the image's {image.plane_shape} turned"
        )
    probabilities = _probabilities(np.nan_to_num(values.astype(np.float32), copy=False))
    is_soft = bool(((probabilities > 0) & (probabilities < 1)).any())
    return Rough(probabilities, np.divide(image.plane_shape, values.shape)[::-1], is_soft)


def _plane_of(rough: Image, image: Image) -> Array:
    """Return a picture's opacity if it is a cut-out, and else its brightest band."""
    if not shares_extent(rough, image):
        raise ValueError(
            "the georeferencing of rough gives it another extent than the image's; "
            "regionkit.read_labels(path, image) places it"
        )
    if rough.has_alpha and not rough.transform and not rough.pixels[..., -1].all():
        return as_array(rough.pixels[..., -1])
    if rough.bands.shape[-1] > 1 and rough.channels != "colour":
        raise ValueError(f"rough must have one band, not {rough.bands.shape[-1]}; select one")
    values, valid = as_array(rough.bands).max(axis=-1), rough.mask
    return values if valid is None else np.where(valid, values, 0)


def shares_extent(rough: Image, image: Image) -> bool:
    """Tell whether two images cover the same ground, as they do unless both lie on the map."""
    own, wanted = MapGrid.of(rough), MapGrid.of(image)
    if not (own and wanted):
        return True
    own_corners, corners = (
        np.array([[0, width, 0], [0, 0, height], [1, 1, 1]])
        for height, width in (own.shape, wanted.shape)
    )
    matrix = wanted.matrix_to(own)
    return matrix is not None and bool(abs(matrix @ corners - own_corners).max() <= 0.5)


def _probabilities(values: Array) -> Array:
    """Tell probabilities, a mask of 0 and one other value, and a grey picture apart."""
    low, high = float(values.min()), float(values.max())
    if low >= -_OVERSHOOT and high <= 1 + _OVERSHOOT:
        return values.clip(0, 1, out=values)
    if low >= 0 and math.isfinite(high):
        if ((values == 0) | (values == high)).all():
            return values / np.float32(high)
        # Classes beside an ignored 255 have no shades between them and white.
        has_shades = ((values > high * _DARKEST_SHADE) & (values < high)).any()
        for white in _WHITES:
            if has_shades and white / 2 < high <= white:
                return values / np.float32(white)
    raise ValueError(
        f"rough must be Boolean, probabilities from 0 to 1 or a black and white picture, but its "
        f"values run from {low:g} to {high:g}; pass the sigmoid of logits, or one of several labels"
    )

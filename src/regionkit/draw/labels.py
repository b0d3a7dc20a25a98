"""Labels in false colour, as boundaries on their image, and in their mean colours."""

from collections.abc import Sequence

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.ids import to_slots
from regionkit.image.arguments import as_raster
from regionkit.image.gate import takes_images
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.image.labels import as_image_of, as_labels
from regionkit.regions.sums import band_means, sum_bands

_COLOURS = 2**24
# Odd, so that multiplying permutes the colours. Chosen to keep small ids bright and far apart.
COLOUR_STEP = 0x9750D5
_YELLOW = (255, 235, 0)
# Boundaries grow by a pixel for each such length of the image, to show when it fits a screen.
_SIDE_PER_LINE_WIDTH = 1400


def colorize(labels: ImageLike) -> Array:
    """Give each label a fixed false colour. Label 0 is black.

    No two labels below 2**24 share a colour.

    Parameters
    ----------
    labels : (H, W) or (Z, H, W) array_like of int, or Image

    Returns
    -------
    (..., 3) ndarray of uint8

    Examples
    --------
    >>> colorize([[0, 1]]).tolist()
    [[[0, 0, 0], [151, 80, 213]]]
    """
    slots, ids = to_slots(as_labels(labels))
    return np.take(false_colours(ids), slots, axis=0)


@takes_images
def overlay(
    image: ImageLike,
    labels: ImageLike,
    *,
    color: Sequence[int] = _YELLOW,
    channel_axis: ChannelAxis = "auto",
) -> Array:
    """Draw the boundaries between labels on their image. A volume is drawn slice by slice.

    Parameters
    ----------
    image : array_like or Image
        Anything but an 8-bit picture is stretched to its range, and shows its first three bands.
    labels : (H, W) or (Z, H, W) array_like of int, or Image
    color : (red, green, blue), each from 0 to 255, optional
    channel_axis : int or None, optional

    Returns
    -------
    (..., 3) ndarray of uint8

    Examples
    --------
    >>> overlay([[0, 0, 9]], [[1, 1, 2]]).tolist()
    [[[0, 0, 0], [255, 235, 0], [255, 255, 255]]]
    """
    ids = as_labels(labels)
    if np.shape(color) != (3,) or not all(0 <= level <= 255 for level in color):
        raise ValueError(f"color must be red, green and blue, each from 0 to 255, not {color!r}")
    rgb = as_image_of(image, ids.shape, channel_axis).to_rgb()
    pixel = np.dtype((np.void, 3))  # assigning whole pixels is several times faster
    ink = np.array(color, np.uint8).view(pixel)
    rgb.reshape(-1).view(pixel)[np.flatnonzero(_boundaries(ids))] = ink
    return rgb


@takes_images
def mean_colors(
    image: ImageLike, labels: ImageLike, *, channel_axis: ChannelAxis = "auto"
) -> Array:
    """Fill each region with its mean colour, as :func:`overlay` shows the image. Label 0 is black.

    Parameters
    ----------
    image : array_like or Image
    labels : (H, W) or (Z, H, W) array_like of int, or Image
    channel_axis : int or None, optional

    Returns
    -------
    (..., 3) ndarray of uint8

    Examples
    --------
    >>> mean_colors(np.array([[100, 200, 70]], np.uint8), [[1, 1, 2]])[..., 0].tolist()
    [[150, 150, 70]]
    """
    slots, ids = to_slots(as_labels(labels))
    colours = slot_colours(as_image_of(image, slots.shape, channel_axis), slots, len(ids))
    return np.take(colours, slots, axis=0)


def false_colours(ids: Labels) -> Array:
    """Return each id's false colour as a row of uint8."""
    codes = ((ids.astype(np.int64) - 1) % (_COLOURS - 1) + 1) * (ids > 0) * COLOUR_STEP
    rows: Array = (codes[:, None] >> [16, 8, 0]).astype(np.uint8)
    return rows


def slot_colours(image: Image, slots: Labels, n_slots: int) -> Array:
    """Return each slot's mean displayed colour as a row of uint8. Slot 0 is black."""
    shown = as_raster(image.to_rgb(), mask=image.mask, channel_axis=-1)
    means = band_means(sum_bands(slots, n_slots, shown))
    colours: Array = np.rint(np.nan_to_num(means)).astype(np.uint8)
    colours[0] = 0
    return colours


def _boundaries(labels: Labels) -> Mask:
    """Mark the pixels that differ from the one a line's width to their right or below them."""
    width = 1 + min(labels.shape[-2:]) // _SIDE_PER_LINE_WIDTH
    before = width // 2  # centres a wide line on the boundary
    marked = np.zeros(labels.shape, np.bool_)
    across = labels[..., :-width] != labels[..., width:]
    down = labels[..., :-width, :] != labels[..., width:, :]
    marked[..., before : before + across.shape[-1]] = across
    marked[..., before : before + down.shape[-2], :] |= down
    return marked

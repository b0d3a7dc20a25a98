"""Colours as four bytes with premultiplied alpha, in which antialiasing is a linear blend."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.jit import inline
from regionkit.image.display import MOST_SENSOR_VALUE
from regionkit.image.image import Image

Tone: TypeAlias = tuple[float, float, float, float]
"""Luma, two weighted colour differences and alpha. Distances between tones are in grey levels."""

MOST_COLOURS = 255
_LUMA = 0.299, 0.587, 0.114
_CHROMA_WEIGHT = 0.6
_BLEEDING_CHROMA_WEIGHT = 0.3  # JPEG and scanners blur colour more than brightness


class Canvas(NamedTuple):
    """A picture, and how far its colours can be believed."""

    pixels: Array
    """(H, W, 4) uint8, premultiplied."""
    noise: float
    """How far pixels stray at worst, in grey levels, as beside the edges of a JPEG."""
    grain: float
    """How far they usually stray within flat areas, as on a scan."""

    @property
    def chroma_weight(self) -> float:
        return _BLEEDING_CHROMA_WEIGHT if self.noise > 1 else _CHROMA_WEIGHT

    def tones(self, colours: Array) -> Array:
        """Return the (N, 4) tones of premultiplied colours."""
        return tones_of(colours, self.chroma_weight)


def tones_of(colours: Array, chroma_weight: float) -> Array:
    tones: Array = colours @ _tones_of_primaries(chroma_weight)
    return tones


@functools.cache
def _tones_of_primaries(chroma_weight: float) -> Array:
    return np.array([tone_of(r, g, b, a, chroma_weight) for r, g, b, a in np.eye(4).tolist()])


def to_rgba(image: Image, *, is_bare: bool) -> Array:
    """Return a picture as it is shown, with alpha. A bare array's fourth channel is that."""
    if is_bare and image.shape[2:] == (4,):
        image = dataclasses.replace(image, channels="colour", has_alpha=True)
    image = _in_bytes(image)
    is_plain = (
        image.pixels.dtype == np.uint8 and image.channels == "colour" and image.palette is None
    )
    is_whole = image.stored_mask is None and image.nodata is None
    if is_plain and is_whole and image.has_alpha and image.shape[2:] == (4,):
        return np.ascontiguousarray(image.pixels)
    rgba = np.full((*image.plane_shape, 4), 255, np.uint8)
    shown = (
        np.asarray(image.bands) if is_plain and image.bands.shape[-1] in (1, 3) else image.to_rgb()
    )
    for band in range(3):
        rgba[..., band] = shown[..., min(band, shown.shape[-1] - 1)]
    if image.has_alpha:
        alpha = np.nan_to_num(np.asarray(image.pixels[..., -1]))
        rgba[..., 3] = alpha if alpha.max() <= 255 else np.rint(alpha * (255 / alpha.max()))
    if (valid := image.mask) is not None:
        rgba[..., 3] *= np.asarray(valid)
    return rgba


def _in_bytes(image: Image) -> Image:
    """Convert deep colour and fractions to bytes, so that they are not stretched as data is."""
    pixels = np.asarray(image.pixels)
    if image.palette is not None:
        return image
    if pixels.dtype == np.uint16 and pixels.max() > MOST_SENSOR_VALUE:
        levels = pixels / np.float32(257)
    elif pixels.dtype.kind in "fb" and not ((pixels < 0) | (pixels > 1)).any():
        levels = np.nan_to_num(pixels * np.float32(255))
    else:
        return image
    pixels = (levels + 0.5).astype(np.uint8)
    return dataclasses.replace(image, pixels=pixels, nodata=None, stored_mask=image.mask)


def straight_colours(colours: Array, rgba: Array) -> Array:
    """Undo the premultiplying. That loses digits, so a colour is looked up in the picture first."""
    straight = colours.copy()
    rows = np.flatnonzero((colours[:, 3] > 0) & (colours[:, 3] < 255))
    if len(rows):
        codes, counts = np.unique(packed(rgba)[rgba[..., 3] % 255 > 0], return_counts=True)
        distinct = codes[np.argsort(-counts, kind="stable"), None].view(np.uint8)
        stored = packed(premultiplied(distinct))
        for row in rows:
            alike = distinct[stored == packed(colours[row]), :3]
            guess = (colours[row, :3] * (255 / colours[row, 3]) + 0.5).clip(max=255)
            straight[row, :3] = alike[0] if len(alike) else guess
    return straight


def premultiplied(colours: Array) -> Array:
    """Return RGBA bytes with the colours multiplied by alpha."""
    result = colours.copy()
    rows = result.reshape(-1, 4)
    clear = np.flatnonzero(rows[:, 3] != 255)
    some = rows[clear].astype(np.uint16)
    rows[clear, :3] = (some[:, :3] * some[:, 3:] + 127) // 255
    return result


def packed(colours: Array) -> Array:
    """Return each colour of four bytes as one number."""
    return np.ascontiguousarray(colours).view(np.uint32)[..., 0]


def around(plane: Array, y: Array, x: Array, steps: Sequence[int]) -> Array:
    """Return the values at S × S places around each of N, as (S, S, N). The edge repeats."""
    rows = np.add.outer(steps, y).clip(0, plane.shape[0] - 1) * plane.shape[1]
    columns = np.add.outer(steps, x).clip(0, plane.shape[1] - 1)
    values: Array = plane.ravel().take(rows[:, None] + columns)
    return values


@inline
def tone_of(red: float, green: float, blue: float, alpha: float, chroma_weight: float) -> Tone:
    luma = _LUMA[0] * red + _LUMA[1] * green + _LUMA[2] * blue
    return luma, chroma_weight * (blue - luma), chroma_weight * (red - luma), alpha


@inline
def tone_at(pixels: Array, y: int, x: int, chroma_weight: float) -> Tone:
    """Return a pixel's tone. Beyond the picture, its edge repeats."""
    row = np.uintp(min(max(y, 0), pixels.shape[0] - 1))
    column = np.uintp(min(max(x, 0), pixels.shape[1] - 1))
    red, green = float(pixels[row, column, 0]), float(pixels[row, column, 1])
    blue, alpha = float(pixels[row, column, 2]), float(pixels[row, column, 3])
    return tone_of(red, green, blue, alpha, chroma_weight)


@inline
def tone_in(tones: Array, index: int) -> Tone:
    at = np.uintp(index)
    return tones[at, 0], tones[at, 1], tones[at, 2], tones[at, 3]


@inline
def minus(a: Tone, b: Tone) -> Tone:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]


@inline
def inner(a: Tone, b: Tone) -> float:
    return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])


@inline
def share_of(tone: Tone, base: Tone, ink: Tone) -> float:
    """Return how much of a blend is the ink: 0 at the base, and 1 at the ink."""
    contrast = minus(ink, base)
    return inner(minus(tone, base), contrast) / (inner(contrast, contrast) + 1e-9)

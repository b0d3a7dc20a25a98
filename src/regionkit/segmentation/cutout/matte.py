"""Soft edges: each pixel near a mask's outline as a mix of the colours on either side of it.

The opacity is where its colour lies between theirs. Its own colour is what remains without the
background's share, as in Forte and Pitié, "Approximate fast foreground colour estimation" (2021).
"""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask, frozen
from regionkit._core.jit import kernel
from regionkit._core.threads import parallel_map, spans
from regionkit.image.display import display_rgb
from regionkit.image.image import Image
from regionkit.image.raster import Raster
from regionkit.network.logistic import logistic
from regionkit.segmentation.cutout.depths import signed_depths
from regionkit.segmentation.cutout.prompts import Rectangle

# Chosen by trial. Edges are this many pixels soft on each side, and more on a larger object.
_LEAST_REACH = 3
_MOST_REACH = 8
_SIDE_A_PIXEL = 400
_TEXTURE_WEIGHT = 1.0  # colour tells the opacity once the sides differ by more than they vary
_DEAD_ZONES = 0.03, 0.2  # at either end of the opacities, so that noise leaves no haze
_PLAIN_SLOPE = 3.0  # log-odds a pixel, where colour tells nothing


class _Sides(NamedTuple):
    """Weighted sums over the pixels around each of N. Side 0 is the background, 1 the object."""

    weights: Array
    """(N, 2)"""
    colours: Array
    """(N, 2, 3)"""
    squares: Array
    """(N, 2)"""


def soft_rgba(image: Image, raster: Raster, mask: Mask) -> Array:
    """Return the image as (H, W, 4), transparent outside a mask."""
    is_kept = raster.is_photo and raster.dtype.kind == "u" and raster.dtype.itemsize <= 2
    rgb = raster.samples[0] if is_kept else display_rgb(raster, image.palette)
    rgba = np.zeros((*mask.shape, 4), rgb.dtype)
    if not (bounds := Rectangle.of_mask(mask)):
        return rgba
    reach = _LEAST_REACH + int(math.sqrt(math.prod(bounds.shape)) / _SIDE_A_PIXEL)
    reach, white = min(reach, _MOST_REACH), np.iinfo(rgb.dtype).max
    part = bounds.grown(3 * reach, mask.shape).slices
    mask, shown = mask[part], rgba[part]
    valid = np.ones_like(mask) if raster.valid is None else raster.valid[0][part]
    depths = signed_depths(mask, valid, reach + 1) * valid
    shown[..., :3], shown[..., 3] = rgb[part], white
    y, x = np.nonzero((abs(depths) < reach) & valid)
    colours, opacities = _unmix(frozen(shown), frozen(depths), y, x, reach)
    shown *= (depths > 0)[..., None]
    shown[y, x] = np.column_stack([colours, white * opacities]).round().clip(0, white)
    if image.has_alpha:
        own = np.nan_to_num(np.asarray(image.pixels[..., -1], np.float32))
        opaque = next((it for it in (1, 255, 65535) if own.max() <= it), own.max())
        shown[..., 3] = np.rint(shown[..., 3] * (own[part] / opaque).clip(0, 1))
    return rgba


def _unmix(pixels: Array, depths: Array, y: Array, x: Array, reach: int) -> tuple[Array, Array]:
    """Return the object's colour and opacity at some pixels."""
    places = frozen(np.column_stack([y, x]), np.int32)
    sums = _Sides(np.zeros((len(y), 2)), np.zeros((len(y), 2, 3)), np.zeros((len(y), 2)))
    parallel_map(
        lambda span: _add_sides(
            pixels, depths, places[span], reach, _Sides._make(it[span] for it in sums)
        ),
        spans(len(y), span_size=1 << 13),
    )
    own, depth, weights = pixels[y, x, :3], depths[y, x], sums.weights.clip(1e-30)
    means = np.where(sums.weights[..., None] > 0, sums.colours / weights[..., None], own[:, None])
    texture = (sums.squares / weights - (means**2).sum(axis=2)).clip(0).sum(axis=1)
    behind, front = means[:, 0], means[:, 1]
    contrast = ((front - behind) ** 2).sum(axis=1)
    by_colour = ((own - behind) * (front - behind)).sum(axis=1) / (contrast + 1e-9)
    trust = contrast**2 / (contrast**2 + (_TEXTURE_WEIGHT * texture + 1) ** 2)
    opacities = trust * by_colour.clip(0, 1) + (1 - trust) * logistic(_PLAIN_SLOPE * depth)
    slack = (1.5 * (1 - abs(depth) / reach)).clip(0, 1)  # the band fades into the mask
    opacities = np.where(depth > 0, np.maximum(opacities, 1 - slack), np.minimum(opacities, slack))
    noise = (trust * abs(depth) * np.sqrt(texture / (contrast + 1e-9))).clip(*_DEAD_ZONES)
    opacities = ((opacities - noise) / (1 - 2 * noise)).clip(0, 1)
    share = opacities[:, None]
    return front + share * (own - share * front - (1 - share) * behind), opacities


@kernel
def _add_sides(pixels: Array, depths: Array, places: Labels, reach: int, sums: _Sides) -> None:
    """Weigh near pixels most, and those far from the outline, which are unmixed."""
    (height, width), stride = depths.shape, 1 + reach // 4
    radius = stride * ((2 * reach + 1) // stride)
    for at in range(len(places)):
        row, column = places[at, 0], places[at, 1]
        for y in range(row - radius, row + radius + 1, stride):
            for x in range(column - radius, column + radius + 1, stride):
                if 0 <= y < height and 0 <= x < width:
                    depth, side = float(depths[y, x]), int(depths[y, x] > 0)
                    weight = (depth**3 / (1 + (y - row) ** 2 + (x - column) ** 2)) ** 2
                    sums.weights[at, side] += weight
                    for channel in range(3):
                        value = float(pixels[y, x, channel])
                        sums.colours[at, side, channel] += weight * value
                        sums.squares[at, side] += weight * value * value

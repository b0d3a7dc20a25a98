"""The image pyramid, and the features that regions are compared by.

Missing pixels are NaN throughout. A pixel of a coarse level is missing if all those under it are.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from regionkit._core.box import Box, Triple
from regionkit._core.jit import inline, kernel
from regionkit._core.threads import parallel_map
from regionkit.image.colour import LIGHTNESS_RANGE, to_features
from regionkit.image.planes import Planes, to_planes
from regionkit.image.raster import Raster
from regionkit.segmentation.superpixels.plan import PyramidPlan

_PIXELS_AT_ONCE = 1 << 18  # bounds the memory of a thread
# The gains and the contrast were chosen by trial.
_CHROMA_GAIN = np.float32(1.5)
_TEXTURE_GAIN = np.float32(6)
# Pixels this share of the range apart are not averaged, or their blends would line each edge and
# become regions of their own.
_EDGE_CONTRAST = 0.3
_ZERO, _HALF = np.float32(0), np.float32(0.5)


def read_level(raster: Raster, plan: PyramidPlan, level: int, window: Box) -> Planes:
    """Return a window of a level, with its bands scaled from about 0 to 1."""
    block = plan.blocks[level]

    def shrink(piece: Box) -> Planes:
        pixels = enlarged(piece, block, raster.bands.shape[:3]).slices
        planes = to_planes(raster.samples, pixels, plan.scaling)
        if raster.valid is not None:
            np.copyto(planes, np.nan, where=~raster.valid[pixels])
        for finer in range(level):
            planes = _halve(planes, plan.step(finer), _EDGE_CONTRAST)
        return planes

    if math.prod(window.shape) * math.prod(block) <= _PIXELS_AT_ONCE or level == 0:
        return shrink(window)
    planes = np.empty((plan.n_planes, *window.shape), np.float32)
    parallel_map(
        lambda piece: np.copyto(planes[:, *piece.within(window)], shrink(piece)),
        window.tiles(max(_PIXELS_AT_ONCE // math.prod(block), 1)),
    )
    return planes


def colours(planes: Planes, plan: PyramidPlan) -> Planes:
    """Turn a level's planes into features, in place."""
    features = to_features(planes, is_photo=plan.scaling.is_photo)
    if plan.scaling.is_photo:
        features[1:] *= _CHROMA_GAIN
    return features


def colours_and_texture(planes: Planes, plan: PyramidPlan, step: Triple) -> Planes:
    """Shrink a level's planes by a step, into texture and features, padded to a multiple of 4."""
    bands = (
        planes[1:2] if plan.scaling.is_photo and len(planes) == 3 else planes
    )  # green is most of grey
    roughness = np.zeros((1, *planes.shape[1:]), np.float32)
    _add_roughness(bands, roughness[0])
    roughness = np.minimum(_halve(roughness, step, math.inf) / np.float32(len(bands)), 1)
    texture = _TEXTURE_GAIN * np.sqrt(np.float32(LIGHTNESS_RANGE) * roughness)
    blanks = np.zeros((-(len(planes) + 1) % 4, *texture.shape[1:]), np.float32)
    return np.concatenate([texture, colours(_halve(planes, step, _EDGE_CONTRAST), plan), blanks])


def enlarged(box: Box, step: Triple, shape: Triple) -> Box:
    """Return what a box covers on a finer level of this shape."""
    start = tuple(at * n for at, n in zip(box.start, step, strict=True))
    stop = tuple(min(at * n, size) for at, n, size in zip(box.stop, step, shape, strict=True))
    return Box(start, stop, shape)


def _halve(planes: Planes, step: Triple, edge_contrast: float) -> Planes:
    """Average pairs of pixels along each axis whose step is 2."""

    def halve_sheets(sheets: Planes, down: int, across: int) -> Planes:
        if down == across == 1:
            return sheets
        *outer, height, width = sheets.shape
        halved = np.empty((*outer, -(-height // down), -(-width // across)), np.float32)
        shrink = _block_averager(across)
        shrink(sheets, down, np.float32(edge_contrast**-2), np.empty_like(halved[0, 0, 0]), halved)
        return halved

    n_bands, _, height, width = planes.shape
    planes = halve_sheets(planes.reshape(n_bands, 1, -1, height * width), step[0], 1)
    return halve_sheets(planes.reshape(n_bands, -1, height, width), step[1], step[2])


@functools.cache
def _block_averager(across: int) -> Callable[..., None]:
    """Build the loop that averages blocks. Where any band has an edge, it keeps the first pixel."""

    @kernel
    def average(
        sheets: Planes, down: int, edge_gain: np.float32, spans: Planes, out: Planes
    ) -> None:
        """Fill ``out`` with the blocks' means, moved towards the first pixel by their ``spans``."""
        n_bands, depth, height, width = sheets.shape
        for line in range(depth * out.shape[2]):
            z, y = divmod(line, out.shape[2])
            spans[:] = 0
            for band in range(n_bands):
                top, row = sheets[band, z, down * y], out[band, z, y]
                bottom = sheets[band, z, min(down * y + down, height) - 1]
                row[-1] = _mean(top[-1], bottom[-1])  # for an odd width
                for x in range(width // across):
                    left, right = across * x, across * x + across - 1
                    a, b, c, d = top[left], top[right], bottom[left], bottom[right]
                    row[x] = _mean(_mean(a, c), _mean(b, d))
                    spans[x] = _larger(_larger(_larger(spans[x], b - a), c - a), d - a)
            for band in range(n_bands):
                top, row = sheets[band, z, down * y], out[band, z, y]
                for x in range(row.size):
                    share = min(edge_gain * spans[x] * spans[x], np.float32(1))
                    row[x] += share * (top[across * x] - row[x]) if share > 0 else _ZERO

    return average


@inline
def _mean(first: np.float32, second: np.float32) -> np.float32:
    """Return the mean of the values that are not NaN."""
    return _HALF * ((first if first == first else second) + (second if second == second else first))


@inline
def _larger(span: np.float32, difference: np.float32) -> np.float32:
    return abs(difference) if abs(difference) > span else span


@kernel
def _add_roughness(bands: Planes, roughness: Planes) -> None:
    """Add each band's `_zigzag` down and across to ``roughness``."""
    _, depth, height, width = bands.shape
    for band in range(len(bands)):
        for z in range(depth):
            sheet = bands[band, z]
            for y in range(height):
                above, row, below = sheet[max(y - 1, 0)], sheet[y], sheet[min(y + 1, height - 1)]
                total = roughness[z, y]
                for x in range(width):
                    total[x] += _zigzag(above[x], row[x], below[x])
                for x in range(width - 2):
                    total[x + 1] += _zigzag(row[x], row[x + 1], row[x + 2])


@inline
def _zigzag(before: np.float32, here: np.float32, after: np.float32) -> np.float32:
    """Return how far three values go back on themselves. A step or a slope is no texture."""
    detour = abs(before - here) + abs(here - after) - abs(before - after)
    return detour if detour > 0 else _ZERO

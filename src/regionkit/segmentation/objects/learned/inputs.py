"""The image as the network sees it: 0 at its median, and about 1 at its brightest or darkest."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.box import Box
from regionkit._core.jit import inline, kernel
from regionkit.image.planes import Units, plane_units, to_planes
from regionkit.image.raster import Raster, RasterInfo
from regionkit.regions.background.lattice import Samples
from regionkit.regions.background.margins import Margin, find_margin
from regionkit.regions.background.statistics import deviation, median, quantiles
from regionkit.segmentation.objects.learned.model import BLOCK, PRESENCE, Settings

# All chosen by trial.
FARTHEST = 8.0
"""Spreads from the median, at which values are clipped."""
_TAIL = 0.003  # of the samples, at each end; the spread reaches so far,
_LEAST_REACH = 0.25  # and over this share of the way to the range's end, for rare objects,
_LEAST_NOISES = 6  # and so many deviations of the noise, so that an empty field stays faint
_LEAST_LEVELS = 128  # and so many grey levels, if compression has hidden the noise
_FLAT_SHARE = 0.8  # of the neighbours then differ by one level at most,
_FAINT_LEVELS = 24  # and all values span fewer than these
_FEWEST_LEVELS = 5  # fewer are those of a drawing
_LEAST_SKEW = 3  # bright objects reach this many times as far above the median as anything below it
_OTHER_HUES = 0.15
_FARTHEST_PLAIN = np.float32(2.5)
_FAINT = np.float32(0.03)  # the compressed copy is steepest below this
_COLOUR_GAIN = np.float32(3)


class Exposure(NamedTuple):
    """How the samples of any window of an image become the network's planes."""

    margin: Margin | None
    units: Units
    centres: Array
    gains: Array
    """Like the centres, one a plane. If there is only one, the bands are averaged."""

    def planes(self, raster: Raster, window: Box, part: Box) -> Array:
        """Return (planes + 1, y, x) for part of one slice of a window.

        The last is 1 where a pixel is present. Where it is not, all are 0.
        """
        place = part.within(window)
        bands = _mixed(to_planes(raster.samples, place, self.units)[:, 0], len(self.gains))
        planes = np.ones((len(bands) + 1, *bands.shape[1:]), np.float32)
        bands -= self.centres[:, None, None]
        bands *= self.gains[:, None, None]
        np.clip(bands, -FARTHEST, FARTHEST, out=planes[:-1])
        if raster.valid is not None:
            np.copyto(planes, 0, where=~raster.valid[place])
        if self.margin is not None:
            np.copyto(planes, 0, where=self.margin.pixels(raster.samples[place], part))
        return planes


def count_planes(raster: RasterInfo, settings: Settings) -> int:
    """Return how many planes a model sees of an image, or refuse the image."""
    if settings.n_bands > 1 and raster.n_channels != settings.n_bands:
        raise ValueError(
            f"the model was trained on images of {settings.n_bands} channels, "
            f"but this one has {raster.n_channels}"
        )
    return settings.n_bands or (raster.n_channels if raster.is_photo else 1)


def judge_exposure(raster: RasterInfo, patches: Samples, settings: Settings) -> Exposure:
    """Judge an image by its ``sample_patches``. Margins and what lies out of range do not count."""
    n_planes, units = count_planes(raster, settings), plane_units(raster.value_range)
    margin = find_margin(patches.values[:, 1, 1], patches.valid)
    valid = patches.valid if margin is None else patches.valid & ~margin.samples
    rows = patches.values[:, 1].reshape(raster.n_channels, 3, -1, 1)
    rows = to_planes(rows, units=units)[0].compress(valid.ravel(), axis=2)
    if n_planes > 1 and not settings.n_bands and _is_one_fluorescent_hue(rows[:, 1]):
        n_planes = 1
    if n_planes > 1 and not settings.is_photo:
        groups = list(zip(rows[:, None], raster.band_ranges, strict=True))
    else:
        groups = [(rows, raster.value_range)]
    centres, gains = [], []
    for group, value_range in groups:
        least = _hidden_noise_spread(group[0])
        low, high = ((end - units.offset) * units.gain for end in value_range)
        is_in_range = ((group[:, 1] >= low) & (group[:, 1] <= high)).all(axis=0)
        group = _mixed(group.compress(is_in_range, axis=2), n_planes)
        if not group.size:
            group = np.full((len(group), 3, 1), low, np.float32)
        spread = max(_spread(group.mean(axis=0), (low, high) if margin is None else ()), least)
        centres += [median(band[1]) for band in group]
        gains += [1 / spread if spread else 0] * len(group)
    return Exposure(margin, units, np.array(centres, np.float32), np.array(gains, np.float32))


def network_inputs(planes: Array, n_inputs: int) -> Array:
    """Return bordered maps, with a pixel for each 2 × 2 block of `Exposure.planes`.

    They hold the block's four grey values; those again, compressed so that dim objects show; its
    presence; and how far each band lies from the grey.
    """
    _, height, width = planes.shape
    if height % 2 or width % 2:
        planes = np.pad(planes, ((0, 0), (0, height % 2), (0, width % 2)))
    grey = planes[0] if len(planes) == 2 else planes[:-1].mean(axis=0)
    inputs = np.zeros((n_inputs, (height + 5) // 2, (width + 5) // 2), np.float32)
    _fill_inputs(np.ascontiguousarray(planes), np.ascontiguousarray(grey), inputs)
    return inputs


def _is_one_fluorescent_hue(colours: Array) -> bool:
    """Tell whether (3, N) colours are a grey image of bright objects, shown in some colour."""
    if not colours.size:
        return False
    rises = colours - np.array([[median(band)] for band in colours], np.float32)
    low, high = quantiles(rises.mean(axis=0), _TAIL, 1 - _TAIL)
    bright = rises[:, rises.mean(axis=0) > high / 2].astype(np.float64)
    if high <= -_LEAST_SKEW * low or not bright.size:
        return False
    strengths = np.linalg.svd(bright, compute_uv=False)
    return bool(strengths[1:].sum() <= _OTHER_HUES * strengths[0])


def _hidden_noise_spread(rows: Array) -> float:
    """Return the least spread of (3, N) runs, if JPEG has left only faint blocks of their noise."""
    levels = np.unique(rows[1, :: 1 + rows.shape[1] // 4096])
    if len(levels) < _FEWEST_LEVELS:
        return 0.0
    step = float(np.diff(levels).min())
    is_hidden = np.mean(abs(rows[2] - rows[0]) < 1.5 * step) > _FLAT_SHARE
    return _LEAST_LEVELS * step if is_hidden and np.ptp(levels) < _FAINT_LEVELS * step else 0.0


def _mixed(bands: Array, n_planes: int) -> Array:
    return bands.mean(axis=0, keepdims=True) if n_planes == 1 < len(bands) else bands


def _spread(rows: Array, ends: tuple[float, ...]) -> float:
    """Return how far the values reach from their median, given (3, N) runs of three pixels."""
    low, middle, high = quantiles(rows[1], _TAIL, 0.5, 1 - _TAIL)
    unsaturated = rows[1][rows[1] < rows[1].max()]  # a fleck may be more than the tail
    if (unsaturated > middle).any():
        (high,) = quantiles(unsaturated, 1 - _TAIL)
    noise = deviation(abs(rows[2] - rows[0])) / np.sqrt(2)
    reach = max(abs(end - middle) for end in ends or quantiles(rows[1], 0, 1))
    return float(max(high - middle, middle - low, _LEAST_REACH * reach, _LEAST_NOISES * noise))


@kernel
def _fill_inputs(planes: Array, grey: Array, inputs: Array) -> None:
    """Fill the maps of `network_inputs` inside their border."""
    width, one = inputs.shape[2] - 2, np.float32(1)
    for y in range(inputs.shape[1] - 2):
        for pixel in range(BLOCK):
            source = grey[2 * y + pixel // 2, pixel % 2 :]
            plain, compressed = inputs[pixel, y + 1, 1:], inputs[BLOCK + pixel, y + 1, 1:]
            for x in range(width):
                plain[x] = source[2 * x]
            for x in range(width):
                root = np.sqrt(np.sqrt(one + abs(plain[x]) * (one / _FAINT))) - one
                compressed[x] = root + root if plain[x] > 0 else -root - root
            for x in range(width):
                plain[x] = np.float32(2) * _clipped(plain[x])
        presence = inputs[PRESENCE, y + 1, 1:]
        for x in range(width):
            presence[x] = _block_mean(planes[len(planes) - 1], y, x)
        for band in range(len(planes) - 1 if len(planes) > 2 else 0):
            colour = inputs[PRESENCE + 1 + band, y + 1, 1:]
            for x in range(width):
                difference = _block_mean(planes[band], y, x) - _block_mean(grey, y, x)
                colour[x] = _clipped(_COLOUR_GAIN * difference)


@inline
def _block_mean(plane: Array, y: int, x: int) -> np.float32:
    top, bottom, left, right = plane[2 * y], plane[2 * y + 1], np.uintp(2 * x), np.uintp(2 * x + 1)
    return np.float32((top[left] + top[right] + bottom[left] + bottom[right]) * np.float32(0.25))


@inline
def _clipped(value: np.float32) -> np.float32:
    return min(max(value, -_FARTHEST_PLAIN), _FARTHEST_PLAIN)

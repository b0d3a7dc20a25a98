"""The features that pixels are compared by: opponent colours, or the scaled bands."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, frozen
from regionkit._core.jit import inline
from regionkit._core.lanes import Lanes, load_4
from regionkit.image.raster import RasterInfo, kernel_dtype

# Chosen by trial, on the train split of BSDS500.
_OPPONENT_COLOURS = np.array([[0.3, 0.6, 0.1], [2, -2, 0], [0.7, 0.7, -1.4]])
_BANDS_GAIN = 1.5
_LOWEST, _HIGHEST = -4.0, 5.0  # of a scaled band, so that hot pixels cannot swamp sums


class Features(NamedTuple):
    """Features come in groups of four, each a mix of four bands."""

    bands: Array | tuple[int, ...]
    """Those of a single group are a tuple, so that the compiler knows how many there are."""
    offsets: Array
    gains: Array
    """With the bands, those of a `Scaling`."""
    mix: Array
    """(C, 4) float32: what a unit of each scaled band adds to its group."""
    table: Array
    """(C, 256, 4) float32: the same for each value of a byte, which is quicker. Else empty."""


def choose_features(raster: RasterInfo) -> Features:
    bands, offsets, gains, is_photo = raster.scaling
    mix = np.eye(4)[np.arange(len(bands)) % 4] * (_BANDS_GAIN / math.sqrt(len(bands)))
    if is_photo and len(bands) == 3:
        mix[:, :3] = _OPPONENT_COLOURS.T
    levels = np.arange(256 if kernel_dtype(raster.dtype) == np.uint8 else 0)
    scaled = ((levels - offsets[:, None]) * gains[:, None]).clip(_LOWEST, _HIGHEST)
    table = scaled.astype(np.float32)[..., None] * mix.astype(np.float32)[:, None]
    return Features(
        tuple(bands.tolist()) if len(bands) <= 4 else frozen(bands, np.int64),
        frozen(offsets, np.float64),
        frozen(gains, np.float64),
        frozen(mix, np.float32),
        frozen(table),
    )


@inline
def count_groups(features: Features) -> int:
    return (len(features.bands) + 3) // 4


@inline
def four_features(samples: Array, pixel: int, features: Features, group: int) -> Lanes:
    """Return one group of a pixel's features, from (pixels, C) samples."""
    total = _part(samples, pixel, features, np.uintp(4 * group))
    for band in range(4 * group + 1, min(4 * group + 4, len(features.bands))):
        total = total + _part(samples, pixel, features, np.uintp(band))
    return total


@inline
def _part(samples: Array, pixel: int, features: Features, band: np.uintp) -> Lanes:
    sample = samples[np.uintp(pixel), np.uintp(features.bands[band])]
    if isinstance(sample, np.uint8):
        return load_4(features.table, np.uintp(4) * (np.uintp(256) * band + np.uintp(sample)))
    scaled = min(max((sample - features.offsets[band]) * features.gains[band], _LOWEST), _HIGHEST)
    part: Lanes = load_4(features.mix, np.uintp(4) * band) * np.float32(scaled)
    return part

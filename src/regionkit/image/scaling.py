"""How to bring an image's bands to one scale, so that none counts for more by its units alone."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit.image.lattice import Lattice
from regionkit.image.outliers import Range, is_beyond

_LEAST_SHARE = 1 / 16  # in pale stained tissue, a colour can span only a sixth of the range
# The rest were chosen by trial, on generated fields.
# A band may be noise only if its steps along the lattice exceed this share of its range, and those
# of another band by this factor.
_ROUGH = 0.1
_ROUGHER = 1.4
_STRETCH = 0.01, 0.99
_CHANCE = 4  # standard errors; a lesser correlation between neighbours is that of noise
_CLEAR_CORRELATION = 0.25  # a band counts in full from here
_STEPS_IN_SIGNAL = 20  # or if its range is this many times its noise, as that of pure noise is not
_NOISE_WEIGHT = 0.1
_ENOUGH_SAMPLES = 1000


class Scaling(NamedTuple):
    """Plane i is ``(samples[..., bands[i]] - offsets[i]) * gains[i]``, from about 0 to 1."""

    bands: Array
    offsets: Array
    gains: Array
    is_photo: bool = False
    """Whether the planes are a photograph's RGB, or its grey."""

    def apply(self, values: Array) -> Array:
        """Scale (..., C) values."""
        with np.errstate(over="ignore"):
            scaled: Array = (values[..., self.bands] - self.offsets) * self.gains
        return scaled


def can_be_colours(lattice: Lattice, whole: Range) -> bool:
    """Tell whether the bands span like ranges, constant ones aside, and none is noise alone."""
    roughness = {}
    for band, samples in enumerate(lattice.samples[:, :, :: 1 + lattice.samples.shape[2] // 32]):
        inside = samples[~is_beyond(samples, whole) & (samples == samples)]
        if inside.size and (own := (float(inside.min()), float(inside.max())))[0] < own[1]:
            if _gain(whole) < _LEAST_SHARE * _gain(own):
                return False
            roughness[band, own] = abs(np.diff(inside * np.float64(_gain(own)))).mean()
    least = max(_ROUGH, _ROUGHER * min(roughness.values(), default=0))
    return all(_weight(lattice, *band) for band, it in roughness.items() if it > least)


def scale_together(value_range: Range, n_bands: int, *, is_photo: bool = False) -> Scaling:
    """Return the scaling that keeps the bands' proportions."""
    offsets, gains = np.full(n_bands, value_range[0]), np.full(n_bands, _gain(value_range))
    return Scaling(np.arange(n_bands), offsets, gains, is_photo)


def scale_each(lattice: Lattice, ranges: Sequence[Range]) -> Scaling:
    """Stretch each band by itself. One that is mostly noise shrinks, and pure noise is left out."""
    stretches = [_stretch(lattice, band, whole) for band, whole in enumerate(ranges)]
    weights = np.array([_weight(lattice, band, whole) for band, whole in enumerate(ranges)])
    if weights.any():
        weights /= weights.max()
    else:  # there is nothing but noise, or too few pixels to tell
        weights += _NOISE_WEIGHT if lattice.samples[0].size >= _ENOUGH_SAMPLES else 1
    bands = np.flatnonzero(weights)
    lows, gains = np.transpose([(stretches[at][0], _gain(stretches[at])) for at in bands])
    return Scaling(bands, lows, gains * weights[bands])


def _gain(value_range: Range) -> float:
    half_width = value_range[1] / 2 - value_range[0] / 2  # the full width may overflow
    return 0.5 / half_width if half_width > 1e-308 else 1.0


def _shares(values: Array, whole: Range) -> Array:
    """Return where values lie in a range, from 0 to 1, with NaN for those outside it."""
    with np.errstate(over="ignore"):
        shares = (values.astype(np.float64).ravel() - whole[0]) * _gain(whole)
    return np.where((shares >= 0) & (shares <= 1 + 1e-9), shares, np.nan)


def _stretch(lattice: Lattice, band: int, whole: Range) -> Range:
    """Return the part of a range that nearly all pixels lie in, unless that is mostly noise."""
    values = lattice.samples[band].ravel()
    values = values[np.isfinite(_shares(values, whole))]
    if not values.size:
        return whole
    low, high = map(float, np.quantile(values, _STRETCH, method="nearest"))
    least = min(max(_STEPS_IN_SIGNAL * (lattice.noise[band] * _gain(whole)), 1 / 3), 1)
    # Move both ends towards the range's own, until the width has that share of it.
    share = _gain(whole) / _gain((low, high)) if low < high else 0
    part = max(least - share, 0) / (1 - share) if share < 1 else 0
    return low * (1 - part) + whole[0] * part, high * (1 - part) + whole[1] * part


def _weight(lattice: Lattice, band: int, whole: Range) -> float:
    """Return from 0 to 1 how clearly a band shows anything, in its values or in their spread."""
    if whole[0] == whole[1]:
        return 0.0
    if _STEPS_IN_SIGNAL * (lattice.noise[band] * _gain(whole)) < 1:
        return 1.0
    sides = [((0, -1), (-1, 0)), ((0, 1), (1, 0))]
    pairs = np.array(
        [_shares(np.array([lattice.shifted(it)[band] for it in side]), whole) for side in sides]
    )
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    if pairs.size == 0:
        return 0.0
    pairs -= pairs.mean()
    correlation = max(_correlation(pairs), _correlation(abs(pairs) - abs(pairs).mean()))
    beyond_chance = correlation - _CHANCE / math.sqrt(pairs.shape[1])
    return math.sqrt(np.clip(beyond_chance / _CLEAR_CORRELATION, 0, 1))


def _correlation(centred: Array) -> float:
    return float((centred[0] * centred[1]).mean() / (np.square(centred).mean() or 1))

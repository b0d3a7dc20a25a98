"""The level halfway up the edges of a picture in two tones, such as a part on a scanner.

Each tone gets a smooth surface through its own samples, and the level lies midway between the two.
That follows the light on both sides of every edge, and is far quicker than the general estimate of
a background, which every other picture needs.
"""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.image.raster import Raster
from regionkit.regions.background.blank_paper import block_height
from regionkit.regions.background.lattice import lattice_of, rim_of
from regionkit.regions.background.margins import find_margin
from regionkit.regions.background.object_tops import LEAST_MISMATCH
from regionkit.regions.background.statistics import deviation, median, otsu, quantiles
from regionkit.regions.background.surface import Cells, Surface, cells_of
from regionkit.regions.components.method import label_classes

_FLOAT32_RANGE = 1e-18, 1e18  # of a contrast whose squares still fit
_LEAST_CONTRAST = 1e-3  # of the values, for float32 to place an edge
# The rest were chosen by trial.
_FIRST_LOOK = 3  # one sample in so many along each axis
_MINORITY = 0.01  # of the samples, that the lesser tone must have
_MOST_BETWEEN = 0.06  # of the samples, in the middle fifth between the tones
_FEWEST_SAMPLES = 64  # of a tone, clear of its edges
_EDGE_MIDDLES = 7.0  # an edge fades within so many widths of its middle fifth
_LEAST_INSIDE = 0.15  # of a tone's samples, that must be clear of its edges
_NEAR_TONE = 0.3  # of the contrast; a sample that lies farther from its surface is of another tone
_MOST_STRAYS = 0.01  # of a tone's samples
_NEAR_NOISE = 3.0  # deviations within which a sample counts towards its surface
_LEAST_NEAR = 0.03  # of the contrast, within which it does so in any case
_REACH = 1.5  # cells
_SHADOW_REACH = 0.5
_SHADOW_GAIN = 0.85  # the share of the squared error that a shadow's surface must get below


class HalfHeight(NamedTuple):
    """The level between two tones, and what it takes to correct it for a part of a third."""

    level: Surface
    halves: Surface
    """Its distance from either tone."""
    sign: int
    """-1 if the objects are dark."""
    noise: float
    may_have_third: bool


def half_height(raster: Raster, weights: Array) -> HalfHeight | None:
    """Return the level for a 2-D image's grey values, or None unless it plainly has two tones."""
    if raster.valid is not None:
        return None
    shape = raster.samples.shape[:3]
    _, rows, columns = lattice_of(shape)
    few = raster.samples[0, rows[::_FIRST_LOOK]].take(columns[::_FIRST_LOOK], axis=1)
    if (tones := _two_tones(few @ weights.astype(np.float64))) is None:
        return None
    threshold, contrast = tones
    if contrast < 2 * block_height(raster, few.reshape(-1, len(weights)).T):
        return None
    bands = np.moveaxis(raster.samples[:, rows].take(columns, axis=2), -1, 0)
    if find_margin(bands, np.ones(bands.shape[1:], np.bool_)) is not None:
        return None
    extremes = threshold - 4 * contrast, threshold + 4 * contrast  # hot pixels must not overflow
    grey = np.einsum("c...,c->...", bands, weights).clip(*extremes).astype(np.float32)
    fits, cells, reach = [], cells_of(shape), _edge_reach(grey, threshold, contrast)
    for members in grey > threshold, grey <= threshold:
        inside = _eroded(members, reach)
        if np.count_nonzero(inside) < max(_FEWEST_SAMPLES, _LEAST_INSIDE * members.sum()):
            return None
        if abs(median(grey[inside]) - threshold) > contrast:  # the first look saw only its edge
            return None
        if len(bands) > 1 and _has_other_colours(bands, grey, inside, contrast):
            return None
        if (surface := _fit_tone(grey, inside, contrast, cells)) is None:
            return None
        fits.append((surface, members, inside))
    (bright, *_), (dark, *_) = fits
    is_dark = bool((grey[rim_of(np.ones(grey.shape, np.bool_))] > threshold).mean() > 1 / 2)
    tops, members, inside = fits[is_dark]
    residuals = (grey - tops.at(cells.lattice))[inside]
    return HalfHeight(
        level=bright._replace(knots=(bright.knots + dark.knots) / 2),
        halves=bright._replace(knots=(bright.knots - dark.knots) / 2),
        sign=-1 if is_dark else 1,
        noise=deviation(np.abs(residuals)),
        may_have_third=_may_have_third_tone(members, inside, residuals / contrast),
    )


def _may_have_third_tone(members: Mask, inside: Mask, residuals: Array) -> bool:
    """Tell whether one of several objects strays from their tone, or is too thin to tell."""
    labels, count = label_classes(members[0], 0, None, 2)
    owners = labels[inside[0]] - 1
    sizes, sums = (np.bincount(owners, it, count) for it in (None, residuals))
    return count > 1 and bool((np.abs(sums) >= LEAST_MISMATCH * sizes).any())


def _two_tones(grey: Array) -> tuple[float, float] | None:
    """Return the threshold and the contrast between two tones, if few samples lie near it."""
    low, high = quantiles(grey, _MINORITY, 1 - _MINORITY)
    least = max(_FLOAT32_RANGE[0], _LEAST_CONTRAST * max(abs(low), abs(high)))
    if not least < high - low < _FLOAT32_RANGE[1]:
        return None
    threshold = otsu(grey := grey.ravel().clip(low, high))
    contrast = median(grey[grey > threshold]) - median(grey[grey <= threshold])
    is_between = _is_between(grey, threshold, contrast)
    return (threshold, contrast) if is_between.mean() <= _MOST_BETWEEN else None


def _edge_reach(grey: Array, threshold: float, contrast: float) -> int:
    """Return over how many samples an edge fades, from how many lie on its middle."""
    is_bright = grey > threshold
    n_crossings = sum(np.count_nonzero(np.diff(is_bright, axis=axis)) for axis in (1, 2))
    n_between = np.count_nonzero(_is_between(grey, threshold, contrast))
    return max(math.ceil(_EDGE_MIDDLES * n_between / n_crossings), 1)


def _is_between(grey: Array, threshold: float, contrast: float) -> Mask:
    return np.abs(grey - threshold) < contrast / 10


def _eroded(members: Mask, reach: int) -> Mask:
    """Keep the samples that are more than so many steps from any that is no member."""
    inside = members.copy()
    for _ in range(reach):
        before = inside.copy()
        inside[:, 1:] &= before[:, :-1]
        inside[:, :-1] &= before[:, 1:]
        inside[:, :, 1:] &= before[:, :, :-1]
        inside[:, :, :-1] &= before[:, :, 1:]
    return inside


def _has_other_colours(bands: Array, grey: Array, inside: Mask, contrast: float) -> bool:
    """Tell whether one grey tone holds several colours, which another mix of bands might part."""
    tints = (band[inside] - grey[inside] for band in bands)
    return any(
        (abs(tint - tint.mean()) > _NEAR_TONE * contrast).mean() > _MOST_STRAYS / 10
        for tint in tints
    )


def _fit_tone(grey: Array, inside: Mask, contrast: float, cells: Cells) -> Surface | None:
    """Fit a surface through a tone's samples, unless too many of them stray from it."""
    values = grey[inside]
    low, middle, high = quantiles(values, _MOST_STRAYS, 0.5, 1 - _MOST_STRAYS)
    if low == high:
        return cells.flat(middle)
    surface = cells.add_trend(cells.flat(middle), grey - middle, inside)
    residuals = grey - surface.at(cells.lattice)
    is_own = inside & (np.abs(residuals) <= _NEAR_TONE * contrast)
    if np.count_nonzero(is_own) < (1 - _MOST_STRAYS) * len(values):
        return None
    # A shadow is no trend. To follow it closely would also follow noise, so it must show first.
    shaded = cells.add_local_means(surface, residuals, is_own, _SHADOW_REACH)
    rest, reach = grey - shaded.at(cells.lattice), _REACH
    if np.square(rest[is_own]).sum() < _SHADOW_GAIN * np.square(residuals[is_own]).sum():
        surface, residuals, reach = shaded, rest, _SHADOW_REACH
    sizes = np.abs(residuals)
    limit = max(_NEAR_NOISE * deviation(sizes[inside]), _LEAST_NEAR * contrast)
    surface = cells.add_local_means(surface, residuals, inside & (sizes <= limit), reach)
    # Far from its samples a trend may go anywhere.
    spare = (high - low) / 2
    return surface._replace(knots=surface.knots.clip(low - spare, high + spare))

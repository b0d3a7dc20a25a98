"""The noise from one pixel to the next, measured in patches of 3 × 3."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit.regions.background.statistics import deviation, median, otsu, quantiles

FEWEST_PATCHES = 30
"""Fewer tell nothing of the noise."""
CENTRE = 4
"""Of a patch's nine pixels."""
CLEAR = 4.0
"""Deviations of the noise, beyond which a sample is unlikely to be background."""
CERTAIN = 8.0
"""Deviations of the noise, beyond which a peak is no accident."""
SPECKLE_HEIGHT = 6
"""Deviations of the noise, by which a hot or dead pixel differs from its neighbours."""

# The rest were chosen by trial.
_CLEAN_RANGE = 200  # times the noise
_MINORITY = 0.05  # of the values, at each end
_LONE_SHARE = 0.004  # of the pixels; so many lone ones are counted photons, and no drawing
_TAIL_ROUNDS = 6
_RIPPLE_STEPS = 10  # the most that rounding and JPEG leave of faint noise
_LEAST_LEVELS = 8  # steps from 0, below which the values may be classes, and not rounded,
_ROUGH_SHARE = 0.2  # unless so many differ from their neighbour


class Noise(NamedTuple):
    """Amounts are in grey values."""

    deviation: float = 0.0
    is_slight: bool = True
    """Whether the image is as clean as a drawing."""
    contrast: float = 0.0
    """The difference between the dark and the bright pixels, by which to judge the noise."""
    speckle_share: float = 0.0
    """How many of the pixels are hot or dead."""
    step: float = 0.0
    """The least difference between neighbours: 1 for whole numbers."""
    ripple: float = 0.0
    """How far rounding and compression may move patches of an otherwise flat ground."""
    edginess: float = 0.0
    """The large differences between pixels two apart, over the usual one."""
    blocks: float = 0.0
    """The height of JPEG's blocks, where they may be all that is left of the noise."""


def measure_noise(patches: Array, bands: Array) -> Noise:
    """Measure (9, N) grey patches, which were made from (C, 9, N) bands."""
    centres = patches[CENTRE]
    if len(centres) < FEWEST_PATCHES:
        return Noise()
    step = least_step(bands)
    low, middle, high = quantiles(centres, _MINORITY, 0.5, 1 - _MINORITY)
    around = np.delete(patches, CENTRE, axis=0)
    excess = np.abs(centres - centres.clip(around.min(axis=0), around.max(axis=0)))
    noise = _with_tail(_bend_deviation(patches, middle), excess, step)
    is_rounded = is_rough(bands) or np.abs(bands[:, CENTRE]).mean() > _LEAST_LEVELS * step
    usual, large = quantiles(np.abs(patches[CENTRE + 1] - patches[CENTRE - 1]), 0.5, 1 - _MINORITY)
    return Noise(
        noise,
        high - low >= _CLEAN_RANGE * noise,
        _contrast(trimmed_mean(patches)),
        float(np.mean(excess > SPECKLE_HEIGHT * noise)),
        step,
        _RIPPLE_STEPS * step * bool(is_rounded),
        large / usual if usual else 0.0,
    )


def least_step(bands: Array) -> float:
    """Return the least difference between neighbours in any of some (C, 9, N) patches, or 0."""
    steps = np.abs(bands[:, CENTRE + 1] - bands[:, CENTRE])
    return float(steps[steps > 0].min()) if steps.any() else 0.0


def is_rough(bands: Array) -> bool:
    """Tell whether neighbours in some (C, 9, N) patches differ more often than in a drawing."""
    return bool(np.mean(bands[:, CENTRE + 1] != bands[:, CENTRE]) > _ROUGH_SHARE)


def trimmed_mean(patches: Array) -> Array:
    """Average each patch without its least and its greatest pixel, which may be dead or hot."""
    total = patches.sum(axis=0, dtype=np.float64) - patches.min(axis=0) - patches.max(axis=0)
    mean: Array = (total / (len(patches) - 2)).astype(np.float32)
    return mean


def _bend_deviation(patches: Array, middle: float) -> float:
    """Measure the noise by Immerkær's operator, which slopes and straight edges pass by."""
    across = patches[0::3] - 2 * patches[1::3] + patches[2::3]
    bends = np.abs(across[0] - 2 * across[1] + across[2]) / 6
    unclipped = bends[(patches != middle).all(axis=0)]  # a clipped background hides the noise
    return max(deviation(bends), deviation(unclipped) if len(unclipped) >= FEWEST_PATCHES else 0)


def _with_tail(noise: float, excess: Array, step: float) -> float:
    """Raise a deviation to cover the lone pixels of dim light, given how far each stands out.

    Those reach up from the noise without a gap. Hot pixels lie beyond one, and are left out.
    """
    lone = excess[excess > 0].astype(np.float64)
    if len(lone) < max(_LONE_SHARE * len(excess), FEWEST_PATCHES / 3):
        return noise
    for _ in range(_TAIL_ROUNDS):
        tail = lone[lone <= SPECKLE_HEIGHT * max(2 * noise, step)]
        noise = max(noise, math.sqrt(np.sum(tail**2) / len(excess)))
    return noise


def _contrast(values: Array) -> float:
    """Return the distance between Otsu's two classes, less a saturated few."""
    for extreme in (values.min(), values.max()):
        if np.mean(values == extreme) < _MINORITY:
            values = values[values != extreme]
    is_high = values > otsu(values)
    return median(values[is_high]) - median(values[~is_high]) if is_high.any() else 0.0

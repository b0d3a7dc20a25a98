"""What tells objects from their background: its surface, their polarity and a threshold."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.regions.background.ground import Ground, find_ground, fit_class
from regionkit.regions.background.lattice import GreyLattice, Samples, rim_of
from regionkit.regions.background.look_alikes import (
    OTHER_GROUND,
    are_gaps,
    is_texture,
    step_under_objects,
)
from regionkit.regions.background.noise import CERTAIN, CLEAR, Noise
from regionkit.regions.background.polarity import looks_dark
from regionkit.regions.background.statistics import median, otsu, quantiles
from regionkit.regions.background.surface import Surface, cells_of
from regionkit.regions.background.threshold import choose_threshold

_FLOAT_ROUNDING = 1e-5  # of float32 sums, relative to the values
_ROUNDING_NOISE = 0.3  # of the step between values
# The rest were chosen by trial.
_SURE_SHARE = 0.7  # of the noise that a blur should leave, at least so much is left
_RIPPLE_TAIL = 0.0005  # of the samples
_RIPPLE_BALANCE = 3  # noise reaches at most so many times as far to one side as to the other
_RIPPLE_DEVIATIONS = 2.5


class Levels(NamedTuple):
    """Heights count from the background towards the objects, so they are positive if dark too."""

    is_dark: bool
    background: Surface
    noise: Surface
    """The deviation of the background from its surface."""
    threshold: float
    """A height. It is infinite if there is no class of objects to speak of, but at most a few."""

    def heights(self, values: Array, background: Array) -> Array:
        """Return the heights of some values, given the background's values there."""
        heights: Array = background - values if self.is_dark else values - background
        return heights


def estimate_levels(
    samples: Samples,
    image_shape: tuple[int, ...],
    noise: Noise,
    n_averaged: float,
    dark: bool | None,
) -> Levels:
    """Estimate the levels from (Z, Y, X) grey samples, each the mean of about so many pixels."""
    values, valid = samples.values, samples.valid
    if not valid.any():
        nothing = cells_of(image_shape).flat(0)
        return Levels(bool(dark), nothing, nothing, np.inf)
    least_noise = max(_FLOAT_ROUNDING * abs(median(values[valid])), noise.blocks / CERTAIN)
    if not noise.is_slight:
        of_pixel = max(noise.deviation, _ROUNDING_NOISE * noise.step)
        least_noise = max(least_noise, _SURE_SHARE * of_pixel / math.sqrt(n_averaged))
    lattice = GreyLattice(values, valid, rim_of(valid), image_shape, least_noise, noise.deviation)
    ground = _with_ripple(find_ground(lattice, noise.is_slight), valid, noise.ripple)
    is_dark = looks_dark(ground, lattice, samples.extremes) if dark is None else dark

    def threshold_above(ground: Ground, is_dark: bool) -> float:
        heights = ground.heights(is_dark)
        found = choose_threshold(heights, valid, median(ground.noise.knots), noise.deviation)
        return found if 2 * found > noise.blocks else np.inf

    threshold = threshold_above(ground, is_dark)
    if np.isinf(threshold) and is_texture(ground, valid, noise):
        return _levels_of_texture(ground, lattice, dark)
    # What stands out may itself be the background: in a crowd, or by the caller's word.
    if dark is None and are_gaps(beyond := ground.heights(is_dark) > threshold, lattice):
        ground, is_dark = fit_class(lattice, ground, beyond), not is_dark
        threshold = threshold_above(ground, is_dark)
    elif dark is not None and np.isinf(threshold):
        beyond = ground.heights(not dark) > threshold_above(ground, not dark)
        if np.mean(beyond[valid]) > OTHER_GROUND:
            ground = fit_class(lattice, ground, beyond)
            threshold = threshold_above(ground, dark)
    if step := step_under_objects(heights := ground.heights(is_dark), threshold, lattice):
        ground, threshold = _with_noise(ground, step / CLEAR), otsu(heights[valid].clip(min=step))
    return Levels(is_dark, ground.level, ground.noise, threshold)


def _levels_of_texture(ground: Ground, lattice: GreyLattice, dark: bool | None) -> Levels:
    """Cut at Otsu's level. The lesser class is the gaps, and its usual value the background."""
    residuals = ground.residuals[lattice.valid]
    is_high = residuals > (level := otsu(residuals))
    is_dark = bool(is_high.mean() < 1 / 2) if dark is None else dark
    floor = median(residuals[is_high == is_dark])
    background = ground.level._replace(knots=ground.level.knots + np.float32(floor))
    noise = cells_of(lattice.image_shape).flat(lattice.pixel_noise)
    return Levels(is_dark, background, noise, abs(level - floor))


def _with_ripple(ground: Ground, valid: Mask, ripple: float) -> Ground:
    """Count as noise the few slight patches, to both sides, that compression leaves of it."""
    low, high = quantiles(ground.residuals[valid], _RIPPLE_TAIL, 1 - _RIPPLE_TAIL)
    if max(-low, high) > min(ripple, _RIPPLE_BALANCE * min(-low, high)):
        return ground
    return _with_noise(ground, max(-low, high) / _RIPPLE_DEVIATIONS)


def _with_noise(ground: Ground, least: float) -> Ground:
    return ground._replace(noise=ground.noise._replace(knots=ground.noise.knots.clip(least)))

"""The background and its noise at each place, whether objects are brighter or darker."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.regions.background.lattice import GreyLattice
from regionkit.regions.background.statistics import deviation, explained, median, otsu, quantiles
from regionkit.regions.background.surface import Surface, cells_of
from regionkit.regions.background.zones import background_samples, steepest_steps

_MEAN_SIZE = math.sqrt(2 / math.pi)  # of normal noise with deviation 1

# The rest were chosen by trial. A step between samples is an edge if it exceeds:
_EDGE_STEP = 0.2  # this share of the steepest steps,
_NOISE_STEP = 3.0  # and so many times the gentlest,
_GLOW_STEP = 5.0  # plus a slope that crosses the range of values so many times across the image,
_MOST_GLOW_STEP = 0.2  # but at most this share of the range.
_FLAT_RIM = 0.75  # of a drawing's rim; the value that covers so much is the paper's

# Crowds.
_POOR_FIT = 0.05  # of the range of values; a background that deviates more is sought again,
_FAINT = 1.3  # unless the range is under so many deviations of a pixel, as banding and haze are,
_STRICT_STEP = 1.2  # with edges from so many times the gentlest steps,
_BETTER_FIT = 0.5  # and replaced if that leaves this share of the deviation
_NO_FIT = 0.15  # of the range of values; a surface that deviates more follows no class
_LEAST_CLASS = 0.15  # of the samples
_TWO_CLASSES = 0.72  # of the variance; Otsu's classes explain 0.64 of that of normal noise

# Fitting.
_ROUNDS = 3
_NEAR = 3.0  # deviations within which a sample joins the background,
_NOISE_TAIL = 4.0  # and within which it counts towards the noise
_LEVEL_REACH = 1.0  # cells
_NOISE_REACH = 3.0
_SURFACE_ERROR = 0.008  # of the background's range, by which no surface can be trusted


class Ground(NamedTuple):
    """The background of an image."""

    level: Surface
    noise: Surface
    """The deviation of the background from its level."""
    residuals: Array
    """Each sample less the level, and 0 where missing."""

    def heights(self, is_dark: bool) -> Array:
        """Return how far each sample lies towards the objects."""
        return -self.residuals if is_dark else self.residuals


def find_ground(lattice: GreyLattice, is_clean: bool) -> Ground:
    """Find the samples that show the background, and fit a surface through them."""
    values, valid, rim = lattice.values, lattice.valid, lattice.rim
    if is_clean and np.mean(values[rim] == (paper := median(values[rim]))) >= _FLAT_RIM:
        return _flat_ground(lattice, paper)
    low, high = quantiles(values[valid], 0.05, 0.95)
    steps = steepest_steps(values, valid)
    gentlest, steepest = quantiles(steps[valid], 0.1, 0.95)

    def ground_within(limit: float) -> Ground:
        chosen = background_samples(lattice, (steps <= limit) & valid, high - low)
        paper = median(values[chosen])
        is_flat = is_clean and np.all(values[chosen] == paper)
        return _flat_ground(lattice, paper) if is_flat else _fit(lattice, chosen, valid)

    for_noise = 0 if is_clean else _NOISE_STEP * gentlest
    for_glow = (high - low) * min(_GLOW_STEP / max(steps.shape), _MOST_GLOW_STEP)
    ground = ground_within(max(for_noise + for_glow, _EDGE_STEP * steepest))
    if _misfit(ground) <= _POOR_FIT * (high - low) or high - low < _FAINT * lattice.pixel_noise:
        return ground
    # In a crowd, the zones run through soft edges, or the objects are finer than the lattice.
    strict = ground_within(_STRICT_STEP * gentlest)
    if _misfit(strict) < _BETTER_FIT * _misfit(ground):
        return strict
    return _larger_class(lattice, ground) if _misfit(ground) >= _NO_FIT * (high - low) else ground


def _larger_class(lattice: GreyLattice, ground: Ground) -> Ground:
    """Move a surface that runs between two classes to the larger. In mere noise it stays."""
    valid = lattice.valid
    is_high = ground.residuals > otsu(residuals := ground.residuals[valid])
    share = float(is_high[valid].mean())
    if min(share, 1 - share) < _LEAST_CLASS or explained(residuals, is_high[valid]) < _TWO_CLASSES:
        return ground
    return fit_class(lattice, ground, valid & (is_high == (share > 1 / 2)))


def fit_class(lattice: GreyLattice, ground: Ground, members: Mask) -> Ground:
    """Fit a background anew, to a class of samples that lie to one side of an earlier one."""
    sizes = np.abs(ground.residuals)
    is_farther = members & (sizes >= median(sizes[members]))  # the rest may lie on edges
    return _fit(lattice, is_farther, is_farther)


def _fit(lattice: GreyLattice, chosen: Mask, allowed: Mask) -> Ground:
    """Fit a surface through the chosen samples, and then through the allowed ones near it."""
    values, cells, least_noise = lattice.values, cells_of(lattice.image_shape), lattice.least_noise
    middle = median(values[chosen])
    level = cells.add_trend(cells.flat(middle), values - middle, chosen)
    residuals = values - level.at(cells.lattice)
    for _ in range(_ROUNDS):
        level = cells.add_local_means(level, residuals, chosen, _LEVEL_REACH)
        residuals = values - level.at(cells.lattice)
        sizes = np.abs(residuals)
        spread = max(deviation(sizes[chosen]), least_noise)
        chosen = (sizes <= _NEAR * spread) & allowed
    is_noise = (sizes <= _NOISE_TAIL * spread) & allowed
    noise = cells.add_local_means(cells.flat(0), sizes / _MEAN_SIZE, is_noise, _NOISE_REACH)
    least_noise = max(least_noise, _SURFACE_ERROR * float(np.ptp(level.knots)))
    noise = noise._replace(knots=noise.knots.clip(least_noise))
    return Ground(level, noise, residuals * lattice.valid)


def _misfit(ground: Ground) -> float:
    return median(ground.noise.knots)


def _flat_ground(lattice: GreyLattice, paper: float) -> Ground:
    cells, residuals = cells_of(lattice.image_shape), (lattice.values - paper) * lattice.valid
    return Ground(cells.flat(paper), cells.flat(lattice.least_noise), residuals)

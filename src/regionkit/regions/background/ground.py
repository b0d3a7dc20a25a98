"""The background and its noise at each place, whether objects are brighter or darker."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.ids import look_up
from regionkit._core.neighbours import edge_ends
from regionkit.regions.background.statistics import deviation, explained, median, otsu, quantiles
from regionkit.regions.background.surface import Cells, Surface
from regionkit.regions.components.method import label_classes

_MEAN_SIZE = math.sqrt(2 / math.pi)  # of normal noise with deviation 1
# The rest were chosen by trial. A step between samples is an edge if it exceeds:
_NOISE_STEP = 3.0  # so many times the gentlest steps,
_EDGE_STEP = 0.2  # this share of the steepest,
_GLOW_STEP = 5.0  # and a slope that crosses the range of values so many times across the image.
_POOR_FIT = 0.05  # of the range of values; a background that deviates more is sought again,
_STRICT_STEP = 1.2  # with edges from so many times the gentlest steps,
_BETTER_FIT = 0.5  # and replaced if that leaves this share of the deviation
_NO_FIT = 0.15  # of the range of values
_TWO_CLASSES = 0.72  # of the variance; Otsu's classes explain 0.64 of that of normal noise
_FAINT = 1.3  # deviations of a pixel's noise; a lesser range is no crowd, but banding or haze
_RIM_WEIGHT = 0.7  # what holding all of the rim counts for a zone, where all of the area counts 1,
_EDGE_WEIGHT = 0.7  # and what lying along all edges counts
_ALIKE_LEVELS = 0.2  # zones within this share of the range of values count together
_CANDIDATES = 8  # zones
_LEAST_ZONE = 0.05  # of the weight of the background's main zone
_FLAT_RIM = 0.75  # of a drawing's rim; the value that covers so much is the paper's
_ROUNDS = 3
_NEAR = 3.0  # deviations within which a sample joins the background,
_NOISE_TAIL = 4.0  # and within which it counts towards the noise
_LEVEL_REACH = 1.0  # cells
_NOISE_REACH = 3.0
_MISFIT = 0.008  # of the background's range, by which no surface can be trusted


class Ground(NamedTuple):
    """The background of an image."""

    level: Surface
    noise: Surface
    """The deviation of the background from its level."""
    residuals: Array
    """Each sample less the level, and 0 where missing."""


class GreyLattice(NamedTuple):
    """The (Z, Y, X) samples of a whole image."""

    values: Array
    valid: Mask
    rim: Mask
    cells: Cells
    least_noise: float
    """What the samples' noise is known to be at least."""
    pixel_noise: float
    """The deviation before any blur."""


def find_ground(lattice: GreyLattice, is_clean: bool) -> Ground:
    """Find the samples that show the background, and fit a surface through them."""
    values, valid, rim = lattice.values, lattice.valid, lattice.rim
    if is_clean and np.mean(values[rim] == (paper := median(values[rim]))) >= _FLAT_RIM:
        return _flat_ground(lattice, paper)
    low, high = quantiles(values[valid], 0.05, 0.95)
    steps = _steepest_steps(values, valid)
    gentlest, steepest = quantiles(steps[valid], 0.1, 0.95)

    def ground_within(limit: float) -> Ground:
        chosen = _background_samples(lattice, (steps <= limit) & valid, high - low)
        paper = median(values[chosen])
        is_flat = is_clean and np.all(values[chosen] == paper)
        return _flat_ground(lattice, paper) if is_flat else _fit(lattice, chosen, valid)

    for_noise = 0 if is_clean else _NOISE_STEP * gentlest
    for_glow = (high - low) * min(_GLOW_STEP / max(steps.shape), _ALIKE_LEVELS)
    ground = ground_within(max(for_noise + for_glow, _EDGE_STEP * steepest))
    if _misfit(ground) <= _POOR_FIT * (high - low) or high - low < _FAINT * lattice.pixel_noise:
        return ground
    # In a crowd, the zones run through soft edges, or the objects are finer than the lattice.
    strict = ground_within(_STRICT_STEP * gentlest)
    if _misfit(strict) < _BETTER_FIT * _misfit(ground):
        return strict
    if _misfit(ground) < _NO_FIT * (high - low):
        return ground
    # The surface runs through the middle of the samples. They are noise, or else two classes.
    is_high = ground.residuals > otsu(residuals := ground.residuals[valid])
    if explained(residuals, is_high[valid]) < _TWO_CLASSES:
        return ground
    return fit_class(lattice, ground, valid & (is_high == (is_high[valid].mean() > 1 / 2)))


def fit_class(lattice: GreyLattice, ground: Ground, members: Mask) -> Ground:
    """Fit a background anew, to a class of samples that lie to one side of an earlier one."""
    sizes = np.abs(ground.residuals)
    is_farther = members & (sizes >= median(sizes[members]))  # the rest may lie on edges
    return _fit(lattice, is_farther, is_farther)


def _fit(lattice: GreyLattice, chosen: Mask, allowed: Mask) -> Ground:
    """Fit a surface through the chosen samples, and then through the allowed ones near it."""
    values, valid, _, cells, least_noise, _ = lattice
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
    least_noise = max(least_noise, _MISFIT * float(np.ptp(level.knots)))
    return Ground(level, noise._replace(knots=noise.knots.clip(least_noise)), residuals * valid)


def _misfit(ground: Ground) -> float:
    return median(ground.noise.knots)


def _flat_ground(lattice: GreyLattice, paper: float) -> Ground:
    values, valid, _, cells, least_noise, _ = lattice
    return Ground(cells.flat(paper), cells.flat(least_noise), (values - paper) * valid)


def _background_samples(lattice: GreyLattice, is_calm: Mask, value_range: float) -> Mask:
    """Tell which samples show the background, given those that no edge is next to."""
    zones, count = label_classes(is_calm, 0, None, 1)
    if not count:
        is_usual: Mask = lattice.values == median(lattice.values[lattice.valid])
        return is_usual & lattice.valid
    return look_up(_background_zones(lattice, zones, count, value_range), zones)


def _background_zones(lattice: GreyLattice, zones: Labels, count: int, value_range: float) -> Mask:
    """Tell which zones lie at the level that holds most of the area, the rim and the edges."""

    def shares(where: Mask) -> Array:
        return np.bincount(zones[where], minlength=count + 1) / max(int(np.count_nonzero(where)), 1)

    is_calm = zones > 0
    is_by_edge = is_calm & (_steepest_steps(is_calm.view(np.int8), lattice.valid) > 0)
    areas = shares(is_calm)
    weights = areas + _RIM_WEIGHT * shares(lattice.rim) + _EDGE_WEIGHT * shares(is_by_edge)
    weights[0], areas[0] = 0, 1
    levels = np.bincount(zones[is_calm], lattice.values[is_calm]) / (areas * is_calm.sum())
    candidates = np.argsort(-weights, kind="stable")[: min(count, _CANDIDATES)]
    is_alike = np.abs(levels - levels[candidates, None]) <= _ALIKE_LEVELS * value_range
    weights *= is_alike[np.argmax((is_alike * weights).sum(axis=1))]
    is_background: Mask = weights >= _LEAST_ZONE * weights.max()
    return is_background


def _steepest_steps(values: Array, valid: Mask) -> Array:
    """Return each sample's greatest difference from a valid neighbour."""
    steepest = np.zeros_like(values)
    for earlier, later in edge_ends(3):
        steps = np.abs(values[later] - values[earlier]) * (valid[later] & valid[earlier])
        for end in (earlier, later):
            np.maximum(steepest[end], steps, out=steepest[end])
    return steepest

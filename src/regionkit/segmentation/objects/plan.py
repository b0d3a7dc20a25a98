"""All that ``objects`` decides for an image as a whole, before it looks for any one object."""

import functools
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from regionkit._core.notices import notice
from regionkit.image.raster import RasterInfo
from regionkit.regions.background.appearance import Appearance, judge_appearance
from regionkit.regions.background.lattice import Samples, lattice_of
from regionkit.regions.background.levels import Levels, estimate_levels
from regionkit.regions.background.margins import Margin
from regionkit.regions.background.noise import CENTRE
from regionkit.regions.background.round_field import find_surround
from regionkit.segmentation.objects.filtering import Prefilter, choose_sigma

_WIDE_SAMPLES = 3
_WHOLE_FIELD = 0.3  # of the shorter side; so large a diameter asks for the disc, and not its spots


class ObjectOptions(NamedTuple):
    """The checked options of ``objects``."""

    threshold: float | None
    dark: bool | None
    color: Literal["auto", "mean"]
    split_touching: bool
    diameter: float | None
    fill_holes: bool | None
    min_size: int
    sigma: float | None


class ObjectPlan(NamedTuple):
    """How to find objects in any window of an image."""

    prefilter: Prefilter
    levels: Levels
    width: float | None
    """The mean length in pixels of a row's way through an object, if any was met."""


def plan_objects(
    raster: RasterInfo,
    patches: Samples,
    sample_filtered: Callable[[Prefilter], Samples],
    options: ObjectOptions,
) -> ObjectPlan:
    """Choose a prefilter from patches of the plain image, and the levels from filtered samples."""
    appearance = _appearance(raster, patches, options)
    sigma = choose_sigma(appearance.noise, options.diameter)
    prefilter = Prefilter(appearance, sigma if options.sigma is None else options.sigma)
    pairs, shape = sample_filtered(prefilter), raster.bands.shape[:3]
    points = pairs._replace(values=pairs.values[0])
    n_averaged = prefilter.n_averaged(raster)
    levels = estimate_levels(points, shape, appearance.noise, n_averaged, options.dark)
    plan = ObjectPlan(prefilter, levels, _mean_width(pairs, levels, shape))
    notice(_describe(plan), routine=True)
    return plan


def _appearance(raster: RasterInfo, patches: Samples, options: ObjectOptions) -> Appearance:
    """Judge the whole image, or only the inside of a round field that holds the objects."""
    mean = np.full(raster.n_channels, 1 / raster.n_channels)
    judge = functools.partial(
        judge_appearance, patches, raster, mean, by_colour=options.color == "auto"
    )
    (appearance, grey), shape = judge(), raster.bands.shape[:3]
    if appearance.margin is not None or (options.diameter or 0) > _WHOLE_FIELD * min(shape[1:]):
        return appearance
    surround = find_surround(grey._replace(values=grey.values[CENTRE]), shape, appearance.noise)
    return appearance if surround is None else judge(margin=Margin(None, surround))[0]


def _mean_width(pairs: Samples, levels: Levels, shape: tuple[int, ...]) -> float | None:
    """Divide the objects' area by the number of times that a row passes through one."""
    background = levels.background.at(lattice_of(shape))
    here, right = (
        (levels.heights(values, background) > levels.threshold) & pairs.valid
        for values in pairs.values
    )
    if not (area := int(here.sum())):
        return None
    # The lattice meets every edge of a wide object. Of narrow ones, the pairs meet a fair share.
    n_samples = 2 * area / int(np.diff(here, prepend=False, append=False).sum())
    by_lattice: float = n_samples * shape[2] / here.shape[2]
    if n_samples >= _WIDE_SAMPLES:
        return by_lattice
    return min(by_lattice, 2 * area / max(int(np.sum(here != right)), 1))


def _describe(plan: ObjectPlan) -> str:
    """Say the polarity and the level, in the image's own units."""
    (margin, units, weights, _), levels = plan.prefilter.appearance, plan.levels
    knots = levels.background.knots.astype(np.float64) / units.gain + units.offset * sum(
        weights.tolist()
    )
    ends = dict.fromkeys(f"{value:.4g}" for value in (knots.min(), knots.max()))
    background = f"a background of {' to '.join(ends)}"
    if np.ptp(weights):
        terms = (f"{weight:+.2f} {band}" for weight, band in zip(weights, "RGB", strict=True))
        background += f", in the mix {' '.join(terms)}"
    if margin is not None:
        around = "the surround of a round field is" if margin.value is None else "blank margins are"
        background += f"; {around} left out"
    polarity, side = ("dark", "below") if levels.is_dark else ("bright", "above")
    if np.isinf(levels.threshold):
        return f"objects are taken to be {polarity}, but few or none stand out from {background}"
    return (
        f"objects are {polarity}, and cut {levels.threshold / units.gain:.3g} {side} {background}"
    )

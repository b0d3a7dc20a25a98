"""Find the objects in an image, or in a window of one."""

import math

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.ids import look_up
from regionkit.image.planes import plane_units, to_planes
from regionkit.image.raster import Raster
from regionkit.regions.components.method import label_classes
from regionkit.regions.sums import slot_sizes
from regionkit.segmentation.objects.filtering import Grey, blurred
from regionkit.segmentation.objects.foreground import cut_peaks, least_peaks
from regionkit.segmentation.objects.holes import Holes
from regionkit.segmentation.objects.plan import ObjectOptions, ObjectPlan
from regionkit.segmentation.objects.splitting import UsualSize, split_touching

# All chosen by trial. Heights are shares of the threshold.
_SEAM_BLUR = 1.0  # pixels; the least blur, lest noise pass for a seam
_HOLE_FLOOR = 0.5  # a hole that sinks lower shows the background
_LEAST_HEIGHT = 0.1  # so that a filled hole is no abyss to the splitting
_DEBRIS_HEIGHTS = (0.8, 1.5)  # from the first of these heights to the second,
_DEBRIS_SIZES = (0.4, 0.0)  # the share of the usual size that an object needs falls so
_PIT_FLOOR = 0.75  # one that sinks lower may lie between objects
_FARTHEST = 2.0**60  # beyond all planes, and within float32
_TINY = 2.0**-40  # for an image with neither noise nor a threshold


def find_by_plan(grey: Grey, raster: Raster, plan: ObjectPlan, options: ObjectOptions) -> Labels:
    """Label the objects that stand out in a filtered window, whose values this overwrites."""
    levels, usual = plan.levels, _usual_size(raster, plan.width, options.diameter)
    heights = levels.background.heights(grey.values, grey.window, is_below=levels.is_dark)
    if grey.valid is not None:
        heights *= grey.valid
    has_class = np.isfinite(levels.threshold)
    level = levels.threshold if has_class else float(least_peaks(levels).knots.min())
    foreground = cut_peaks(heights, grey.window, levels, usual.pixels)
    if not foreground.any():
        return np.zeros(foreground.shape, np.int32)
    holes = Holes(foreground, grey.valid, raster.ndim)
    if options.fill_holes is None:
        foreground = holes.filled_above(heights, _HOLE_FLOOR * level)
    elif options.fill_holes:
        foreground = holes.filled()
    if options.split_touching:
        smooth = blurred(
            heights, raster, _SEAM_BLUR * (plan.prefilter.sigma < _SEAM_BLUR), grey.valid
        )
        solid = holes.bores_filled() | holes.filled_above(heights, _PIT_FLOOR * level)
        smooth = smooth.clip(min=np.float32(_LEAST_HEIGHT * level or _TINY), out=smooth)
        labels, count = split_touching(foreground, solid, smooth, raster, usual)
    else:
        labels, count = label_classes(foreground, 0, None, 3)
    least_sizes = np.full(count + 1, float(options.min_size))
    if has_class:  # what is both faint and small is debris
        tops = np.zeros(count + 1, np.float32)
        np.maximum.at(tops, labels[foreground], heights[foreground])
        shares = np.interp(tops, np.multiply(_DEBRIS_HEIGHTS, level), _DEBRIS_SIZES)
        least_sizes = np.maximum(least_sizes, shares * usual.pixels)
    return _without_small(labels, count, least_sizes)


def find_by_threshold(raster: Raster, options: ObjectOptions) -> Labels:
    """Label the objects beyond the caller's threshold."""
    assert options.threshold is not None
    if options.sigma:
        foreground = _beyond_threshold(raster, options, options.sigma) > 0
    else:
        values = raster.samples.mean(axis=-1) if raster.n_channels > 1 else raster.samples[..., 0]
        foreground = values < options.threshold if options.dark else values > options.threshold
    if raster.valid is not None:
        foreground &= raster.valid
    if options.fill_holes:
        foreground = Holes(foreground, raster.valid, raster.ndim).filled()
    if options.split_touching and foreground.any():
        solid = Holes(foreground, raster.valid, raster.ndim).bores_filled()
        heights = _heights_without_background(solid, raster, options)
        usual = _usual_size(raster, None, options.diameter)
        labels, count = split_touching(foreground, solid, heights, raster, usual)
    else:
        labels, count = label_classes(foreground, 0, None, 3)
    return _without_small(labels, count, options.min_size)


def _beyond_threshold(raster: Raster, options: ObjectOptions, sigma: float) -> Array:
    """Return how far the blurred mean of the bands lies on the objects' side of the threshold."""
    assert options.threshold is not None
    units = plane_units(raster.value_range)
    with np.errstate(invalid="ignore"):  # missing pixels may hold anything
        grey = to_planes(raster.samples, units=units).mean(axis=0)
    level = min(max((options.threshold - units.offset) * units.gain, -_FARTHEST), _FARTHEST)
    beyond: Array = blurred(grey, raster, sigma, raster.valid) - level
    return -beyond if options.dark else beyond


def _heights_without_background(solid: Mask, raster: Raster, options: ObjectOptions) -> Array:
    """Return heights in which to seek seams, as if the threshold lay halfway up each clump."""
    heights = np.ones(solid.shape, np.float32)
    if raster.dtype != np.bool_:
        beyond = _beyond_threshold(raster, options, max(options.sigma or 0, _SEAM_BLUR))
        beyond, clumps = beyond[solid].clip(min=0), label_classes(solid, 0, None, 3)[0][solid]
        means = np.bincount(clumps, beyond) / np.bincount(clumps).clip(min=1)
        heights[solid] += beyond / np.where(means > 0, means, 1)[clumps]
    return heights


def _usual_size(raster: Raster, width: float | None, diameter: float | None) -> UsualSize:
    """Return the size of a disc or ball of the given diameter, or else of the measured width."""
    spacing, ndim = raster.spacing[-raster.ndim :], raster.ndim
    if diameter is not None:
        across = diameter * min(spacing)
    else:  # the mean chord is so much shorter than the diameter
        across = (width or 0) * spacing[-1] / (math.pi / 4 if ndim == 2 else 2 / 3)
    ball = math.pi / (2 * ndim) * across**ndim
    return UsualSize(ball / math.prod(spacing), diameter is not None)


def _without_small(labels: Labels, count: int, least_sizes: Array | int) -> Labels:
    is_kept = slot_sizes(labels, count + 1) >= least_sizes
    is_kept[0] = False
    if is_kept[1:].all():
        return labels
    return look_up(np.cumsum(is_kept, dtype=labels.dtype) * is_kept, labels)

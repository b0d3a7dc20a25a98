"""Find the objects in an image, or in a window of one."""

import math
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit._core.box import Box
from regionkit._core.ids import look_up, renumber
from regionkit.image.planes import plane_units
from regionkit.image.raster import Raster
from regionkit.regions.components.method import label_classes
from regionkit.regions.sums import slot_sizes
from regionkit.segmentation.objects.distance import distance_to_outside
from regionkit.segmentation.objects.grey import blurred, mean_band
from regionkit.segmentation.objects.levels import Levels, background_in
from regionkit.segmentation.objects.peaks import find_peak_regions
from regionkit.segmentation.watershed.method import watershed

# All chosen by trial. A peak is texture, and no object, unless it rises above its saddle by:
_PEAK_PROMINENCE = 0.3  # this share of its own height,
_LEAST_PROMINENCE = 1 / 3  # and this share of the faintest object's.
_FAINT_SIZE = 0.25  # of a typical object's size; a smaller faint one is debris
_NECK_SHARE = 0.06  # objects are split where the distance to the outside dips by this share,
_NECK_PIXELS = 0.8  # and by this many pixels
_DISTANCE_BLUR = 0.7  # pixels, to even out the steps of the outline
_LEAST_RADIUS = 1.2  # pixels


class ObjectOptions(NamedTuple):
    """The checked options of ``objects``."""

    threshold: float | None
    dark: bool | None
    split_touching: bool
    fill_holes: bool | None
    min_size: int
    sigma: float | None


def find_by_levels(
    filtered: Array, raster: Raster, window: Box, levels: Levels, options: ObjectOptions
) -> Labels:
    """Label the objects that stand out from the background of the prefiltered values."""
    heights = background_in(levels, window)
    np.subtract(filtered, heights, out=heights)
    if raster.valid is not None:
        heights *= raster.valid
    foreground = _threshold_peaks(heights, raster, levels)
    if options.fill_holes is None:  # texture leaves gaps too, but only a hole shows the background
        ground = levels.threshold / 2 if np.isfinite(levels.threshold) else levels.least_rise
        foreground = _fill_holes(foreground, heights < ground, raster)
    return _label_objects(foreground, raster, options)


def find_by_threshold(raster: Raster, options: ObjectOptions) -> Labels:
    """Label the objects beyond the caller's threshold."""
    assert options.threshold is not None
    values, threshold = raster.samples[..., 0], options.threshold
    if options.sigma:
        units = plane_units(raster.value_range)
        values = blurred(mean_band(raster), raster, options.sigma, raster.valid)
        threshold = (threshold - units.offset) * units.gain
    elif raster.n_channels > 1:
        values = raster.samples.mean(axis=-1)
    foreground = values < threshold if options.dark else values > threshold
    return _label_objects(
        foreground if raster.valid is None else foreground & raster.valid, raster, options
    )


def _threshold_peaks(heights: Array, raster: Raster, levels: Levels) -> Mask:
    """Cut around each peak at the threshold, or at half its own height if that is lower."""
    regions = find_peak_regions(
        heights,
        heights > levels.least_rise / 2,
        _LEAST_PROMINENCE * levels.least_rise,
        _PEAK_PROMINENCE,
    )
    tops = regions.heights[regions.peaks]
    is_in = (regions.heights > np.minimum(tops / 2, levels.threshold)) & (tops > levels.least_rise)
    if np.isfinite(levels.threshold):
        sizes = np.bincount(regions.peaks[is_in], minlength=len(tops))
        ball = (levels.width * raster.spacing[2]) ** raster.ndim / math.prod(raster.spacing)
        is_in &= (tops > levels.threshold) | (sizes >= _FAINT_SIZE * ball)[regions.peaks]
    foreground = np.zeros(heights.shape, np.bool_)
    foreground.reshape(-1)[regions.pixels[is_in]] = True
    # The foot of a faint peak may rise above its cut again, away from the peak.
    pieces, count = label_classes(foreground, 0, None, 3)
    is_kept = np.zeros(count + 1, np.bool_)
    is_sure = is_in & ((regions.heights > levels.threshold) | (regions.heights == tops))
    is_kept[pieces.reshape(-1)[regions.pixels[is_sure]]] = True
    return foreground if is_kept[1:].all() else look_up(is_kept, pieces)


def _label_objects(foreground: Mask, raster: Raster, options: ObjectOptions) -> Labels:
    if options.fill_holes:
        foreground = _fill_holes(foreground, None, raster)
    labels, count = label_classes(foreground, 0, None, 3)
    if options.split_touching and count:
        labels, count = _split_touching(labels, count, raster)
    sizes = slot_sizes(labels, count + 1)
    is_kept = sizes >= max(options.min_size, 1)
    is_kept[0] = False
    labels = look_up((np.arange(count + 1) * is_kept).astype(labels.dtype), labels)
    renumber(labels, count)
    return labels


def _fill_holes(foreground: Mask, is_background: Mask | None, raster: Raster) -> Mask:
    """Fill the gaps that reach neither the border, nor a missing pixel, nor the background."""
    gaps, count = label_classes(foreground, 1, None, 1)
    is_hole = np.ones(count + 1, np.bool_)
    for axis in range(3 - raster.ndim, 3):
        is_hole[gaps.take([0, -1], axis)] = False
    for is_open in (is_background, None if raster.valid is None else ~raster.valid):
        if is_open is not None and is_hole[1:].any():
            is_hole[gaps[is_open]] = False
    return foreground | look_up(is_hole, gaps) if is_hole[1:].any() else foreground


def _split_touching(clumps: Labels, count: int, raster: Raster) -> tuple[Labels, int]:
    """Split touching objects by a watershed from the peaks of the distance to the outside."""
    inside = clumps > 0
    spacing = tuple(np.array(raster.spacing) / min(raster.spacing[-raster.ndim :]))
    distances = blurred(distance_to_outside(inside, spacing), raster, _DISTANCE_BLUR, None)
    regions = find_peak_regions(distances, inside, _NECK_PIXELS, _NECK_SHARE)
    peaks = regions.pixels[regions.peaks == np.arange(len(regions.peaks))]
    # Pixels that hang on by a corner are peaks too, but no objects.
    peaks = peaks[distances.reshape(-1)[peaks] > _LEAST_RADIUS]
    is_split = np.bincount(clumps.reshape(-1)[peaks], minlength=count + 1) > 1
    if not is_split.any():
        return clumps, count
    markers, to_split = np.zeros_like(clumps), look_up(is_split, clumps)
    peaks = peaks[to_split.reshape(-1)[peaks]]
    markers.reshape(-1)[peaks] = count + 1 + np.arange(len(peaks))
    part = _occupied_lines(to_split)
    parts = watershed(
        -distances[part], markers[part], weights="relief", mask=to_split[part], spacing=spacing
    )
    clumps[part] = np.where(parts > 0, parts, clumps[part])
    return label_classes(clumps, 0, None, 3)  # what no marker has reached may lie in pieces


def _occupied_lines(inside: Mask) -> tuple[Array, ...]:
    """Index the slices, rows and columns that are not empty, and one empty one in each gap."""
    occupied = (inside.any(axis=others) for others in ((1, 2), (0, 2), (0, 1)))
    return np.ix_(*(lines | np.roll(lines, 1) for lines in occupied))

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
from regionkit.segmentation.objects.distance_peaks import find_hills
from regionkit.segmentation.objects.grey import blurred, mean_band
from regionkit.segmentation.objects.levels import Levels, background_in
from regionkit.segmentation.watershed.method import watershed

# A bump is texture, not an object, if its pass lies less far below it than these shares: of its
# height, and of the faintest object's.
_OWN_HILL, _OWN_DROP = 0.3, 1 / 3
# A faint object must have this share of a typical one's size, or it is taken for debris.
_FAINT_SIZE = 0.25
# A neck must be narrower than its lobe by this share, and by this many pixels.
_NECK_SHARE, _NECK_PIXELS = 0.06, 0.8
_DISTANCE_BLUR = 0.7
_LEAST_LOBE = 1.2


class Options(NamedTuple):
    """The checked options of ``objects``."""

    threshold: float | None
    dark: bool | None
    split_touching: bool
    fill_holes: bool | None
    min_size: int
    sigma: float | None


def find_by_levels(
    seen: Array, raster: Raster, window: Box, levels: Levels, options: Options
) -> Labels:
    """Label the objects that stand out from the background in what ``look_at`` has seen."""
    heights = background_in(levels, window)
    np.subtract(seen, heights, out=heights)
    if raster.valid is not None:
        heights *= raster.valid
    foreground = _cut_hills(heights, raster, levels)
    if options.fill_holes is None:  # texture leaves gaps too, but only a hole shows the background
        ground = levels.threshold / 2 if np.isfinite(levels.threshold) else levels.least_rise
        foreground = _filled(foreground, heights < ground, raster)
    return _label(foreground, raster, options)


def find_by_threshold(raster: Raster, options: Options) -> Labels:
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
    return _label(
        foreground if raster.valid is None else foreground & raster.valid, raster, options
    )


def _cut_hills(heights: Array, raster: Raster, levels: Levels) -> Mask:
    """Cut each hill at the threshold, or at half its own height if that is lower."""
    hills = find_hills(
        heights, heights > levels.least_rise / 2, _OWN_DROP * levels.least_rise, _OWN_HILL
    )
    tops = hills.heights[hills.peaks]
    is_in = (hills.heights > np.minimum(tops / 2, levels.threshold)) & (tops > levels.least_rise)
    if np.isfinite(levels.threshold):
        sizes = np.bincount(hills.peaks[is_in], minlength=len(tops))
        ball = (levels.width * raster.spacing[2]) ** raster.ndim / math.prod(raster.spacing)
        is_in &= (tops > levels.threshold) | (sizes >= _FAINT_SIZE * ball)[hills.peaks]
    foreground = np.zeros(heights.shape, np.bool_)
    foreground.reshape(-1)[hills.pixels[is_in]] = True
    # The foot of a faint hill may rise above its cut again, away from the peak.
    pieces, count = label_classes(foreground, 0, None, 3)
    is_kept = np.zeros(count + 1, np.bool_)
    is_sure = is_in & ((hills.heights > levels.threshold) | (hills.heights == tops))
    is_kept[pieces.reshape(-1)[hills.pixels[is_sure]]] = True
    return foreground if is_kept[1:].all() else look_up(is_kept, pieces)


def _label(foreground: Mask, raster: Raster, options: Options) -> Labels:
    if options.fill_holes:
        foreground = _filled(foreground, None, raster)
    labels, count = label_classes(foreground, 0, None, 3)
    if options.split_touching and count:
        labels, count = _split(labels, count, raster)
    sizes = slot_sizes(labels, count + 1)
    is_kept = sizes >= max(options.min_size, 1)
    is_kept[0] = False
    labels = look_up((np.arange(count + 1) * is_kept).astype(labels.dtype), labels)
    renumber(labels, count)
    return labels


def _filled(foreground: Mask, is_ground: Mask | None, raster: Raster) -> Mask:
    """Fill the gaps that reach neither the border, nor a missing pixel, nor the ground."""
    gaps, count = label_classes(foreground, 1, None, 1)
    is_hole = np.ones(count + 1, np.bool_)
    for axis in range(3 - raster.ndim, 3):
        is_hole[gaps.take([0, -1], axis)] = False
    for is_open in (is_ground, None if raster.valid is None else ~raster.valid):
        if is_open is not None and is_hole[1:].any():
            is_hole[gaps[is_open]] = False
    return foreground | look_up(is_hole, gaps) if is_hole[1:].any() else foreground


def _split(clumps: Labels, count: int, raster: Raster) -> tuple[Labels, int]:
    """Part clumps at their necks, by a watershed from the peaks of the distance to the outside."""
    inside = clumps > 0
    spacing = tuple(np.array(raster.spacing) / min(raster.spacing[-raster.ndim :]))
    distances = blurred(distance_to_outside(inside, spacing), raster, _DISTANCE_BLUR, None)
    hills = find_hills(distances, inside, _NECK_PIXELS, _NECK_SHARE)
    peaks = hills.pixels[hills.peaks == np.arange(len(hills.peaks))]
    # Pixels that hang on by a corner are hills of their own, but no lobes.
    peaks = peaks[distances.reshape(-1)[peaks] > _LEAST_LOBE]
    is_parted = np.bincount(clumps.reshape(-1)[peaks], minlength=count + 1) > 1
    if not is_parted.any():
        return clumps, count
    markers, to_part = np.zeros_like(clumps), look_up(is_parted, clumps)
    markers.reshape(-1)[peaks] = count + 1 + np.arange(len(peaks))
    part = _occupied_lines(to_part)
    lobes = watershed(
        -distances[part], markers[part], weights="relief", mask=to_part[part], spacing=spacing
    )
    clumps[part] = np.where(lobes > 0, lobes, clumps[part])
    return label_classes(clumps, 0, None, 3)  # what no lobe has reached may lie in pieces


def _occupied_lines(inside: Mask) -> tuple[Array, ...]:
    """Index the slices, rows and columns that are not empty, and one empty one in each gap."""
    occupied = (inside.any(axis=others) for others in ((1, 2), (0, 2), (0, 1)))
    return np.ix_(*(lines | np.roll(lines, 1) for lines in occupied))

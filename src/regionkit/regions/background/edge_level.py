"""The level halfway between the background and the objects, where a blurred edge truly lies."""

import math

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.box import Box
from regionkit.image.raster import Raster
from regionkit.regions.background.appearance import judge_appearance
from regionkit.regions.background.blank_paper import is_lighting, may_be_blank
from regionkit.regions.background.lattice import Samples, extremes_of, sample_patches
from regionkit.regions.background.levels import Levels, estimate_levels
from regionkit.regions.background.noise import CENTRE, CERTAIN, CLEAR, Noise, trimmed_mean
from regionkit.regions.background.object_tops import level_each_object, rise_to_common_top
from regionkit.regions.background.statistics import deviation, median, quantiles
from regionkit.regions.background.surface import Cells, Surface, cells_of

_LEVEL_ROUNDS = 3
# The rest were chosen by trial.
_TOP_RANGE = (0.6, 1.4)  # of the usual height: what lighting may do to the top of an object
_FEWEST_FOR_NOISE = 1024  # pixels; fewer may look like noise and yet be a picture
_TAIL = 0.001  # of the pixels;
_TAIL_REACH = 2.0  # noise reaches so many times as far as the rest of them do
_FEWEST_TOPS = 50  # samples, to fit a trend to
_SHADING_ROUNDS = 3
_SHADING_GAIN = 0.8  # a trend is believed if it leaves less than this share of the deviation
_LEAST_SHADED_SPAN = 0.5  # of the image; over less, a trend is only the dome of a blurred spot
_SPARSE = 0.25  # of the samples; objects that cover less have their top measured on the pixels
_EVEN = 0.01  # of its height, by which a level may vary and count as even
_PLAIN_GROUND = 0.1  # of the level's height: the most noise under objects with levels of their own
_SCENE_RELIEF = 3.0  # times its texture, by which a photograph's ground varies; noise stays under 2


def above_edge_level(raster: Raster, weights: Array) -> Array:
    """Return by how much each (z, y, x) pixel is brighter than the level at its place.

    The level follows uneven lighting of both the background and the objects. Blank margins count
    as background. ``weights`` make the bands grey, unless those of a colour image can be bettered.
    """
    box = Box.of(raster.bands.shape[:3])
    cells = cells_of(box.shape)
    raw = sample_patches(raster.samples, raster.valid, box, box)
    appearance, patches = judge_appearance(raw, raster, weights, by_colour=True)
    grey, valid = appearance.grey(raster, box)
    if appearance.margin is not None:  # some patches reach into it
        within = sample_patches(grey[..., None], valid, box, box).values
        patches = patches._replace(values=within.reshape(patches.values.shape))
    noise, extremes = appearance.noise, extremes_of(grey, valid)
    centres = patches.values[CENTRE]
    smooth = centres if noise.is_slight else trimmed_mean(patches.values)
    samples = patches._replace(values=smooth, extremes=extremes)
    levels = estimate_levels(samples, box.shape, noise, len(patches.values), None)
    has_class = np.isfinite(levels.threshold)
    if has_class:
        level = _halfway(levels, _tops(samples, centres, levels, cells).knots)
    else:
        if _is_plain_page(raw._replace(valid=patches.valid), levels, noise, cells):
            # Without the light, what is left is noise and perhaps a few specks.
            grey = levels.background.heights(grey, box)
            centres = centres - levels.background.at(cells.lattice)
            samples = samples._replace(extremes=extremes_of(grey, valid))
            levels = levels._replace(background=cells.flat(0))
        level = _level_without_class(levels, noise, samples._replace(values=centres), cells)
    above = level.heights(grey, box)
    halves = level._replace(knots=np.abs(level.knots - levels.background.knots))
    half, sign = float(halves.knots.mean()), _sign(levels)
    if has_class:
        plane, present = above[0], None if valid is None else valid[0]
        is_in = levels.heights(centres, level.at(cells.lattice)) > 0
        if is_in[samples.valid].mean() < _SPARSE and np.ptp(halves.knots) <= _EVEN * half:
            rise = rise_to_common_top(plane, present, sign, half)
            plane -= sign * rise
            halves = cells.flat(half + rise)
        if median(levels.noise.knots) < _PLAIN_GROUND * half:
            level_each_object(plane, present, sign, halves, noise.deviation)
    if appearance.margin is not None and valid is not None:
        above[~valid] = half * -sign
    return above


def _is_plain_page(patches: Samples, levels: Levels, noise: Noise, cells: Cells) -> bool:
    """Tell whether a picture shows only light and noise, and no texture or computed slope."""
    samples = patches.values[:, 1, 1][:, patches.valid]
    is_computed = noise.is_slight and not noise.blocks
    if is_computed or samples.shape[1] < _FEWEST_FOR_NOISE or _is_textured(levels, noise):
        return False
    slack = CLEAR * median(levels.noise.knots)
    return may_be_blank(samples) and is_lighting(levels.background, patches.valid, cells, slack)


def _is_textured(levels: Levels, noise: Noise) -> bool:
    """Tell whether what was taken for noise is wider than a pixel, as a photograph's texture is."""
    return median(levels.noise.knots) > max(noise.deviation, noise.ripple / 2)


def _sign(levels: Levels) -> int:
    return -1 if levels.is_dark else 1


def _halfway(levels: Levels, tops: Array | float) -> Surface:
    return levels.background._replace(knots=levels.background.knots + _sign(levels) * tops / 2)


def _tops(samples: Samples, centres: Array, levels: Levels, cells: Cells) -> Surface:
    """Return the objects' height at each place: their median, with the trend of their lighting."""
    background = levels.background.at(cells.lattice)
    smooth = levels.heights(samples.values, background) * samples.valid
    heights, is_in = levels.heights(centres, background), smooth > levels.threshold
    for _ in range(_LEVEL_ROUNDS):
        top = median(heights[is_in])
        is_in = smooth > min(top / 2, levels.threshold)
    least, most = np.multiply(_TOP_RANGE, top).tolist()
    shaded = _shading(heights, (heights > least) & (heights < most) & is_in, top, cells)
    return shaded._replace(knots=shaded.knots.clip(least, most))


def _shading(heights: Array, is_top: Mask, top: float, cells: Cells) -> Surface:
    """Fit a quadratic to the tops of the objects, or stay flat if it would explain little."""
    surface, residuals, chosen = cells.flat(top), heights - top, is_top
    if np.count_nonzero(is_top) < _FEWEST_TOPS:
        return surface
    if (np.ptp(np.nonzero(is_top), axis=1) / is_top.shape).max() < _LEAST_SHADED_SPAN:
        return surface
    spread = flat_spread = deviation(np.abs(residuals[is_top]))
    for _ in range(_SHADING_ROUNDS if spread else 0):
        surface = cells.add_trend(surface, residuals, chosen)
        residuals = heights - surface.at(cells.lattice)
        spread = deviation(np.abs(residuals[is_top]))
        chosen = is_top & (np.abs(residuals) <= 3 * spread)  # less the slopes of the edges
    return surface if spread < _SHADING_GAIN * flat_spread else cells.flat(top)


def _level_without_class(levels: Levels, noise: Noise, pixels: Samples, cells: Cells) -> Surface:
    """Return a level for what the samples missed, or for a slope, or else one above the noise."""
    background = levels.background.at(cells.lattice)
    (low, high), (least, most) = pixels.extremes, extremes_of(background, None)
    certain, reach = CERTAIN * median(levels.noise.knots), 0.0
    if not noise.is_slight:  # counts have a long tail, which is measured too
        heights = levels.heights(pixels.values, background)[pixels.valid]
        reach = _TAIL_REACH * quantiles(heights, 1 - _TAIL)[0]
        certain = max(certain, reach, CERTAIN * (noise.deviation + noise.step / 2))
    if (top := least - low if levels.is_dark else high - most) > certain:
        return _halfway(levels, max(top, 2 * reach))
    is_small = math.prod(map(len, cells.lattice)) < _FEWEST_FOR_NOISE
    ripple = max(noise.ripple, 2 * certain) if noise.blocks else noise.ripple
    is_clean = noise.is_slight and high - low > ripple
    relief = _SCENE_RELIEF * median(levels.noise.knots)
    is_scene = _is_textured(levels, noise) and most - least > relief
    is_picture = is_clean or is_small or is_scene or most - least > certain
    return cells.flat((low + high) / 2 if is_picture else high)

"""Which pixels belong to objects: those above the threshold, or above a peak's own cut."""

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.box import Box
from regionkit._core.ids import look_up
from regionkit.regions.background.levels import Levels
from regionkit.regions.background.noise import CERTAIN
from regionkit.regions.background.surface import Surface
from regionkit.regions.components.method import label_classes
from regionkit.segmentation.objects.peaks import Hills, find_hills, join_slight_peaks

# All chosen by trial.
_LEAST_PEAK = 0.25  # a faint object must rise by this share of the threshold,
_CLEAR_PEAK = 20  # and by so many deviations of the noise, as debris and haze lie among objects
_OWN_CUT = 0.52  # of the mean of a peak's upper half: so half the height of a flat top
_LOWEST_CUT = 0.35  # of a peak's height, which that never falls far below
_GLARING = 2.5  # times the threshold: a peak whose own cut is higher is cut there too,
_LEAST_GLARING_SIZE = 0.3  # if that leaves this share of the usual size
_PROMINENCE = 0.25  # a peak is texture unless it rises above its saddle by this share of itself,
_LEAST_PROMINENCE = 1 / 3  # and by this share of the faintest object's height


def least_peaks(levels: Levels) -> Surface:
    """Return the height that a peak needs at each place to be an object."""
    noise, threshold = levels.noise, levels.threshold
    if np.isinf(threshold):
        return noise._replace(knots=CERTAIN * noise.knots)
    return noise._replace(
        knots=(_CLEAR_PEAK * noise.knots).clip(_LEAST_PEAK * threshold, threshold)
    )


def cut_peaks(heights: Array, window: Box, levels: Levels, usual_size: float) -> Mask:
    """Return the pixels of a window that lie above the cut of the peak that they belong to."""
    needed = least_peaks(levels)
    faintest = float(needed.knots.min())
    is_raised = heights > _LOWEST_CUT * faintest
    hills = find_hills(is_raised, heights[is_raised])
    join_slight_peaks(hills, _LEAST_PROMINENCE * faintest, _PROMINENCE)
    peaks = np.flatnonzero(hills.peaks == np.arange(len(hills.peaks), dtype=hills.peaks.dtype))
    places = np.unravel_index(window.to_image(hills.pixels[peaks]), window.image_shape)
    gains = _noise_gains(places, window.image_shape) if np.isinf(levels.threshold) else 1
    peaks = peaks[hills.heights[peaks] > needed.near(places) * gains]
    foreground = np.zeros(heights.shape, np.bool_)
    cuts = _cuts(hills, peaks, levels.threshold, usual_size)
    foreground.reshape(-1)[hills.pixels] = hills.heights > look_up(cuts, hills.peaks)
    # The foot of a faint peak may rise above its cut again, away from the peak.
    is_sure = hills.heights > np.float32(levels.threshold)
    is_sure[peaks] = True
    pieces, count = label_classes(foreground, 0, None, 3)
    piece_of_pixel, is_kept = pieces.take(hills.pixels), np.zeros(count + 1, np.bool_)
    is_kept[piece_of_pixel[is_sure]] = True
    foreground.put(hills.pixels[~look_up(is_kept, piece_of_pixel)], False)
    return foreground


def _noise_gains(places: tuple[Array, ...], shape: tuple[int, ...]) -> Array:
    """Return how much more noise a blur leaves at each place, as it mirrors the image's border."""
    is_on_border = [
        ((along == 0) | (along == size - 1)) & (size > 1)
        for along, size in zip(places, shape, strict=True)
    ]
    gains: Array = np.sqrt(2) ** np.sum(is_on_border, axis=0)
    return gains


def _cuts(hills: Hills, peaks: Array, threshold: float, usual_size: float) -> Array:
    """Return a cut for each row: the threshold, or near half the height of an unusual peak.

    A faint object would vanish at the threshold, and a glaring one would swell.
    """
    is_upper = hills.heights > look_up(hills.heights, hills.peaks) / 2
    rows, heights = hills.peaks[is_upper], hills.heights[is_upper]
    own = _OWN_CUT * np.bincount(rows, heights)[peaks] / np.bincount(rows)[peaks]
    cuts = np.full(len(hills.peaks), threshold, np.float32)
    cuts[peaks] = np.where(own > _GLARING * threshold, own, np.minimum(own, threshold))
    if (own > _GLARING * threshold).any():  # but a small one may be a spot within an object
        sizes = np.bincount(hills.peaks[hills.heights > cuts[hills.peaks]], minlength=len(cuts))
        np.minimum(cuts, threshold, out=cuts, where=sizes < _LEAST_GLARING_SIZE * usual_size)
    return cuts

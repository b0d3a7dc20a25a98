"""The height above the background at which most objects are best cut."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit._core.ids import look_up
from regionkit._core.neighbours import edge_ends
from regionkit.regions.background.noise import CLEAR
from regionkit.regions.background.statistics import effective_count, explained, otsu, quantiles
from regionkit.regions.components.method import label_classes

# All chosen by trial.
_CROWD = 0.01  # where this share of the samples is clear,
_CLEAR_IN_CROWD = 2.0  # a threshold of so many deviations is believed
_MOST_HEIGHT = 2.5  # times the threshold; saturated samples count as no higher,
_FEWEST_FLAT = 4  # and it takes so many equal ones to show saturation
_SMALL_PIECE = 4  # samples; blemishes that are smaller on average
_FEET_AREA = 4  # may have feet of so many times their area,
_MOST_FEET = 0.01  # up to this share of the samples

_BLEMISH_HEIGHT = 1.5  # a blemish raises the threshold by this factor or more,
_GLARING_HEIGHT = 25  # and by this it is as suspect as if it were saturated
_SPECK_HEIGHT = 2.5  # deviations of a pixel's noise, which the specks on a clipped ground reach
_FLAT_TOP = 0.99  # of the greatest height, which a tenth of a saturated class exceeds
_SATURATED_TOP = 0.95  # and which each of its pieces does, on whatever background
_FEW_PIECES = 2.5
_CROWD_PIECES = 40
_MINORITY = 0.25  # of the hidden pieces, in number or in area
_GLARING_PIECES = 2  # for each hidden piece


class _HiddenClass(NamedTuple):
    """What the class under some high pieces must be like, for them to count as blemishes."""

    least_area: float
    """As a share of theirs."""
    least_explained: float
    """The share of the remaining variance that the class explains."""


_UNDER_GLARE = _HiddenClass(0.02, 0.6)
_UNDER_FEW_IN_CROWD = _HiddenClass(2.0, 0.6)
_UNDER_FEW = _HiddenClass(0.1, 0.78)
_UNDER_MINORITY = _HiddenClass(0.1, 0.85)

_LOWERED = (1.0, 0.9, 0.8, 0.7, 0.6)  # shares of the threshold at which a valley is sought
_VALLEY_WIDTH = 0.15  # to either side, as a share of the threshold
_VALLEY_DEPTH = 0.8  # a valley has at most this share of the samples at the threshold


def choose_threshold(heights: Array, valid: Mask, noise: float, pixel_noise: float) -> float:
    """Return Otsu's level without the blemishes, or infinity if it would divide only noise.

    ``noise`` is the deviation of the background's samples, and ``pixel_noise`` that before a blur.
    """
    heights = heights.clip(min=-CLEAR * noise)  # blemishes of the other sign
    threshold = _otsu_above_noise(heights[valid], noise)
    if np.isinf(threshold):
        return threshold
    is_high = (heights > threshold) & valid
    pieces, count = label_classes(is_high, 0, None, 3)
    usual, greatest = quantiles(heights[is_high], 0.9, 1)
    if is_saturated := usual > _FLAT_TOP * greatest:  # then other high pieces are no suspects
        is_top = is_high & (heights > _SATURATED_TOP * greatest)
        is_high = look_up(np.bincount(pieces[is_top], minlength=count + 1) > 0, pieces)
    if (rest := valid & ~_grown(_grown(is_high))).any():
        # The lattice may meet the foot of a small blemish without its top.
        n_high = int(is_high.sum())
        feet = min(_FEET_AREA * n_high / valid.size, _MOST_FEET) * (n_high < _SMALL_PIECE * count)
        for top in dict.fromkeys(quantiles(heights[rest], 1, 1 - feet)):
            lower = _otsu_above_noise(heights[rest].clip(max=top), noise)
            is_clear = is_saturated or lower > _SPECK_HEIGHT * pixel_noise
            are_glaring = is_saturated or threshold > _GLARING_HEIGHT * lower
            is_far_lower = is_clear and threshold > _BLEMISH_HEIGHT * lower
            if is_far_lower and _hide_objects(is_high, are_glaring, heights, rest, lower):
                return choose_threshold(heights.clip(max=top), rest, noise, pixel_noise)
    return _down_to_valley(heights[valid], threshold)


def _otsu_above_noise(heights: Array, noise: float) -> float:
    is_crowded = np.mean(heights > CLEAR * noise) > _CROWD
    least, level = (_CLEAR_IN_CROWD if is_crowded else CLEAR) * noise, otsu(heights)
    if not least < level < (top := heights.max()):
        return np.inf
    if top > _MOST_HEIGHT * level and np.count_nonzero(heights > _FLAT_TOP * top) >= _FEWEST_FLAT:
        return max(otsu(heights.clip(max=_MOST_HEIGHT * level)), least)
    return level


def _hide_objects(
    is_high: Mask, are_glaring: bool, heights: Array, rest: Mask, lower: float
) -> bool:
    """Tell whether the high samples are a minority beside those that a lower threshold adds."""
    pieces, count = label_classes(heights > lower, 0, None, 3)
    hidden = np.bincount(pieces[rest & (pieces > 0)], minlength=count + 1)
    hidden[pieces[is_high]] = 0  # those are only the feet of the high ones
    if not hidden.any():
        return False
    high = np.bincount(label_classes(is_high, 0, None, 3)[0][is_high])
    n_high, n_hidden = effective_count(high), effective_count(hidden)
    if are_glaring and n_high <= max(_FEW_PIECES, _GLARING_PIECES * n_hidden):
        wanted = _UNDER_GLARE
    elif n_high <= _FEW_PIECES and n_hidden >= _CROWD_PIECES:
        wanted = _UNDER_FEW_IN_CROWD
    elif n_high <= _FEW_PIECES:
        wanted = _UNDER_FEW
    elif min(n_high / n_hidden, high.sum() / hidden.sum()) <= _MINORITY:
        wanted = _UNDER_MINORITY
    else:
        return False
    others = heights[rest].clip(max=_MOST_HEIGHT * lower)
    is_ample = bool(hidden.sum() >= wanted.least_area * high.sum())
    return is_ample and explained(others, others > lower) >= wanted.least_explained


def _grown(mask: Mask) -> Mask:
    grown = mask.copy()
    for earlier, later in edge_ends(3):
        grown[earlier] |= mask[later]
        grown[later] |= mask[earlier]
    return grown


def _down_to_valley(heights: Array, threshold: float) -> float:
    """Lower a threshold that cuts into textured objects, as a far emptier level below it shows."""
    shares = heights[heights > (min(_LOWERED) - _VALLEY_WIDTH) * threshold] / threshold
    counts = [np.count_nonzero(abs(shares - share) < _VALLEY_WIDTH) for share in _LOWERED]
    emptiest = np.argmin(counts)
    is_emptier = counts[emptiest] + 3 * np.sqrt(counts[0]) < _VALLEY_DEPTH * counts[0]
    return threshold * _LOWERED[emptiest] if is_emptier else threshold

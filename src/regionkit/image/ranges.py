"""The range of an image's values, by which defaults and pictures scale.

A far value is a blemish if the image shows something without it. Else it is what the image shows.

1. Hot and dead pixels take their neighbours' values.
2. Values beyond a wide gap go, such as a fill value or clumps of hot pixels.
3. If only an empty ground is left, the range reaches out to the nearest object, however small.
4. A cloud has no gap. So far values go too if they are few, and the image has detail elsewhere.

A drawing has no noise to judge by, and loses only a single far level at each end.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from regionkit._core.arrays import Array
from regionkit.image.content import Content
from regionkit.image.lattice import Lattice
from regionkit.image.outliers import Outliers, Range, is_beyond

_FEWEST_TO_TRIM = 100
_N_QUANTILES = 1000
# The rest were chosen by trial, on photographs, scenes and microscope images with blemishes added.
_STEPS_IN_NOISE = 10  # the range of normal noise is about 8 of its median steps
# A gap is wide if it is so many times the width of the values before it. Beside a few faint or flat
# shapes it must be wider than beside a detailed picture.
_GAP_BESIDE_DETAIL = 2
_GAP_BESIDE_SHAPES = 8
_LEAST_WIDTH = 8  # steps between neighbouring values
_MOST_STRAYS = 10  # quantiles that may lie in a gap, as on the resampled rim of a fill
_FEWEST_BEFORE = 20  # quantiles or samples that differ from the ground
_ARRIVAL = 0.5  # of the way to the lower quartile of what lies beyond
_FAR = 30  # widths of an empty ground
_GROUP_GAP = 4  # objects this many times as far out as the nearer ones are another group
# The share of the samples that a cloud may have, from an image with one object to a busy one.
_LEAST_CLOUD = 0.002
_MOST_CLOUD = 0.06
_BUSY = 0.7  # of the blocks


def robust_range(lattice: Lattice, bands: slice, search: Callable[[Range], Outliers]) -> Range:
    """Return the range of some bands together. ``search`` reads all their pixels, if need be."""
    raw = _ordered(lattice.samples[bands])
    if raw.size == 0:
        return _hull(search((np.inf, -np.inf)).of_pixels)
    if raw.size <= _FEWEST_TO_TRIM and raw[0] < raw[-1]:
        return _hull(raw)
    with np.errstate(over="ignore", invalid="ignore"):  # differences of the largest floats
        if _has_nothing_far(raw, lattice.samples[bands]):
            return _bulk(raw, 0)
        ordered, least_step = _ordered(lattice.despeckled[bands]), _least_step(raw)
        content_in = functools.cache(lambda limits: Content(lattice, bands, limits, least_step))
        core = _before_gaps(ordered, _GAP_BESIDE_DETAIL, least_step)
        if content_in(core).is_flat() and content_in(_bulk(ordered, 0)).is_flat():
            return _of_drawing(ordered, search)
        if content_in(core).has_detail():
            return _without_clouds(ordered[~is_beyond(ordered, core)], content_in(core))
        core = _before_gaps(ordered, _GAP_BESIDE_SHAPES, least_step)
        return core if content_in(core).has_shapes() else _reach_out(core, ordered, search)


def _has_nothing_far(ordered: Array, samples: Array) -> bool:
    """Tell quickly whether the whole range will do, as it does for most pictures."""
    quantiles = np.append(ordered[:: ordered.size // _FEWEST_TO_TRIM or 1], ordered[-1])
    low, high = _fences(_bulk(ordered, _MOST_CLOUD))
    width = np.float64(ordered[-1]) - np.float64(ordered[0])
    if float(ordered[0]) < low or float(ordered[-1]) > high or np.diff(quantiles).max() > width / 4:
        return False
    # In mere noise, the lattice may have missed an object.
    steps = abs(np.diff(samples[..., ::8, :]))
    return bool(
        2 * np.count_nonzero(steps < width / _STEPS_IN_NOISE) > np.count_nonzero(steps >= 0)
    )


def _before_gaps(ordered: Array, gap: float, least_step: float) -> Range:
    """Return the range of the values round the middle, up to the first wide gap on each side."""
    quantiles = ordered[:: max(ordered.size // _N_QUANTILES, 1)].astype(np.float64)
    quantiles = np.r_[quantiles, ordered[-1]] / 2  # so that no difference overflows
    # Even a fill value that covers most of the image is not its middle.
    others = quantiles[(quantiles > quantiles[0]) & (quantiles < quantiles[-1])]
    middle = np.median(others if others.size > 5 * _MOST_STRAYS else quantiles)
    sides = middle - quantiles[quantiles <= middle][::-1], quantiles[quantiles >= middle] - middle
    # The width before a gap takes in the other side, whose own end is only known after one round.
    ends, reaches = [2 * min(side[len(side) // 2] for side in sides)] * 2, np.zeros(2)
    for side in (0, 1, 0, 1):
        ends[side], reaches[side] = _first_gap(sides[side], ends[1 - side], gap, least_step / 2)
    low, high = (2 * (middle + reaches * (-1, 1))).astype(ordered.dtype)
    return _hull(ordered[[ordered.searchsorted(low), ordered.searchsorted(high, "right") - 1]])


def _first_gap(distances: Array, behind: float, gap: float, least_step: float) -> Range:
    """Return the last ascending distance before a wide gap, and a limit within that gap."""
    at = np.arange(len(distances))
    strays = np.minimum((len(at) - at) // 8, _MOST_STRAYS)
    gaps = distances.take(at + 1 + strays, mode="clip") - distances
    widths = np.maximum(distances + behind, _LEAST_WIDTH * least_step)
    # On the soft rim of a flat shape the values climb just as fast, but they are few and go on.
    is_solid = np.cumsum(distances > 0) + _FEWEST_BEFORE * (behind > 0) >= _FEWEST_BEFORE
    is_solid |= (distances > 0) & (np.diff(distances, prepend=0) == 0)
    arrives = distances + gaps >= _ARRIVAL * distances[at + (len(at) - at) // 4]
    (wide,) = np.nonzero((gaps > gap * widths) & is_solid & arrives)
    if not wide.size:
        return distances[-1], np.inf
    return distances[wide[0]], distances[wide[0]] + widths[wide[0]]


def _of_drawing(ordered: Array, search: Callable[[Range], Outliers]) -> Range:
    """Return the range of all levels but a far one at each end. A soft rim has many."""
    levels, ground = np.unique(ordered), float(ordered[ordered.size // 2])
    if np.count_nonzero(ordered != ground) < _FEWEST_BEFORE:  # the lattice has missed the most
        objects, pixels = search((ground, ground))
        levels = np.unique(np.r_[ground, objects if objects.size else pixels])
    for first in (1, 0):
        others = levels[first:][: len(levels) - 1]
        if len(others) > 1:
            width = max(float(others[-1]) - float(others[0]), _LEAST_WIDTH * _least_step(others))
            gap = np.diff(levels[:2] if first else levels[-2:]).item()
            levels = others if gap > _GAP_BESIDE_SHAPES * width else levels
    return _hull(levels)


def _without_clouds(ordered: Array, content: Content) -> Range:
    bulk = _bulk(ordered, np.interp(content.busy_share(), (0, _BUSY), (_LEAST_CLOUD, _MOST_CLOUD)))
    # Whole blocks go, and with them a cloud's fringe.
    is_clear = np.asarray(~is_beyond(content.blocks, _fences(bulk)).any(axis=(0, 2)))
    if bulk[0] == bulk[1] or not content.has_detail(is_clear):
        return _hull(ordered)
    return _hull(np.r_[bulk, _ordered(content.blocks[:, is_clear])[[0, -1]]])


def _reach_out(ground: Range, seen: Array, search: Callable[[Range], Outliers]) -> Range:
    """Widen the range of an empty ground to the nearest group of objects."""
    limits = _fences(ground)
    values = seen[is_beyond(seen, limits)]
    # The lattice may have missed a small object, and seen only a fill value.
    if not values.size or 0 < _FAR * (ground[1] - ground[0]) < abs(values - ground[0]).min():
        values = search(limits).of_objects
    distances = abs(values.astype(np.float64) - (ground[0] / 2 + ground[1] / 2))
    ordered = np.sort(distances)
    before_gaps = ordered[:-1][ordered[1:] > _GROUP_GAP * ordered[:-1]]
    return _hull(np.r_[ground, values[distances <= before_gaps.min(initial=np.inf)]])


def _ordered(samples: Array) -> Array:
    ordered = np.sort(samples, axis=None)
    return ordered[: ordered.searchsorted(ordered.dtype.type(np.inf))]  # NaN sorts last


def _least_step(ordered: Array) -> float:
    """Return the step between the values of a coarse type, below which no noise can be seen."""
    steps = np.diff(ordered)
    return float(steps[steps > 0].min()) if steps.any() else 0.0


def _bulk(ordered: Array, trimmed: float) -> Range:
    """Return the range without a share of the values at each end."""
    count = int(trimmed * ordered.size)
    return float(ordered[count]), float(ordered[-1 - count])


def _fences(bulk: Range) -> Range:
    """Return the limits one width beyond a range. What lies past them is far."""
    low, high = bulk
    return low - (high - low), high + (high - low)


def _hull(values: Array | Sequence[float]) -> Range:
    return (float(np.min(values)), float(np.max(values))) if len(values) else (0.0, 0.0)

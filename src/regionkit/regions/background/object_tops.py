"""Corrections to an edge level, from the flat tops of the objects that it finds.

Both functions take (H, W) ``above``, by how much each pixel is brighter than the level, and a
``sign`` that is -1 for dark objects. A ``half`` is the level's height over the background.
"""

import math

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.regions.background.statistics import deviation, median
from regionkit.regions.background.surface import Surface
from regionkit.regions.components.method import label_classes

LEAST_MISMATCH = 0.015
"""Of an object's height. Less moves its edge by under 0.02 of the blur."""
# The rest were chosen by trial.
_MOST_PIXELS = 4096  # on which a top is measured
_SLOPE_REACH = 2  # pixels to either side
_PEAK_SHARE = 0.1  # of small objects' pixels, which stand for their top
_ONE_TONE = 0.1  # of the top: how far those pixels may deviate from it
_RISE_ROUNDS = 2
_SAFE_RISE = 0.4  # of the level's height
_SPECK_AREA = 4  # pixels
_LEAST_AREA = 100  # pixels, for an object to have a level of its own
_SCREEN_STEP = 4  # pixels, so that the least object has a few samples
_PLATEAU_SHARE = 0.5  # of an object's pixels, which must be flat,
_MOST_STRAYS = 0.05  # but for this share of them
_FEWEST_SAMPLES = 20
_NOISE_REACH = 2.0  # deviations
_EDGE_REACH = 8  # pixels, by which an edge may move outwards


def rise_to_common_top(above: Array, valid: Mask | None, sign: int, half: float) -> float:
    """Return by how much the level falls short of halfway up objects of one tone.

    Much of a small, blurred object is edge, so its median lies below its top, where it is flattest.
    """
    is_in, rise = _objects(above, valid, sign), 0.0
    inside = np.flatnonzero(is_in)
    some = inside[:: len(inside) // _MOST_PIXELS + 1]
    for _ in range(_RISE_ROUNDS if len(some) else 0):
        some = some[sign * above.take(some) > rise]
        heights = sign * above.take(some[_flattest(above, some, _PEAK_SHARE)]) + half
        top = median(heights)
        if deviation(np.abs(heights - top)) > _ONE_TONE * top:
            break
        rise = max(top / 2 - half, 0.0)
    if rise <= _SAFE_RISE * half:
        return rise
    # The flattest may be a few bright objects, which must not drown the others.
    owners = label_classes(is_in, 0, None, 2)[0].take(inside)
    is_lost = np.bincount(owners, sign * above.take(inside) > rise) == 0
    return _SAFE_RISE * half if (np.bincount(owners)[is_lost] > _SPECK_AREA).any() else rise


def level_each_object(
    above: Array, valid: Mask | None, sign: int, halves: Surface, noise: float
) -> None:
    """Around each flat object of another tone than the rest, move the level to its half height."""
    from regionkit.regions.editing.expand import expand
    from regionkit.regions.measure.method import measure

    labels, count = label_classes(_objects(above, valid, sign), 0, None, 2)
    if count < 2:
        return
    if not (is_odd := _seem_odd(above, labels, count, sign, halves)).any():
        return
    table = measure(labels, properties=("area", "bbox"))
    ends = [table[f"bbox_{end}_{axis}"] for axis in "yx" for end in ("min", "max")]
    candidates = np.column_stack([table["label"], *ends])[is_odd & (table["area"] >= _LEAST_AREA)]
    corrections = []
    for label, top, bottom, left, right in candidates.tolist():
        box = slice(top, bottom), slice(left, right)
        if (plane := _mismatch(above, labels, label, box, sign, halves, noise)) is not None:
            corrections.append((label, box, plane))
    for label, box, (offset, per_row, per_column) in corrections:
        rows, columns = (slice(max(it.start - _EDGE_REACH, 0), it.stop + _EDGE_REACH) for it in box)
        y, x = np.nonzero(expand(labels[rows, columns], _EDGE_REACH) == label)
        y, x = y + rows.start, x + columns.start
        above[y, x] -= sign * (offset + per_row * y + per_column * x) / 2


def _seem_odd(above: Array, labels: Array, count: int, sign: int, halves: Surface) -> Mask:
    """Tell from a few pixels which objects are worth a closer look, for all of them at once."""
    rows, columns = (np.arange(0, size, _SCREEN_STEP) for size in labels.shape)
    grid = labels[::_SCREEN_STEP, ::_SCREEN_STEP]
    at_row, at_column = np.nonzero(grid)
    owners, half = grid[at_row, at_column] - 1, halves.at((np.zeros(1), rows, columns))[0]
    places, half = rows[at_row] * above.shape[1] + columns[at_column], half[at_row, at_column]

    def totals(values: Array | None) -> Array:
        return np.bincount(owners, values, count)

    slopes = _slopes(above, places)
    is_flat = slopes * totals(None)[owners] <= totals(slopes)[owners]
    excess = totals(is_flat * (sign * above.take(places) - half))
    return np.abs(excess) > LEAST_MISMATCH * totals(is_flat * 2 * half)


def _mismatch(
    above: Array,
    labels: Array,
    label: int,
    box: tuple[slice, slice],
    sign: int,
    halves: Surface,
    noise: float,
) -> Array | None:
    """Fit a plane to an object's height less twice the level's, if it is flat and they differ."""
    step = math.isqrt(labels[box].size // _MOST_PIXELS) + 1
    rows, columns = (np.arange(it.start, it.stop, step) for it in box)
    is_own = labels[box][::step, ::step] == label
    at_row, at_column = np.nonzero(is_own)
    y, x = rows[at_row], columns[at_column]
    flat = _flattest(above, y * above.shape[1] + x, _PLATEAU_SHARE)
    if len(flat) < _FEWEST_SAMPLES:
        return None
    y, x, half = y[flat], x[flat], halves.at((np.zeros(1), rows, columns))[0][is_own][flat]
    excess = sign * above[y, x] - half
    top = median(excess + 2 * half)
    terms = np.column_stack([np.ones(len(y)), y, x])
    plane: Array = np.linalg.lstsq(terms, excess, rcond=None)[0]
    is_stray = np.abs(excess - terms @ plane) > _ONE_TONE * top + _NOISE_REACH * noise
    differs = median(np.abs(terms @ plane)) > LEAST_MISMATCH * top
    return plane if differs and is_stray.mean() <= _MOST_STRAYS else None


def _objects(above: Array, valid: Mask | None, sign: int) -> Mask:
    is_in = above > 0 if sign > 0 else above < 0
    return is_in if valid is None else is_in & valid


def _flattest(values: Array, places: Array, share: float) -> Array:
    """Return which of some flat indices have the least slope."""
    return np.argsort(_slopes(values, places), kind="stable")[: math.ceil(share * len(places))]


def _slopes(values: Array, places: Array) -> Array:
    steps = _SLOPE_REACH * np.array([[1], [values.shape[1]]])
    ahead, behind = (values.take(places + it, mode="clip") for it in (steps, -steps))
    slopes: Array = np.hypot(*(ahead - behind))
    return slopes

"""The direction in colour space that best parts objects from their background."""

import itertools

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.regions.background.lattice import rim_of
from regionkit.regions.background.statistics import (
    deviation,
    effective_count,
    median,
    otsu,
    quantiles,
)
from regionkit.regions.components.method import label_classes

_MOST_COLOURS = 2048
_ROUNDS = 2
_TRIMMED = 0.01  # of the colours at each end of an axis, so that a fleck is no class
_LEAST_SPREAD = 0.04  # of the whole, and so many steps between values:
_LEAST_STEPS = 2  # what varies less along an axis may be only compression
# Gains are in nats a sample. One normal class has -0.19, and two that lie 6 deviations apart 0.46.
_GOOD_GAIN = 1.0  # the usual grey needs no improving
_WORTHWHILE_GAIN = 0.03  # over the usual grey
_LEAP_GAIN = 0.3  # for an axis that finds other classes than the usual grey does
_FEW_PIECES = 3
_CLEAR = 5  # a colour stands out by so many deviations,
_FAINTEST = 0.25  # and by this share of those that do most
_PRIMARIES = [it for it in itertools.product((1, 0, -1), repeat=3) if it > (0, 0, 0)]
_OPPONENTS = 3 * np.eye(3) - 1  # such as excess green, 2G - R - B


def separating_axis(lattice: Array, valid: Mask, usual: Array, step: float) -> Array:
    """Return the weights under which (3, Z, Y, X) colours fall most clearly into two classes.

    This is Fisher's discriminant, started from the ``usual`` weights and from the best of some
    fixed ones. Light colours are high on it, and the weights' absolute values sum to 1.
    ``step`` is that between rounded values, or between the blocks of JPEG.
    """
    colours = lattice[:, valid][:, :: np.count_nonzero(valid) // _MOST_COLOURS | 1].astype(
        np.float64
    )
    if (colours == colours[0]).all() or (colours == colours[:, :1]).all():
        return usual
    colours -= colours.mean(axis=1, keepdims=True)
    scatter = colours @ colours.T / colours.shape[1]
    floor = _LEAST_SPREAD**2 * np.trace(scatter) + (_LEAST_STEPS * step) ** 2
    gains, is_high = _divide(np.vstack([usual, _PRIMARIES, _OPPONENTS]), colours, floor)
    usual_gain, is_high = gains[0], is_high[[0, int(np.argmax(gains))]]
    for _ in range(_ROUNDS):
        axes = np.linalg.solve(scatter + floor * np.eye(3), colours @ is_high.T).T
        gains, is_high = _divide(axes, colours, floor)
    best = int(gains[1] > gains[0] + _LEAP_GAIN or not axes[0].any())
    if best and gains[0] > 0 and _is_area(np.einsum("c,c...", axes[best], lattice), valid):
        best = 0
    # Both gains are -inf if only a few specks differ from the rest, and then there is no axis.
    if usual_gain >= min(_GOOD_GAIN, gains[best] - _WORTHWHILE_GAIN):
        return usual
    if _misses_objects(axes[best] @ colours, usual @ colours):
        return usual
    axis: Array = axes[best] / np.copysign(np.abs(axes[best]).sum(), axes[best] @ scatter @ usual)
    return axis


def _is_area(values: Array, valid: Mask) -> bool:
    """Tell whether the lesser class is a piece or two that run off the image, as a tissue does."""
    is_high = values > otsu(values[valid])
    is_lesser = (is_high != (is_high[valid].mean() > 1 / 2)) & valid
    pieces, _ = label_classes(is_lesser, 0, None, 3)
    areas = np.bincount(pieces[is_lesser], minlength=1)
    return effective_count(areas) < _FEW_PIECES and areas.argmax() in pieces[rim_of(valid)]


def _misses_objects(values: Array, usual_values: Array) -> bool:
    """Tell whether an axis hides much of what the usual grey shows, as of objects of many hues."""
    is_shown, was_shown = _stands_out(values), _stands_out(usual_values)
    lost, gained = float(np.mean(was_shown & ~is_shown)), float(np.mean(is_shown & ~was_shown))
    return lost > max(gained, _TRIMMED)


def _stands_out(values: Array) -> Mask:
    sizes = np.abs(values - median(values))
    return sizes > max(_CLEAR * deviation(sizes), _FAINTEST * quantiles(sizes, 1 - _TRIMMED)[0])


def _divide(axes: Array, colours: Array, floor: float) -> tuple[Array, Mask]:
    """Divide centred colours along each axis as Otsu does. Return the gains and upper classes.

    The gain is how much likelier the colours are as two normal classes than as one.
    """
    values, count = axes @ colours, colours.shape[1]
    ordered, trimmed = np.sort(values, axis=1), int(_TRIMMED * count)
    ordered = ordered.clip(ordered[:, [trimmed]], ordered[:, [-1 - trimmed]])
    sums = np.cumsum(ordered - ordered.mean(axis=1, keepdims=True), axis=1)[:, :-1]
    shares = np.arange(1, count) / count
    between = sums**2 / (count**2 * shares * (1 - shares))
    cuts, rows = between.argmax(axis=1), np.arange(len(axes))
    total = ordered.var(axis=1) + floor * (axes**2).sum(axis=1)
    explained, low = between[rows, cuts] / np.where(total > 0, total, 1), shares[cuts]
    gains = low * np.log(low) + (1 - low) * np.log1p(-low) - np.log1p(-explained) / 2
    return np.where(explained > 0, gains, -np.inf), values > ordered[rows, cuts, None]

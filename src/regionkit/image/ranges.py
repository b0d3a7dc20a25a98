"""The range of an image's values, by which defaults and pictures scale.

The range holds what the image shows, and leaves out what would flatten that:

1. A fill value goes: one extreme value in solid patches, far from all the others.
2. Hot and dead pixels take their neighbours' values.
3. The image is cut into blocks, and those that show more than noise vote on the bulk of the values.
   So a cloud over fields is outvoted, while a lone object on an empty ground has all the votes.
4. The range takes in each block that lies within one bulk's width of the bulk.
5. If no block shows anything, the range reaches out to the nearest object, however small it is.
"""

from collections.abc import Callable

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.image.lattice import SHIFTS, Lattice
from regionkit.image.outliers import Outliers, Range, is_beyond

_FEWEST_TO_TRIM = 100
_ALWAYS_BULK = 0.05, 0.95  # quantiles of the samples
_BLOCK_SIDE = 8  # samples, so that an image has about 16 × 16 blocks
# The rest were chosen by trial, on photographs, scenes and microscope images with blemishes added.
_OUTVOTED_SHARE = 0.2  # of the blocks, at each end
# In a block, white noise spans about 3 of its usual steps, and blurred noise more. So a block shows
# something if it spans more than the quieter blocks by a factor, and by steps within these bounds.
_CLEAR_OF_QUIET = 1.6
_CLEAR_OF_NOISE = 5.5, 14
_STEPS_IN_NOISE = 12  # the range of normal noise is about 8 of its median steps
_FILL_GAP = 2  # times the width of the other values
_GROUP_GAP = 4  # objects this many times as far out as the nearer ones are another group


def robust_range(lattice: Lattice, bands: slice, search: Callable[[Range], Outliers]) -> Range:
    """Return the range of some bands together. ``search`` reads all their pixels, if need be."""
    ordered = np.sort(lattice.samples[bands], axis=None)
    ordered = ordered[: np.searchsorted(ordered, np.inf)]  # NaN sorts last
    if ordered.size == 0:
        return _hull(search((np.inf, -np.inf)).of_pixels)
    if ordered.size <= _FEWEST_TO_TRIM and ordered[0] < ordered[-1]:
        return _hull(ordered)
    ordered = _without_fill(ordered, lattice, bands)
    whole, bulk = _hull(ordered), _hull(ordered[[int(q * ordered.size) for q in _ALWAYS_BULK]])
    if _is_within(whole, fences(bulk)) and _is_more_than_noise(lattice.samples[bands], whole):
        return whole  # most pictures have nothing to leave out
    lows, highs = _block_extremes(lattice.despeckled[bands], whole)
    with np.errstate(over="ignore", invalid="ignore"):
        noise = np.maximum(lattice.noise[bands], _least_step(ordered))
        clearness = np.fmax.reduce((highs - lows) / noise[:, None])
    quiet = np.quantile(np.r_[0, clearness[clearness >= 0]], 0.25, method="higher")
    shows = clearness > np.clip(_CLEAR_OF_QUIET * quiet, *_CLEAR_OF_NOISE)
    lows, highs = np.fmin.reduce(lows), np.fmax.reduce(highs)
    if shows.any():
        low = np.quantile(lows[shows], _OUTVOTED_SHARE, method="lower")
        high = np.quantile(highs[shows], 1 - _OUTVOTED_SHARE, method="higher")
        bulk = _hull([*bulk, low, high])
    is_kept = _is_within((lows, highs), fences(bulk))
    kept = _hull(np.r_[bulk, lows[is_kept], highs[is_kept]])
    if shows.any():
        return kept
    return _reach_out(kept, np.r_[lows, highs], search)


def fences(bulk: Range) -> Range:
    """Return the limits one width beyond a range. What lies past them is an outlier."""
    low, high = bulk
    return low - (high - low), high + (high - low)


def _without_fill(ordered: Array, lattice: Lattice, bands: slice) -> Array:
    for end in (0, -1):
        extreme = ordered[end]
        first, stop = (np.searchsorted(ordered, extreme, side) for side in ("left", "right"))
        others = ordered[:first] if end else ordered[stop:]
        if not others.size or others[0] == others[-1]:
            continue
        # Hot pixels must not make the others look wide.
        low, high = _hull(others[[int(q * others.size) for q in _ALWAYS_BULK]])
        if abs(float(others[end]) - float(extreme)) > _FILL_GAP * (high - low) > 0:
            is_extreme = lattice.samples[bands] == extreme
            is_solid = [lattice.shifted(shift)[bands][is_extreme] == extreme for shift in SHIFTS]
            if np.all(is_solid, axis=0).mean() > 0.5:  # unlike print, or a drawing's lines
                ordered = others
    return ordered


def _is_more_than_noise(samples: Array, whole: Range) -> bool:
    """Tell whether most steps along the lattice are too small for noise to span a range."""
    with np.errstate(over="ignore", invalid="ignore"):
        steps = abs(np.diff(samples[..., ::4, :]))
    near = (whole[1] - whole[0]) / _STEPS_IN_NOISE
    return bool(np.count_nonzero(steps < np.float64(near)) > np.count_nonzero(steps >= 0) / 2)


def _least_step(ordered: Array) -> float:
    """Return the step between the values of a coarse type, below which no noise can be seen."""
    steps = np.diff(ordered)
    return float(steps.min(where=steps > 0, initial=np.inf))


def _block_extremes(samples: Array, limits: Range) -> tuple[Array, Array]:
    """Return each band's second lowest and second highest sample in each block, or NaN."""
    n_bands, _, height, width = samples.shape
    rows = min(height, _BLOCK_SIDE)
    columns = min(width, _BLOCK_SIDE**2 // rows)
    padded = np.pad(
        np.where(is_beyond(samples, limits), np.nan, samples),
        ((0, 0), (0, 0), (0, -height % rows), (0, -width % columns)),
        constant_values=np.nan,
    )
    blocks = padded.reshape(n_bands, -1, rows, padded.shape[3] // columns, columns).swapaxes(2, 3)
    ordered = np.sort(blocks.reshape(n_bands, -1, rows * columns))
    counts = np.count_nonzero(ordered == ordered, axis=2, keepdims=True)
    skipped = (counts > _BLOCK_SIDE).astype(np.intp)  # a few samples are all that a block has
    lows, highs = (np.take_along_axis(ordered, at, 2) for at in (skipped, counts - 1 - skipped))
    return lows[..., 0], highs[..., 0]


def _reach_out(ground: Range, seen: Array, search: Callable[[Range], Outliers]) -> Range:
    """Widen the range of an empty ground to the nearest group of objects."""
    limits = fences(ground)
    values = seen[is_beyond(seen, limits)]
    if not values.size:
        objects, pixels = search(limits)
        values = objects if objects.size or ground[0] < ground[1] else pixels
    with np.errstate(over="ignore"):
        distances = abs(values.astype(np.float64) - (ground[0] / 2 + ground[1] / 2))
        ordered = np.sort(distances)
        before_gaps = ordered[:-1][ordered[1:] > _GROUP_GAP * ordered[:-1]]
    return _hull(np.r_[ground, values[distances <= before_gaps.min(initial=np.inf)]])


def _hull(values: Array | list[float]) -> Range:
    return (float(np.min(values)), float(np.max(values))) if len(values) else (0.0, 0.0)


def _is_within(extremes: tuple[Array, Array] | Range, limits: Range) -> Mask:
    return (np.float64(limits[0]) <= extremes[0]) & (extremes[1] <= np.float64(limits[1]))

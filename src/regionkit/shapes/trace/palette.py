"""The colours of flat areas, as the peaks of their histogram."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.shapes.trace.colours import MOST_COLOURS, Canvas, packed

_MOST_SAMPLES = 1 << 13
# Distances are in grey levels. All were chosen by trial.
_PEAK_RADIUS, _RADIUS_PER_NOISE, _RADIUS_PER_GRAIN = 0.25, 0.15, 0.5
_SURROUNDINGS = 2.5  # beyond twice the peak's radius
_PEAK_SHARE = 0.6  # of what lies in those surroundings
_MOTTLE_PER_GRAIN = 5.0  # colours that are closer are the mottle of one
_CLOSE = 5.0
_GRADIENT_STEP = 20.0
_MOST_GRADIENT_STEPS = 24
_LEAST_PIXELS_PER_NOISE = 2
_CRISP = 0.9995  # of the flat pixels lie in peaks, unless the picture was blurred or resampled
_SOFT_SHARE, _RINGING_SHARE = 0.004, 0.03  # of the flat pixels; a larger peak is no such rim
_RINGING_REACH = 3  # pixels
_RIM_SHARE = 0.25  # of the area of the colours that a rim lies between


class Palette(NamedTuple):
    colours: Array
    """(K, 4) uint8, premultiplied, the commonest first."""
    evenness: float
    """The share of the flat pixels that are close to a colour, and not in a gradient."""


def find_palette(canvas: Canvas, is_interior: Mask) -> Palette:
    """Take the commonest colour with all that are near it, time after time."""
    y, x, weights = _sample_runs(is_interior)
    colours, areas = _histogram(canvas, y, x, weights)
    tones, total = canvas.tones(colours), areas.sum()
    radius = _PEAK_RADIUS + _RADIUS_PER_NOISE * canvas.noise + _RADIUS_PER_GRAIN * canvas.grain
    surroundings, least = 2 * radius + _SURROUNDINGS, _LEAST_PIXELS_PER_NOISE * canvas.noise
    found: list[tuple[Array, float, float, float, bool]] = []
    mottle, n_steps = _MOTTLE_PER_GRAIN * canvas.grain, 0
    while len(colours) and len(found) < MOST_COLOURS and n_steps <= _MOST_GRADIENT_STEPS:
        colour, distances = colours[0], np.linalg.norm(tones - tones[0], axis=1)
        if canvas.noise:
            colour = _median(colours[distances <= surroundings], areas[distances <= surroundings])
            distances = np.linalg.norm(tones - canvas.tones(colour), axis=1)
        in_peak, around, close = (
            areas[distances <= it].sum() for it in (radius, surroundings, _CLOSE)
        )
        is_peak = in_peak >= _PEAK_SHARE * around
        is_taken = distances <= max(surroundings, mottle, 0 if is_peak else _GRADIENT_STEP)
        is_taken[0] = True
        if (area := areas[is_taken].sum()) > least or not found:
            found.append((colour, area, in_peak, min(close, area), is_peak))
            n_steps += not is_peak
        colours, areas, tones = colours[~is_taken], areas[~is_taken], tones[~is_taken]
    if not found:
        return Palette(colours, 0.0)
    colours, areas, in_peaks, closes, are_peaks = map(np.array, zip(*found, strict=True))
    is_crisp = not canvas.noise and in_peaks[are_peaks].sum() > _CRISP * total
    may_be_soft = ~are_peaks | ((areas < _SOFT_SHARE * total) & (not is_crisp))
    is_wide = np.isin(packed(colours), _wide_colours(canvas, y, x)) & (not canvas.noise)
    may_ring = ~are_peaks | ((areas < _RINGING_SHARE * total) & ~is_wide)
    kept = _without_rims(canvas, colours, areas, may_be_soft, may_ring)
    return Palette(colours[kept], closes.sum() / total)


def merge_colours(canvas: Canvas, colours: Array, areas: Array, count: int) -> Array:
    """Return for each colour the one that stands for it, so that ``count`` visible ones are left.

    The pair whose union adds the least error goes first (Ward), and keeps its commoner colour.
    """
    tones, areas = canvas.tones(colours), areas.astype(np.float64).clip(1)
    stand_ins, alive = np.arange(len(colours)), np.flatnonzero(colours[:, 3])
    while len(alive) > count:
        gaps = ((tones[alive, None] - tones[alive]) ** 2).sum(axis=2)
        costs = gaps / (1 / areas[alive, None] + 1 / areas[alive]) + np.diag(
            np.full(len(alive), np.inf)
        )
        pair = alive[list(np.unravel_index(costs.argmin(), costs.shape))]
        lost, kept = pair[np.argsort(areas[pair], kind="stable")]
        areas[kept] += areas[lost]
        stand_ins[stand_ins == lost], alive = kept, alive[alive != lost]
    return stand_ins


def blend_misses(tones: Array, bases: Array, inks: Array) -> Array:
    """Return the distance from tones to the nearest blend of a base and an ink. All broadcast."""
    contrast, offset = inks - bases, tones - bases
    shares = (offset * contrast).sum(axis=-1) / ((contrast**2).sum(axis=-1) + 1e-9)
    misses: Array = np.linalg.norm(offset - shares.clip(0, 1)[..., None] * contrast, axis=-1)
    return misses


def _sample_runs(is_interior: Mask) -> tuple[Array, Array, Array]:
    """Return rows and columns in the flat areas, and how many pixels each stands for.

    Every run of a row has a sample, so that no small area is passed over.
    """
    width = is_interior.shape[1]
    ends = np.flatnonzero(np.diff(is_interior, axis=1, prepend=False, append=False))
    rows, starts = np.divmod(ends[::2], width + 1)
    lengths = ends[1::2] - ends[::2]
    parts = -(-lengths // max(1, lengths.sum() // _MOST_SAMPLES))
    run = np.repeat(np.arange(len(parts)), parts)
    along = np.arange(len(run)) - (np.cumsum(parts) - parts)[run] + 0.5
    weights = (lengths / parts)[run]
    stride = len(run) // (4 * _MOST_SAMPLES) + 1
    columns = (starts[run] + along * weights).astype(np.intp)
    return rows[run][::stride], columns[::stride], weights[::stride] * stride


def _around(canvas: Canvas, y: Array, x: Array, reach: int) -> Array:
    """Return the packed colours at 3 × 3 places around each of N, as (9, N)."""
    down, across = reach * (np.indices((3, 3)).reshape(2, -1, 1) - 1)
    height, width = canvas.pixels.shape[:2]
    places = (y + down).clip(0, height - 1) * width + (x + across).clip(0, width - 1)
    colours: Array = packed(canvas.pixels).ravel().take(places)
    return colours


def _wide_colours(canvas: Canvas, y: Array, x: Array) -> Array:
    """Return the packed colours that somewhere are wider than any ringing."""
    around = _around(canvas, y, x, _RINGING_REACH)
    return np.unique(around[0, (around == around[0]).all(axis=0)])


def _histogram(canvas: Canvas, y: Array, x: Array, weights: Array) -> tuple[Array, Array]:
    """Return the colours at some places and their total weights, the commonest first."""
    if canvas.noise:
        around = _around(canvas, y, x, 1)[..., None].view(np.uint8)
        samples = ((around.sum(axis=0, dtype=np.uint16) + 4) // 9).astype(np.uint8)
    else:
        samples = canvas.pixels[y, x]
    codes, which = np.unique(packed(samples), return_inverse=True)
    areas = np.bincount(which, weights, len(codes))
    order = np.argsort(-areas, kind="stable")
    return codes[order, None].view(np.uint8), areas[order]


def _median(colours: Array, areas: Array) -> Array:
    counts = [np.bincount(channel, areas, 256).cumsum() for channel in colours.T]
    return np.array([it.searchsorted(it[-1] / 2) for it in counts], np.uint8)


def _without_rims(
    canvas: Canvas, colours: Array, areas: Array, may_be_soft: Mask, may_ring: Mask
) -> Array:
    """Return the colours, commonest first, that are not the soft or ringing edge of others."""
    tones, kept = canvas.tones(colours), list[int]()
    for index in np.argsort(-areas, kind="stable"):
        others = tones[[it for it in kept if _RIM_SHARE * areas[it] > areas[index]]]
        miss = blend_misses(tones[index], others[:, None], others).min(initial=np.inf)
        gap = np.linalg.norm(others - tones[index], axis=1).min(initial=np.inf)
        is_soft = may_be_soft[index] and miss < _SURROUNDINGS + canvas.noise / 2
        rings = may_ring[index] and gap < (_GRADIENT_STEP + canvas.noise) / 2
        if not (is_soft or rings):
            kept.append(index)
    return np.array(kept)

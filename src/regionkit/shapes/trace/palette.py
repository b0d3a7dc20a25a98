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
_SURE_SHARE = 0.004  # of the flat pixels; a peak so large is no rim
_RIM_SHARE = 0.25  # of the area of the colours that a rim lies between


class Palette(NamedTuple):
    colours: Array
    """(K, 4) uint8, premultiplied, the commonest first."""
    evenness: float
    """The share of the flat pixels that are close to a colour, and not in a gradient."""


def find_palette(canvas: Canvas, is_interior: Mask) -> Palette:
    """Take the commonest colour with all that are near it, time after time."""
    colours, areas = _histogram(canvas, is_interior)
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
    kept = _without_rims(
        canvas, colours, areas, are_peaks & (is_crisp | (areas > _SURE_SHARE * total))
    )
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


def _histogram(canvas: Canvas, is_interior: Mask) -> tuple[Array, Array]:
    """Return the colours of flat areas and their pixel counts, the commonest first.

    Each run of a row counts as its middle, so that no small area is passed over. With noise, long
    runs are sampled evenly.
    """
    height, width = is_interior.shape
    ends = np.flatnonzero(np.diff(is_interior, axis=1, prepend=False, append=False))
    rows, starts = np.divmod(ends[::2], width + 1)
    lengths = ends[1::2] - ends[::2]
    parts = -(-lengths // max(1, lengths.sum() // _MOST_SAMPLES))
    run = np.repeat(np.arange(len(parts)), parts)
    along = np.arange(len(run)) - (np.cumsum(parts) - parts)[run] + 0.5
    weights = (lengths / parts)[run]
    stride = len(run) // (4 * _MOST_SAMPLES) + 1
    y, x = rows[run][::stride], (starts[run] + along * weights).astype(np.intp)[::stride]
    if canvas.noise:
        down, across = np.indices((3, 3)).reshape(2, -1, 1) - 1
        around = packed(canvas.pixels)[
            (y + down).clip(0, height - 1), (x + across).clip(0, width - 1)
        ]
        samples = (around[..., None].view(np.uint8).sum(axis=0, dtype=np.uint16) + 4) // 9
    else:
        samples = canvas.pixels[y, x]
    codes, which = np.unique(packed(samples.astype(np.uint8)), return_inverse=True)
    areas = np.bincount(which, weights[::stride] * stride, len(codes))
    order = np.argsort(-areas, kind="stable")
    return codes[order, None].view(np.uint8), areas[order]


def _median(colours: Array, areas: Array) -> Array:
    counts = [np.bincount(channel, areas, 256).cumsum() for channel in colours.T]
    return np.array([it.searchsorted(it[-1] / 2) for it in counts], np.uint8)


def _without_rims(canvas: Canvas, colours: Array, areas: Array, is_sure: Mask) -> Array:
    """Return the colours, commonest first, that are not the soft or ringing edge of others."""
    tones, kept = canvas.tones(colours), []
    for index in np.argsort(-areas, kind="stable"):
        others = tones[[it for it in kept if _RIM_SHARE * areas[it] > areas[index]]]
        if len(others) and not is_sure[index]:
            miss = blend_misses(tones[index], others[:, None], others).min()
            gap = np.linalg.norm(others - tones[index], axis=1).min()
            if (
                miss < _SURROUNDINGS + canvas.noise / 2
                or gap < _GRADIENT_STEP / 2 + canvas.noise / 2
            ):
                continue
        kept.append(index)
    return np.array(kept)

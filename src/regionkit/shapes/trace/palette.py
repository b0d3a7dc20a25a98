"""The colours of flat areas, as the peaks of their histogram."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.shapes.trace.colours import MOST_COLOURS, Canvas, around, packed

_FEWEST_SAMPLES, _MOST_SAMPLES, _PIXELS_A_SAMPLE = 1 << 11, 1 << 13, 64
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
_SHADING_REACH, _GENTLE_STEP = 2, 25.0  # pixels, and the change over them
_LEAST_SHADING = 30  # more gentle pixels than steep; blur leaves a few between shapes
_FOCUS_ROWS, _SHARP_STEP = 32, 0.45  # of the greatest contrast
_MOST_FADING = 0.5  # of a plateau's width
_LEAST_FIGURE = 0.03  # of the picture
_RIM_SHARE = 0.25  # of the area of the colours that a rim lies between


class Palette(NamedTuple):
    colours: Array
    """(K, 4) uint8, premultiplied, the commonest first."""
    evenness: float
    """The share of the flat pixels that are close to a colour, and not in a gradient."""
    figure_evenness: float
    """The same without the commonest colour, or 1 if little else is flat."""
    has_steps: bool
    """Whether some colours stand for parts of a gradient."""


class _Found(NamedTuple):
    """A colour, and how many flat pixels it has: in all, in its peak, and close to it."""

    colour: Array
    area: float
    in_peak: float
    close: float
    is_peak: bool


def find_palette(canvas: Canvas, is_interior: Mask) -> Palette:
    """Find the colours of flat areas, without those of the rims between them."""
    y, x, weights = _sample_runs(is_interior)
    if not len(y):
        return Palette(np.empty((0, 4), np.uint8), 0.0, 1.0, False)
    colours, areas = _histogram(canvas, y, x, weights)
    wide, plateaus = np.empty((2, 0), np.uint32)
    if not canvas.noise:
        wide = _wide_colours(canvas, y, x)
        is_wide = np.isin(packed(colours), wide)
        plateaus = _plateaus(canvas, is_interior, colours[is_wide], areas[is_wide])
    total, found = areas.sum(), _take_peaks(canvas, colours, areas, plateaus)
    colours, areas, in_peaks, closes, are_peaks = map(np.array, zip(*found, strict=True))
    is_crisp = not canvas.noise and in_peaks[are_peaks].sum() > _CRISP * total
    may_be_soft = ~are_peaks | ((areas < _SOFT_SHARE * total) & (not is_crisp))
    if len(plateaus):
        may_be_soft &= ~np.isin(packed(colours), plateaus)
    is_in_focus = is_crisp or bool(canvas.grain) or not _is_blurred(canvas)
    if is_in_focus and not canvas.grain and may_be_soft.any():
        may_be_soft[may_be_soft] = ~_are_shading(canvas, y, x, weights, colours[may_be_soft])
    is_narrow = (areas < _RINGING_SHARE * total) & ~np.isin(packed(colours), wide)
    # The ringing of an enlarged picture is broad, and so is flat at its full height.
    ringing = (~are_peaks | is_narrow) * (_GRADIENT_STEP + canvas.noise) / (2 if is_in_focus else 1)
    kept = _without_rims(canvas, colours, areas, may_be_soft, ringing)
    figure = total - closes[kept[0]]
    has_figure = figure > _LEAST_FIGURE * is_interior.size
    return Palette(
        colours[kept],
        closes.sum() / total,
        (closes.sum() - closes[kept[0]]) / figure if has_figure else 1.0,
        is_in_focus and not are_peaks[kept[1:]].all(),
    )


def _take_peaks(canvas: Canvas, colours: Array, areas: Array, plateaus: Array) -> list[_Found]:
    """Take the commonest colour with all that are near it, time after time.

    A plateau is a peak however near others are, and is never taken with another.
    """
    tones, is_plateau = canvas.tones(colours), np.isin(packed(colours), plateaus)
    radius = _PEAK_RADIUS + _RADIUS_PER_NOISE * canvas.noise + _RADIUS_PER_GRAIN * canvas.grain
    surroundings, least = 2 * radius + _SURROUNDINGS, _LEAST_PIXELS_PER_NOISE * canvas.noise
    found, mottle, n_steps = list[_Found](), _MOTTLE_PER_GRAIN * canvas.grain, 0
    while len(colours) and len(found) < MOST_COLOURS and n_steps <= _MOST_GRADIENT_STEPS:
        colour, distances = colours[0], np.linalg.norm(tones - tones[0], axis=1)
        distances[1:][is_plateau[1:]] = np.inf
        if canvas.noise:
            colour = _median(colours[distances <= surroundings], areas[distances <= surroundings])
            distances = np.linalg.norm(tones - canvas.tones(colour), axis=1)
        in_peak, nearby, close = (
            areas[distances <= it].sum() for it in (radius, surroundings, _CLOSE)
        )
        is_peak = is_plateau[0] or in_peak >= _PEAK_SHARE * nearby
        is_taken = distances <= max(surroundings, mottle, 0 if is_peak else _GRADIENT_STEP)
        is_taken[0] = True
        if (area := areas[is_taken].sum()) > least or not found:
            found.append(_Found(colour, area, in_peak, min(close, area), is_peak))
            n_steps += not is_peak
        colours, areas, tones, is_plateau = (
            it[~is_taken] for it in (colours, areas, tones, is_plateau)
        )
    return found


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
    count = np.clip(lengths.sum() / _PIXELS_A_SAMPLE, _FEWEST_SAMPLES, _MOST_SAMPLES)
    parts = -(-lengths // max(1, int(lengths.sum() / count)))
    run = np.repeat(np.arange(len(parts)), parts)
    along = np.arange(len(run)) - (np.cumsum(parts) - parts)[run] + 0.5
    weights = (lengths / parts)[run]
    stride = len(run) // (4 * _MOST_SAMPLES) + 1
    columns = (starts[run] + along * weights).astype(np.intp)
    return rows[run][::stride], columns[::stride], weights[::stride] * stride


def _around(canvas: Canvas, y: Array, x: Array, reach: int) -> Array:
    """Return the packed colours at 3 × 3 places around each of N, as (9, N)."""
    return around(packed(canvas.pixels), y, x, [-reach, 0, reach]).reshape(9, -1)


def _wide_colours(canvas: Canvas, y: Array, x: Array) -> Array:
    """Return the packed colours that somewhere are wider than any ringing."""
    codes = _around(canvas, y, x, _RINGING_REACH)
    wide = codes[0, (codes == codes[0]).all(axis=0)]
    return np.unique(np.append(wide[:1], wide[1:][wide[1:] != wide[:-1]]))


def _plateaus(canvas: Canvas, is_interior: Mask, colours: Array, areas: Array) -> Array:
    """Return, packed, those of some colours that end at edges and do not fade into others.

    That tells the shades of a map from the levels of a gradient, which have the same histogram.
    """
    tones, codes = canvas.tones(colours[:MOST_COLOURS]), packed(canvas.pixels)
    if np.count_nonzero(np.linalg.norm(tones[:, None] - tones, axis=2) <= _CLOSE) == len(tones):
        return packed(colours[:0])  # they are peaks as it is
    fading = []
    for plane, inside in (codes, is_interior), (codes.T, is_interior.T):
        fades = (plane[1:] != plane[:-1]) & inside[1:] & inside[:-1]
        fading += [plane[1:][fades], plane[:-1][fades]]
    listed, wanted = np.sort(np.concatenate(fading)), packed(colours)
    counts = listed.searchsorted(wanted, "right") - listed.searchsorted(wanted)
    plateaus: Array = wanted[counts < _MOST_FADING * np.sqrt(areas)]
    return plateaus


def _is_blurred(canvas: Canvas) -> bool:
    """Tell whether a picture has only soft edges. If not, its gentle slopes were drawn that way."""
    rows = canvas.pixels[:: len(canvas.pixels) // _FOCUS_ROWS + 1].astype(np.int16)
    contrast = max(np.ptp(rows[..., band]) for band in range(4))
    return bool(np.abs(np.diff(rows, axis=1)).max(initial=0) < _SHARP_STEP * contrast)


def _are_shading(canvas: Canvas, y: Array, x: Array, weights: Array, colours: Array) -> Mask:
    """Tell which colours lie in a slope as gentle as a shadow's, and not in a blurred edge."""
    own = packed(canvas.pixels)[y, x]
    has_colour = np.isin(own, packed(colours))
    y, x, weights, own = (it[has_colour] for it in (y, x, weights, own))
    tones = canvas.tones(_around(canvas, y, x, _SHADING_REACH)[..., None].view(np.uint8))
    is_gentle = np.linalg.norm(tones - tones[4], axis=2).max(axis=0) < _GENTLE_STEP
    votes = (own == packed(colours)[:, None]) @ np.where(is_gentle, weights, -weights)
    are_shading: Mask = votes > _LEAST_SHADING
    return are_shading


def _histogram(canvas: Canvas, y: Array, x: Array, weights: Array) -> tuple[Array, Array]:
    """Return the colours at some places and their total weights, the commonest first."""
    if canvas.noise:
        squares = _around(canvas, y, x, 1)[..., None].view(np.uint8)
        samples = ((squares.sum(axis=0, dtype=np.uint16) + 4) // 9).astype(np.uint8)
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
    canvas: Canvas, colours: Array, areas: Array, may_be_soft: Mask, ringing: Array
) -> Array:
    """Return the colours, commonest first, that are not the soft or ringing edge of others.

    ``ringing`` is how near each must be to another colour to count as that one's ringing.
    """
    tones, kept = canvas.tones(colours), list[int]()
    for index in np.argsort(-areas, kind="stable"):
        if not (may_be_soft[index] or ringing[index]):
            kept.append(index)
            continue
        others = tones[[it for it in kept if _RIM_SHARE * areas[it] > areas[index]]]
        miss = blend_misses(tones[index], others[:, None], others).min(initial=np.inf)
        gap = np.linalg.norm(others - tones[index], axis=1).min(initial=np.inf)
        is_soft = may_be_soft[index] and miss < _SURROUNDINGS + canvas.noise / 2
        if not is_soft and gap >= ringing[index]:
            kept.append(index)
    return np.array(kept)

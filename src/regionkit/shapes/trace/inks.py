"""The colours of small text and thin lines, which have no flat area to be read from."""

import itertools

import numpy as np

from regionkit._core.arrays import Array, Mask
from regionkit.shapes.trace.colours import Canvas, around, packed
from regionkit.shapes.trace.palette import blend_misses
from regionkit.shapes.trace.unmixing import Blends

_MOST_INKS = 8
_MOST_GROUNDS = 16
_MOST_SAMPLES = 1 << 11
_LEAST_MISS, _MISS_PER_NOISE = 8, 3.0  # grey levels
# Blends of three colours look like an ink too, and a larger picture has more of those.
_LEAST_PIXELS, _SURE_PIXELS, _LEAST_SHARE = 6, 40, 0.002  # of all blended pixels
_CONE = 0.1  # the sine of the angle within which a pixel is a blend of the ground and an ink
_FULL_QUANTILE = 0.9  # in a noisy picture, of those pixels' distances from the ground
_JUNCTION_REACH, _MOST_MEETING = 12, 4  # pixels, and colours
_SPECK_REACH = 3  # pixels; a larger dot has a flat interior
_LEAST_PALE_PIXELS, _PALE_PER_NOISE = 12, 5.0


def find_inks(canvas: Canvas, colours: Array, blends: Blends, misses: Array) -> Array:
    """Return the further colours that explain the pixels which all blends miss."""
    least = _LEAST_MISS + _MISS_PER_NOISE * canvas.noise
    places = np.flatnonzero(misses > least)
    places = places[:: len(places) // _MOST_SAMPLES + 1]
    if not len(places):
        return colours[:0]
    n_blended = np.count_nonzero(blends.major != blends.minor)
    fewest = min(max(_LEAST_SHARE * n_blended, _LEAST_PIXELS), _SURE_PIXELS)
    pixels = packed(canvas.pixels).ravel()[places, None].view(np.uint8)
    # The palette begins with the commonest colours, so the first of a pair is its ground.
    grounds = np.minimum(blends.major.ravel()[places], blends.minor.ravel()[places])
    tones, known = canvas.tones(pixels), canvas.tones(colours)
    strengths, inks = np.linalg.norm(tones - known[grounds], axis=1), list[Array]()
    allowed, known = _CONE * strengths + least, known[:_MOST_GROUNDS]
    left, is_alone = np.arange(len(pixels)), _are_specks(canvas, places)
    for _ in range(4 * _MOST_INKS):
        if (len(left) < fewest and not is_alone[left].any()) or len(inks) == _MOST_INKS:
            break
        # A stroke is at its purest where it is farthest from the ground.
        seed = left[strengths[left].argmax()]
        is_blend = blend_misses(tones[left, None], known, tones[seed]).min(axis=1) <= allowed[left]
        members, left = left[is_blend], left[~is_blend]
        is_new = blend_misses(tones[seed], known[:, None], known).min() > allowed[seed]
        is_common = len(members) >= fewest or is_alone[seed]
        if is_new and is_common and not _is_junction(canvas, colours, blends, places[seed]):
            order = members[np.argsort(strengths[members], kind="stable")]
            fullest = order[int(_FULL_QUANTILE * len(order)) :] if canvas.noise else [seed]
            inks.append(np.median(pixels[fullest], axis=0))
            known = np.vstack([known, canvas.tones(inks[-1])])
    return np.reshape(inks, (-1, 4)).astype(np.uint8)


def find_pale_inks(canvas: Canvas, colours: Array, blends: Blends, labels: Array) -> Array:
    """Return a colour for the lines on each ground that are too faint to be drawn in any other.

    A pale grey rule passes for a blend of white and black, but no hairline is that thin.
    """
    y, x = blends.sample(_MOST_SAMPLES)
    for steps in (-1, 1), range(-2, 3):  # the first is quick, and leaves few
        is_lost = (around(labels, y, x, steps) == labels[y, x]).all(axis=(0, 1))
        y, x = y[is_lost], x[is_lost]
        if len(y) < _LEAST_PALE_PIXELS:
            return colours[:0]
    grounds, known = labels[y, x], canvas.tones(colours)
    pixels = around(packed(canvas.pixels), y, x, [-2, 0, 2])[..., None].view(np.uint8)
    strengths = np.linalg.norm(canvas.tones(pixels) - known[grounds], axis=-1)
    sides = np.minimum(strengths[::2, 1].max(axis=0), strengths[1, ::2].max(axis=0))
    least, pixels, strengths = (
        _LEAST_MISS + _PALE_PER_NOISE * canvas.noise,
        pixels[1, 1],
        strengths[1, 1],
    )
    is_crest, inks = strengths > np.maximum(2 * sides, least), []
    for ground in np.flatnonzero(np.bincount(grounds[is_crest]) >= _LEAST_PALE_PIXELS)[:_MOST_INKS]:
        members = np.flatnonzero(is_crest & (grounds == ground))
        order = members[np.argsort(strengths[members], kind="stable")]
        ink = pixels[order[int(_FULL_QUANTILE * len(order))]]
        tone = canvas.tones(ink)
        is_blend = blend_misses(tone, known[ground], known).min() < least / 2  # ringing overshoots
        if is_blend and np.linalg.norm(known - tone, axis=1).min() > _LEAST_MISS:
            inks.append(ink)
            known = np.vstack([known, tone])
    return np.reshape(inks, (-1, 4)).astype(np.uint8)


def _is_junction(canvas: Canvas, colours: Array, blends: Blends, place: int) -> bool:
    """Tell whether a pixel is a blend of three colours around it, however blurred they are."""
    y, x = divmod(int(place), blends.major.shape[1])
    window = tuple(slice(max(it - _JUNCTION_REACH, 0), it + _JUNCTION_REACH + 1) for it in (y, x))
    areas = np.bincount(blends.major[window][blends.major[window] == blends.minor[window]])
    commonest = np.argsort(-areas, kind="stable")[: min(np.count_nonzero(areas), _MOST_MEETING)]
    offsets = canvas.tones(colours[commonest]) - canvas.tones(canvas.pixels[y, x])
    for first, *others in itertools.combinations(offsets, 3):
        sides = (others - first).T
        shares = np.linalg.lstsq(sides, -first, rcond=None)[0]
        is_inside = shares.min() > 0 and shares.sum() < 1
        if is_inside and np.linalg.norm(first + sides @ shares) < _LEAST_MISS:
            return True
    return False


def _are_specks(canvas: Canvas, places: Array) -> Mask:
    """Tell which pixels have exactly one colour all around them, so that they blend no others."""
    y, x = np.divmod(places, canvas.pixels.shape[1])
    steps = np.arange(-_SPECK_REACH, _SPECK_REACH + 1)
    is_rim = np.maximum.outer(np.abs(steps), np.abs(steps)) == _SPECK_REACH
    rims = around(packed(canvas.pixels), y, x, steps.tolist())[is_rim]
    are_specks: Mask = (rims == rims[0]).all(axis=0)
    return are_specks

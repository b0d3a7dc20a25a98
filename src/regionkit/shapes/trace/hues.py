"""Thin strokes of a new hue in a JPEG or a scan.

Those blur colour more than brightness, so much that a blue line is within the noise of a grey one.
But blur only weakens a stroke's hue. It neither turns nor strengthens it.
"""

import numpy as np

from regionkit._core.arrays import Array, Labels, Mask
from regionkit.shapes.trace.colours import Canvas, around, packed, tones_of
from regionkit.shapes.trace.unmixing import Blends

# All chosen by trial.
_MOST_HUES = 8
_MOST_SAMPLES = 1 << 12
_MOST_KNOWN = 32
_MOST_MIXED = 6
_AROUND = -8, -4, 0, 4, 8  # pixels, within which a stroke must have only one ground
_LEAST_MISS = 16  # grey levels, besides the noise
_LEAST_CONTRAST = 35
_LEAST_PIXELS = 30
_SPARE_SHARE = 0.3  # of an ink's hue, that bleeds into a pixel which it hardly covers
_BESIDE = range(-8, 9, 2)  # pixels, within which the far side of a stroke is sought
_OPPOSITE = 0.5  # of a hue's strength
_SAME_HUE = 0.9  # a cosine
_FULL_QUANTILE = 0.8


def find_hues(canvas: Canvas, colours: Array, blends: Blends, is_interior: Mask) -> Array:
    """Return the further colours of strokes whose hue no colour of the palette could leave."""
    y, x, grounds = _lone_strokes(blends, is_interior)
    pixels, known = canvas.pixels[y, x], tones_of(colours, 1.0)[:, :3]
    bases, least, hues = known[grounds], _LEAST_MISS + canvas.noise, list[Array]()
    offsets = tones_of(pixels, 1.0)[:, :3] - bases
    misses = _misses(offsets, known[:_MOST_KNOWN, None] - bases).min(axis=0)
    is_stroke = np.abs(offsets[:, 0]) > _LEAST_CONTRAST  # colour alone also bleeds beside one
    left = np.flatnonzero(is_stroke & (misses > least))
    crossings = _mixes(known[:_MOST_MIXED])[:, None] - bases[left]
    left = left[_misses(offsets[left], crossings).min(axis=0) > least]
    left = left[~_are_fringes(canvas, y[left], x[left], bases[left])]
    for _ in range(2 * _MOST_HUES):
        if len(left) < _LEAST_PIXELS or len(hues) == _MOST_HUES:
            break
        tints, seed = offsets[left, 1:], misses[left].argmax()
        sizes = np.hypot(*tints.T)
        is_alike = tints @ tints[seed] >= _SAME_HUE * sizes * sizes[seed]
        members, left = left[is_alike], left[~is_alike]
        if len(members) >= _LEAST_PIXELS:
            strengths = np.linalg.norm(offsets[members], axis=1)
            fullest = members[strengths >= np.quantile(strengths, _FULL_QUANTILE)]
            hues.append(np.median(pixels[fullest], axis=0))
            unexplained = _misses(offsets[left], tones_of(hues[-1], 1.0)[:3] - bases[left])
            left = left[unexplained > least]
    return np.reshape(hues, (-1, 4)).astype(np.uint8)


def _lone_strokes(blends: Blends, is_interior: Mask) -> tuple[Array, Array, Labels]:
    """Return some blended pixels with flat areas of just one colour around, and that colour."""
    y, x = blends.sample(_MOST_SAMPLES)
    labels, is_flat = (around(it, y, x, _AROUND) for it in (blends.major, is_interior))
    first = labels.min(axis=(0, 1), where=is_flat, initial=255)
    is_lone = first == labels.max(axis=(0, 1), where=is_flat, initial=0)
    return y[is_lone], x[is_lone], first[is_lone]


def _mixes(tones: Array) -> Array:
    """Return some mixes of each two tones, as where strokes cross."""
    first, second = (tones[it] for it in np.triu_indices(len(tones)))
    return np.vstack([first + share * (second - first) for share in (0.2, 0.4, 0.6, 0.8)])


def _are_fringes(canvas: Canvas, y: Array, x: Array, bases: Array) -> Mask:
    """Tell which pixels have the opposite hue nearby, as a lens leaves on both sides of black."""
    pixels = around(packed(canvas.pixels), y, x, _BESIDE)[..., None].view(np.uint8)
    tints = tones_of(pixels, 1.0)[..., 1:3] - bases[:, 1:]
    along = (tints * tints[len(_BESIDE) // 2, len(_BESIDE) // 2]).sum(axis=-1)
    are_fringes: Mask = along.min(axis=(0, 1)) < -_OPPOSITE * along.max(axis=(0, 1))
    return are_fringes


def _misses(offsets: Array, inks: Array) -> Array:
    """Return how far (N, 3) tones are from what (..., N, 3) inks can leave, all less the ground."""
    luma, tint, ink_luma, ink_tint = offsets[:, 0], offsets[:, 1:], inks[..., 0], inks[..., 1:]
    shares = (luma * ink_luma / (ink_luma**2 + 1)).clip(0, 1)
    tint_shares = (tint * ink_tint).sum(axis=-1) / (np.square(ink_tint).sum(axis=-1) + 1)
    rest = tint - tint_shares.clip(0, shares + _SPARE_SHARE)[..., None] * ink_tint
    misses: Array = np.hypot(rest[..., 0], rest[..., 1])
    return misses

"""The colours of small text and thin lines, which have no flat area to be read from."""

import numpy as np

from regionkit._core.arrays import Array
from regionkit.shapes.trace.colours import Canvas, packed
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


def find_inks(canvas: Canvas, colours: Array, blends: Blends, misses: Array) -> Array:
    """Return the further colours that explain the pixels which all blends miss."""
    least = _LEAST_MISS + _MISS_PER_NOISE * canvas.noise
    places = np.flatnonzero(misses > least)
    places = places[:: len(places) // _MOST_SAMPLES + 1]
    n_blended = np.count_nonzero(blends.major != blends.minor)
    fewest = min(max(_LEAST_SHARE * n_blended, _LEAST_PIXELS), _SURE_PIXELS)
    pixels = packed(canvas.pixels).ravel()[places, None].view(np.uint8)
    # The palette begins with the commonest colours, so the first of a pair is its ground.
    grounds = np.minimum(blends.major.ravel()[places], blends.minor.ravel()[places])
    tones, known = canvas.tones(pixels), canvas.tones(colours)
    strengths, inks = np.linalg.norm(tones - known[grounds], axis=1), list[Array]()
    allowed, known = _CONE * strengths + least, known[:_MOST_GROUNDS]
    left = np.arange(len(pixels))
    for _ in range(4 * _MOST_INKS):
        if len(left) < fewest or len(inks) == _MOST_INKS:
            break
        # A stroke is at its purest where it is farthest from the ground.
        seed = left[strengths[left].argmax()]
        is_blend = blend_misses(tones[left, None], known, tones[seed]).min(axis=1) <= allowed[left]
        members, left = left[is_blend], left[~is_blend]
        is_new = blend_misses(tones[seed], known[:, None], known).min() > allowed[seed]
        if is_new and len(members) >= fewest:
            order = members[np.argsort(strengths[members], kind="stable")]
            fullest = order[int(_FULL_QUANTILE * len(order)) :] if canvas.noise else [seed]
            inks.append(np.median(pixels[fullest], axis=0))
            known = np.vstack([known, canvas.tones(inks[-1])])
    return np.reshape(inks, (-1, 4)).astype(np.uint8)

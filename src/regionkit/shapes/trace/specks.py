"""Remove the specks that noise makes, and keep the dots that were drawn."""

import numpy as np

from regionkit._core.arrays import Array
from regionkit.shapes.trace.colours import Canvas, around

_LEAST_CONTRAST, _CONTRAST_PER_NOISE = 20.0, 4.0  # grey levels between a dot and its ground


def without_specks(canvas: Canvas, labels: Array, least: int) -> Array:
    """Give each piece of fewer pixels the colour of the neighbour that looks most like it."""
    from regionkit.regions.components.method import components
    from regionkit.regions.editing.merge_small import merge_small

    pieces = components(labels, background=None)
    colours = np.zeros(pieces.max() + 1, np.uint8)
    colours[pieces] = labels
    result: Array = colours[merge_small(pieces, least, canvas.pixels)]
    return result


def with_dots(canvas: Canvas, colours: Array, labels: Array, cleaned: Array) -> Array:
    """Put back into ``cleaned`` what lies within one colour, and stands out beyond the noise."""
    y, x = np.divmod(np.flatnonzero(labels != cleaned), labels.shape[1])
    grounds = cleaned[y, x]
    offsets = canvas.tones(canvas.pixels[y, x]) - canvas.tones(colours)[grounds]
    is_dot = np.linalg.norm(offsets, axis=1) > _LEAST_CONTRAST + _CONTRAST_PER_NOISE * canvas.noise
    is_dot &= (around(cleaned, y, x, [-1, 0, 1]) == grounds).all(axis=(0, 1))
    cleaned[y[is_dot], x[is_dot]] = labels[y[is_dot], x[is_dot]]
    return cleaned

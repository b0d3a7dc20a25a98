"""Give each pixel of a picture one colour of a palette."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.notices import notice
from regionkit.shapes.trace.colours import MOST_COLOURS, Canvas, premultiplied
from regionkit.shapes.trace.flatness import as_canvas, find_flat
from regionkit.shapes.trace.hairlines import with_hairlines
from regionkit.shapes.trace.inks import find_inks
from regionkit.shapes.trace.palette import find_palette, merge_colours
from regionkit.shapes.trace.paper import with_even_paper
from regionkit.shapes.trace.unmixing import unmix

# All chosen by trial, on drawings, scans and photographs.
_EVEN = 0.75  # of the flat pixels are close to a colour, unless there are gradients
_ICON_PIXELS = 48 * 48
_LEAST_FLAT = 0.3  # of a drawing's pixels
_MOST_BOUNDARY = 0.05  # of the pixels of a drawing with gradients
_LEAST_PIXELS, _PIXELS_PER_GRAIN = 3, 0.15  # of a shape, where there is noise


class Painting(NamedTuple):
    canvas: Canvas
    colours: Array
    """(K, 4) uint8, premultiplied."""
    labels: Array
    """(H, W) uint8: each pixel's colour."""
    stand_ins: Array
    """For each colour, the one that is drawn in its place."""


def label_colours(rgba: Array, count: int | None) -> Painting:
    """Label a drawing by its own colours, or else a photograph by those of a poster."""
    given = as_canvas(premultiplied(rgba))
    canvas = with_even_paper(given)
    flat = find_flat(canvas)
    colours, evenness = find_palette(canvas, flat.is_interior)
    has_gradients = evenness < _EVEN
    is_icon = flat.is_flat.size <= _ICON_PIXELS
    if not is_icon and ((has_gradients and canvas.grain) or flat.is_flat.mean() < _LEAST_FLAT):
        return _poster(given, count)
    if not len(colours):  # nothing is three pixels wide
        colours, has_gradients = find_palette(canvas, np.ones_like(flat.is_flat)).colours, False
    blends, misses = unmix(canvas, flat, colours)
    inks = find_inks(canvas, colours, blends, misses)[: MOST_COLOURS - len(colours)]
    if len(inks):
        colours = np.vstack([colours, inks])
        blends, _ = unmix(canvas, flat, colours)
    labels = with_hairlines(canvas, colours, blends)
    if has_gradients and not is_icon and np.mean(labels[:, 1:] != labels[:, :-1]) > _MOST_BOUNDARY:
        return _poster(given, count)
    if canvas.noise or has_gradients:
        labels = _without_specks(
            canvas, labels, _LEAST_PIXELS + int(_PIXELS_PER_GRAIN * canvas.grain)
        )
    stand_ins = np.arange(len(colours))
    if count and count < len(colours):
        areas = np.bincount(labels.ravel(), minlength=len(colours))
        stand_ins = merge_colours(canvas, colours, areas, count)
    return Painting(canvas, colours, labels, stand_ins)


def _poster(given: Canvas, count: int | None) -> Painting:
    from regionkit.shapes.trace.poster import MOST_SHAPES, POSTER_COLOURS, posterise

    canvas, colours, labels = posterise(given, count or POSTER_COLOURS)
    notice("the picture has no flat colours, so it is drawn as a poster", routine=True)
    labels = _without_specks(canvas, labels, max(labels.size // MOST_SHAPES, _LEAST_PIXELS))
    return Painting(canvas, colours, labels, np.arange(len(colours)))


def _without_specks(canvas: Canvas, labels: Array, least: int) -> Array:
    """Give each piece of fewer pixels the colour of the neighbour that looks most like it."""
    from regionkit.regions.components.method import components
    from regionkit.regions.editing.merge_small import merge_small

    pieces = components(labels, background=None)
    colours = np.zeros(pieces.max() + 1, np.uint8)
    colours[pieces] = labels
    result: Array = colours.take(merge_small(pieces, least, canvas.pixels))
    return result

"""Give each pixel of a picture one colour of a palette."""

from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.notices import notice
from regionkit.shapes.trace.colours import MOST_COLOURS, Canvas, premultiplied
from regionkit.shapes.trace.flatness import Flatness, as_canvas, find_flat, flat_range
from regionkit.shapes.trace.hairlines import with_hairlines
from regionkit.shapes.trace.hues import find_hues
from regionkit.shapes.trace.inks import find_inks, find_pale_inks
from regionkit.shapes.trace.palette import Palette, find_palette, merge_colours
from regionkit.shapes.trace.paper import with_even_paper
from regionkit.shapes.trace.specks import with_dots, without_specks
from regionkit.shapes.trace.unmixing import unmix

# All chosen by trial, on drawings, scans and photographs.
_EVEN = 0.75  # of the flat pixels are close to a colour, unless there are gradients
_ICON_PIXELS = 48 * 48
_LEAST_FLAT = 0.3  # of a drawing's pixels
_MOST_BOUNDARY = 0.05  # of the pixels of a drawing with gradients
_FEW_COLOURS, _FEW_SIDES = 3, 4000
_GRADIENT_RANGE = 12  # grey levels between neighbours
_LEAST_PIXELS, _PIXELS_PER_GRAIN = 3, 0.15  # of a shape, where there is noise


class Painting(NamedTuple):
    canvas: Canvas
    colours: Array
    """(K, 4) uint8, premultiplied."""
    labels: Array
    """(H, W) uint8: each pixel's colour."""
    stand_ins: Array | None = None
    """For each colour, the one that is drawn in its place, if some were merged."""


def label_colours(rgba: Array, count: int | None) -> Painting:
    """Label a drawing by its own colours, or else a photograph by those of a poster."""
    given = as_canvas(premultiplied(rgba))
    canvas = with_even_paper(given)
    flat = find_flat(canvas, flat_range(canvas))
    palette = find_palette(canvas, flat.is_interior)
    colours, has_gradients = palette.colours, palette.evenness < _EVEN
    is_icon = flat.is_flat.size <= _ICON_PIXELS
    if not is_icon and ((has_gradients and canvas.grain) or flat.is_flat.mean() < _LEAST_FLAT):
        return _poster(given, count)
    if not len(colours):  # nothing is three pixels wide
        colours, has_gradients = find_palette(canvas, np.ones_like(flat.is_flat)).colours, False
    if palette.has_steps and not canvas.noise:  # a steep part of a gradient is no blend of two
        flat = find_flat(canvas, _GRADIENT_RANGE)
    colours, labels = _label_strokes(canvas, flat, colours)
    if not is_icon and _is_intricate(palette, labels):
        return _poster(given, count)
    if canvas.noise or has_gradients:
        least = _LEAST_PIXELS + int(_PIXELS_PER_GRAIN * canvas.grain)
        labels = with_dots(canvas, colours, labels, without_specks(canvas, labels, least))
    if not count or count >= len(colours):
        return Painting(canvas, colours, labels)
    areas = np.bincount(labels.ravel(), minlength=len(colours))
    stand_ins = merge_colours(canvas, colours, areas, count).astype(np.uint8)
    return Painting(canvas, colours, labels, stand_ins)


def _label_strokes(canvas: Canvas, flat: Flatness, colours: Array) -> tuple[Array, Array]:
    """Return the palette with the colours of thin strokes added, and each pixel's label."""
    blends, misses = unmix(canvas, flat, colours)
    inks = find_inks(canvas, colours, blends, misses)[: MOST_COLOURS - len(colours)]
    if len(inks):
        colours = np.vstack([colours, inks])
        blends, _ = unmix(canvas, flat, colours)
    if canvas.noise:
        inks = find_hues(canvas, colours, blends, flat.is_interior)[: MOST_COLOURS - len(colours)]
        if len(inks):
            colours = np.vstack([colours, inks])
            blends, _ = unmix(canvas, flat, colours)
    labels = with_hairlines(canvas, colours, blends)
    inks = find_pale_inks(canvas, colours, blends, labels)[: MOST_COLOURS - len(colours)]
    if len(inks):
        colours = np.vstack([colours, inks])
        labels = with_hairlines(canvas, colours, unmix(canvas, flat, colours)[0])
    return colours, labels


def _is_intricate(palette: Palette, labels: Array) -> bool:
    """Tell whether gradients have broken into many small shapes, as those of a photograph do."""
    is_shaded = palette.evenness < _EVEN
    # A photograph on a plain ground is even as a whole.
    has_shaded_figure = palette.figure_evenness < _EVEN and len(palette.colours) > _FEW_COLOURS
    if not (is_shaded or has_shaded_figure):
        return False
    left, right = labels[:, :-1], labels[:, 1:]
    n_sides = np.count_nonzero((left != right) & (left > 0) & (right > 0))  # 0 is the ground
    is_dense = n_sides > _MOST_BOUNDARY * np.count_nonzero(labels)
    return bool(is_dense and (is_shaded or n_sides > _FEW_SIDES))


def _poster(given: Canvas, count: int | None) -> Painting:
    from regionkit.shapes.trace.poster import MOST_SHAPES, POSTER_COLOURS, posterise

    canvas, colours, labels = posterise(given, count or POSTER_COLOURS)
    notice("the picture has no flat colours, so it is drawn as a poster", routine=True)
    labels = without_specks(canvas, labels, max(labels.size // MOST_SHAPES, _LEAST_PIXELS))
    return Painting(canvas, colours, labels)

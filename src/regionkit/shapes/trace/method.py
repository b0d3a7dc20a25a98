"""Trace a picture into filled paths."""

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.checks import check_count, check_number
from regionkit._core.notices import notice
from regionkit.image.arguments import as_image, check_loadable
from regionkit.image.image import ChannelAxis, Image, ImageLike
from regionkit.shapes.beziers.arcs import find_arc_rings
from regionkit.shapes.beziers.method import fit_boundaries, follow_boundaries
from regionkit.shapes.beziers.samples import list_sides
from regionkit.shapes.trace.colours import MOST_COLOURS, straight_colours, to_rgba
from regionkit.shapes.trace.drawing import Drawing
from regionkit.shapes.trace.edges import locate_edges
from regionkit.shapes.trace.labelling import Painting, label_colours
from regionkit.shapes.trace.layers import stack_rings
from regionkit.shapes.trace.pixel_art import is_pixel_art


def trace(
    image: ImageLike,
    *,
    colors: int | None = None,
    tolerance: float | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Drawing:
    """Trace a logo, an icon, a map or a scanned drawing as filled Bézier paths.

    Flat colours come back exactly, and transparency is kept. Each boundary is placed to a fraction
    of a pixel, and traced once for both its sides. A photograph becomes a poster.

    Parameters
    ----------
    image : (H, W) or (H, W, C) array_like, or Image
        A fourth channel of an array is alpha. Missing pixels are transparent.
    colors : int, optional
        The most colours to use, up to 255. By default it is as many as the picture has, and 16 for
        a photograph.
    tolerance : float, optional
        How far, in pixels, a curve may stray from the edge. The default is 0.25, and more for edges
        that are noisy, faint or not antialiased.
    channel_axis : int, None or "auto"

    Returns
    -------
    Drawing
        A picture of one colour gives no paths.

    Examples
    --------
    >>> picture = np.full((12, 16, 3), 255, np.uint8)
    >>> picture[3:9, 4:12] = 200, 16, 46
    >>> drawing = trace(picture)
    >>> drawing, drawing.colors
    (<Drawing: 2 colours, 2 contours, 8 lines, 0 curves>, ['#ffffff', '#c8102e'])
    """
    if colors is not None and check_count("colors", colors) > MOST_COLOURS:
        raise ValueError(f"colors must be at most {MOST_COLOURS}, not {colors}")
    if tolerance is not None:
        tolerance = check_number("tolerance", tolerance, above=0)
    picture = as_image(image, channel_axis=channel_axis)
    if "Z" in picture.axes:
        raise ValueError(
            f"image must be 2-D to be traced, but is a volume of shape {picture.shape}; pick a "
            "slice with image.select(z=0)"
        )
    check_loadable("image", picture.bands, picture.bands.shape[-1])
    rgba = to_rgba(picture, is_bare=not isinstance(image, Image))
    painting = label_colours(rgba, colors and int(colors))
    fills = straight_colours(painting.colours, rgba)
    drawing = _draw(painting, fills, tolerance, picture)
    if not len(drawing):
        cause = "one colour is only the ground" if colors == 1 else "the picture is blank"
        notice(f"{cause}, so the drawing is empty")
    return drawing


def _draw(painting: Painting, fills: Array, tolerance: float | None, picture: Image) -> Drawing:
    canvas, colours, labels, stand_ins = painting
    shown = np.add(labels if stand_ins is None else stand_ins[labels], 1, dtype=np.int32)
    arcs, rings = find_arc_rings(shown, join_diagonals=True)
    sides = list_sides(arcs)
    scale = np.divide(picture.plane_shape, labels.shape)[::-1]  # a poster is traced small
    edge = locate_edges(canvas, colours, labels, sides, tolerance and tolerance / scale[0])
    if tolerance is None and is_pixel_art(arcs, edge, labels.size):
        contours = follow_boundaries(arcs, rings)
    else:
        contours = fit_boundaries(arcs, rings, sides, edge, labels.shape)
    stack = stack_rings(rings, fills[rings.labels - 1, 3])
    drawn = np.flatnonzero(stack.is_drawn & (len(rings.labels) > 1))
    keys = np.stack([rings.labels - 1, stack.has_seam, stack.layers])[:, drawn]
    order = np.lexsort(keys)
    firsts = np.flatnonzero(np.diff(keys[:, order], prepend=-1).any(axis=0))
    colour, has_seams, layers = keys[:, order[firsts]]
    curves, offsets = contours.take(drawn[order])
    return Drawing(
        curves * scale,
        offsets,
        np.append(firsts, len(drawn)),
        fills[colour],
        layers,
        has_seams > 0,
        picture.plane_shape,
        picture.name,
    )

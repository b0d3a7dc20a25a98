"""The dark border that a scanner leaves around the paper, which is neither a part nor its ground.

Curves are those of ``outlines``, and ``size`` is the image's width and height.
"""

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit._core.notices import notice
from regionkit.image.image import Image
from regionkit.shapes.curves.points import shoelace

# All chosen by trial.
_WIDEST = 0.04  # of the image's side
_TWO_SIDES = 0.75  # of the width plus the height, along which paper in a corner meets the border
_MOST_COVERED = 0.5  # of the paper


def is_framed_paper(image: Image, bright: list[Points], min_area: float) -> bool:
    """Tell paper from a bright part that fills the picture.

    Paper lies in a corner, or has islands in its holes. A ground of pure black is a mask's.
    """
    size, areas = np.array(image.plane_shape[::-1]), np.array([shoelace(it) for it in bright])
    if areas.max(initial=0) < (1 - 2 * _WIDEST) ** 2 * size.prod():
        return False
    if not (image.bands[[0, -1]].any() or image.bands[:, [0, -1]].any()):
        return False
    has_islands = np.count_nonzero(areas >= min_area) > 1
    is_mostly_bare = -areas[areas < 0].sum() < _MOST_COVERED * areas.max()
    if count_on_border(bright, size) > _TWO_SIDES * size.sum() or (has_islands and is_mostly_bare):
        return True
    notice("a bright shape fills the picture; if it is paper within a dark border, crop that off")
    return False


def without_frame(dark: list[Points], size: Array) -> list[Points]:
    """Leave out each area, with its holes, that runs along the border and stays near it."""
    areas: list[list[Points]] = []
    for curve in dark:
        if shoelace(curve) > 0 or not areas:
            areas.append([])
        areas[-1].append(curve)
    kept = [curve for area in areas if not _is_frame(area, size) for curve in area]
    if len(kept) < len(dark):
        notice("a dark strip along the image's border is left out")
    return kept


def count_on_border(curves: list[Points], size: Array) -> int:
    """Return for how many pixels some curves follow the image's border."""
    return sum(int(((curve <= 0) | (curve >= size)).sum()) for curve in curves)


def _is_frame(area: list[Points], size: Array) -> bool:
    if count_on_border(area[:1], size) < size.min() / 2:
        return False
    points = np.vstack(area)
    return bool((np.minimum(points, size - points) / size).min(axis=1).max() < _WIDEST)

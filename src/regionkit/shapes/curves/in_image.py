"""The shapes in an image: its labelled regions, or the outlines of its objects and their holes."""

import dataclasses
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit._core.notices import notice
from regionkit.image.image import Image

# Chosen by trial, for the dark border that a scanner leaves around the paper.
_FRAME_WIDTH = 0.04  # of the image's side
_FRAMED_AREA = (1 - 2 * _FRAME_WIDTH) ** 2


class Shape(NamedTuple):
    id: int
    """The region's label, or else a number from 1."""
    points: Points
    is_hole: bool = False
    area: float = 0.0
    """In pixels."""


def shapes_in(
    image: Image, *, level: float | None, labels: bool | None, min_area: float
) -> list[Shape]:
    """Return the shapes of at least ``min_area`` pixels, with points in the image's units.

    ``labels`` says whether each value is a region. By default it is if the image looks so.
    """
    by_label = level is None and holds_labels(image) if labels is None else labels
    found = _region_shapes(image, min_area) if by_label else _outline_shapes(image, level, min_area)
    scale = (image.spacing or (1.0, 1.0))[::-1]
    return [shape._replace(points=shape.points * scale) for shape in found]


def holds_labels(image: Image) -> bool:
    """Tell whether each value of an image seems to be a region."""
    from regionkit.regions.polygons.label_guess import looks_like_labels

    if image.is_lossy or (image.indices is None and image.bands.shape[-1] > 1):
        return False
    values = image.bands[..., 0] if image.indices is None else image.indices
    valid = image.mask if image.indices is None else None
    # Label files are often drawn in a few visible greys.
    return looks_like_labels(np.asarray(values if valid is None else values * valid), any_ids=True)


def _region_shapes(image: Image, min_area: float) -> list[Shape]:
    from regionkit.regions.polygons.method import polygons
    from regionkit.shapes.curves.points import list_curves

    regions = polygons(dataclasses.replace(image, transform=None))
    rings = zip(regions.ids.tolist(), list_curves(regions)[0], strict=True)
    shapes = [Shape(label, ring[:-1], False, abs(_shoelace(ring))) for label, ring in rings]
    return [shape for shape in shapes if shape.area >= min_area]


def _outline_shapes(image: Image, level: float | None, min_area: float) -> list[Shape]:
    from regionkit.regions.polygons.outlines import outlines

    curves = outlines(image, level=level, labels=False)
    # The background is the tone that has most of the border.
    size = np.array(image.bands.shape[1::-1])
    on_border = sum(np.count_nonzero((curve <= 0) | (curve >= size)) for curve in curves)
    if on_border > size.sum() or _is_framed_paper(curves, size, min_area):
        dark = outlines(image, level=level, dark=True)
        curves = [curve for curve in dark if not _is_frame(curve, size)]
        if len(curves) < len(dark):
            notice("a dark strip along the image's border is left out")
    areas = ((curve, _shoelace(curve)) for curve in curves)
    kept = ((curve, area) for curve, area in areas if abs(area) >= min_area)
    return [Shape(at, curve, area < 0, abs(area)) for at, (curve, area) in enumerate(kept, 1)]


def _is_framed_paper(curves: list[Points], size: Array, min_area: float) -> bool:
    """Tell whether bright outlines are those of paper within a scanner's dark border.

    Unlike a bright part, paper reaches the border, or has islands in its holes.
    """
    areas = np.array([_shoelace(curve) for curve in curves])
    if areas.max(initial=0) < _FRAMED_AREA * size.prod():
        return False
    paper = curves[areas.argmax()]
    if ((paper <= 0) | (paper >= size)).any() or np.count_nonzero(areas >= min_area) > 1:
        return True
    notice("a bright shape fills the picture; if it is paper within a dark border, crop that off")
    return False


def _is_frame(curve: Points, size: Array) -> bool:
    """Tell whether a curve is long, and stays near the border."""
    depths = np.minimum(curve, size - curve) / size
    return bool(
        depths.min(axis=1).max() < _FRAME_WIDTH and (np.ptp(curve, axis=0) > size / 2).any()
    )


def _shoelace(curve: Points) -> float:
    """Return a closed curve's signed area."""
    x, y = (curve - curve[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2

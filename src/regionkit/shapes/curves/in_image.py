"""The shapes in an image: its labelled regions, or the outlines of its objects and their holes."""

import dataclasses
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Points
from regionkit.image.image import Image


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
    by_label = level is None and _holds_labels(image) if labels is None else labels
    found = _region_shapes(image, min_area) if by_label else _outline_shapes(image, level, min_area)
    scale = (image.spacing or (1.0, 1.0))[::-1]
    return [shape._replace(points=shape.points * scale) for shape in found]


def _holds_labels(image: Image) -> bool:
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
    size = image.bands.shape[1::-1]
    if sum(np.count_nonzero((curve <= 0) | (curve >= size)) for curve in curves) > sum(size):
        curves = outlines(image, level=level, dark=True)
    areas = ((curve, _shoelace(curve)) for curve in curves)
    kept = ((curve, area) for curve, area in areas if abs(area) >= min_area)
    return [Shape(at, curve, area < 0, abs(area)) for at, (curve, area) in enumerate(kept, 1)]


def _shoelace(curve: Points) -> float:
    """Return a closed curve's signed area."""
    x, y = (curve - curve[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2

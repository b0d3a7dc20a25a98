"""The shapes in an image: its labelled regions, or the outlines of its objects and their holes."""

import dataclasses
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Points
from regionkit.image.image import Image
from regionkit.shapes.curves.points import list_curves, shoelace
from regionkit.shapes.curves.scanner_border import count_on_border, is_framed_paper, without_frame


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

    regions = polygons(dataclasses.replace(image, transform=None))
    rings = zip(regions.ids.tolist(), list_curves(regions)[0], strict=True)
    shapes = [Shape(label, ring[:-1], False, abs(shoelace(ring))) for label, ring in rings]
    return [shape for shape in shapes if shape.area >= min_area]


def _outline_shapes(image: Image, level: float | None, min_area: float) -> list[Shape]:
    from regionkit.regions.polygons.outlines import outlines

    curves = outlines(image, level=level, labels=False)
    # The background is the tone that has most of the border.
    size = np.array(image.bands.shape[1::-1])
    is_paper = count_on_border(curves, size) > size.sum()
    if is_paper or (level is None and is_framed_paper(image, curves, min_area)):
        curves = outlines(image, level=level, dark=True)
        curves = without_frame(curves, size) if level is None else curves
    areas = ((curve, shoelace(curve)) for curve in curves)
    kept = ((curve, area) for curve, area in areas if abs(area) >= min_area)
    return [Shape(at, curve, area < 0, abs(area)) for at, (curve, area) in enumerate(kept, 1)]

"""The geometry of an ImageJ ROI. roifile decodes the fields, but draws only some kinds exactly."""

import math
from typing import Any, NamedTuple

import numpy as np
import shapely
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi

from regionkit._core.arrays import Array
from regionkit.io.errors import DamagedError
from regionkit.io.imagej_rois import CLOSE, CUBIC_TO, LINE_TO, MOVE_TO, QUADRATIC_TO

_AREAS = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
_LINES = (ROI_TYPE.LINE, ROI_TYPE.POLYLINE, ROI_TYPE.FREELINE)
_ANNOTATIONS = (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.ARROW, ROI_SUBTYPE.IMAGE)
_POINTS_IN_SEGMENT = {MOVE_TO: 1, LINE_TO: 1, QUADRATIC_TO: 2, CUBIC_TO: 3, CLOSE: 0}
_STEPS_A_CURVE = 64


class Shape(NamedTuple):
    """What one label covers, in pixel coordinates."""

    rings: list[Array]
    """(N, 2) each. They are filled even-odd, unless this is a line or a point."""
    is_area: bool = True

    @property
    def bounds(self) -> Array:
        """The least and the greatest x and y."""
        points = np.concatenate(self.rings)
        return np.array([points.min(axis=0), points.max(axis=0)])

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        closed = [[*ring.tolist(), ring[0].tolist()] for ring in self.rings]
        if self.is_area:
            return {"type": "Polygon", "coordinates": closed}
        if len(self.rings[0]) == 1:
            return {"type": "Point", "coordinates": closed[0][0]}
        return {"type": "LineString", "coordinates": closed[0][:-1]}


def shapes_of(roi: ImagejRoi) -> list[Shape]:
    """Return one shape, one for each point of a multi-point, or none for text and the like."""
    if roi.subtype in _ANNOTATIONS:
        return []
    if roi.multi_coordinates is not None:
        rings = _flattened(_finite(roi.multi_coordinates))
    elif roi.roitype in (ROI_TYPE.RECT, ROI_TYPE.OVAL):
        rings = [_rounded_box(roi)]
    elif roi.roitype in _AREAS:
        rings = [_vertices(roi)]
    elif roi.roitype == ROI_TYPE.POINT:  # for points and lines, whole numbers are pixels' centres
        return [Shape([point[None] + 0.5], is_area=False) for point in _vertices(roi)]
    elif roi.roitype in _LINES and len(line := _vertices(roi) + 0.5) > 1:
        if (width := roi.float_stroke_width or roi.stroke_width) <= 1:
            return [Shape([line], is_area=False)]
        stroke = shapely.LineString(line).buffer(width / 2, cap_style="flat")
        rings = list(map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(stroke))))
    else:
        return []
    return [Shape(rings)] if (rings := [ring for ring in rings if len(ring) > 2]) else []


def _finite(values: Any) -> Array:
    array = np.asarray(values, np.float64)
    if not np.isfinite(array).all():
        raise DamagedError("a coordinate is no number")
    return array


def _vertices(roi: ImagejRoi) -> Array:
    """Return a polygon's or a line's points. Of a fitted spline, the file holds only the knots."""
    points = _finite(roi.coordinates())
    if not roi.options & ROI_OPTIONS.SPLINE_FIT or len(points) < 3:
        return points
    from scipy.interpolate import CubicSpline

    is_closed = roi.roitype in _AREAS
    knots = np.vstack([points, points[:1]]) if is_closed else points
    # As in ImageJ, the parameter advances by the root of the distance between knots.
    steps = np.sqrt(np.linalg.norm(np.diff(knots, axis=0), axis=1)).clip(min=0.001)
    at = np.r_[0, np.cumsum(steps)]
    spline = CubicSpline(at, knots, bc_type="periodic" if is_closed else "natural")
    return np.asarray(spline(np.linspace(0, at[-1], _STEPS_A_CURVE * len(steps))))


def _rounded_box(roi: ImagejRoi) -> Array:
    """Return a rectangle whose corners are quarters of an ellipse. An oval is all corners."""
    # ImageJ measures in these whole bounds, even if it also keeps fractional ones.
    start = np.array([roi.left, roi.top], np.float64)
    size = np.array([roi.right, roi.bottom]) - start
    radii = (size if roi.roitype == ROI_TYPE.OVAL else size.clip(max=roi.rounded_rect_arc_size)) / 2
    turns = np.linspace(0, np.pi / 2, 4 * _STEPS_A_CURVE if radii.any() else 1)
    arcs = []
    for quarter, signs in enumerate([(1, 1), (-1, 1), (-1, -1), (1, -1)]):
        angles, centre = turns + quarter * np.pi / 2, start + size / 2 + (size / 2 - radii) * signs
        arcs.append(centre + radii * np.column_stack([np.cos(angles), np.sin(angles)]))
    return np.concatenate(arcs)


def _flattened(path: Array) -> list[Array]:
    """Turn the segments of a composite ROI into rings of straight sides."""
    rings: list[list[Array]] = []
    at = 0
    while at < len(path):
        kind, count = path[at], _POINTS_IN_SEGMENT.get(path[at], -1)
        values, at = path[at + 1 : at + 1 + 2 * count], at + 1 + 2 * count
        if len(values) != 2 * count or not (rings or kind == MOVE_TO):
            raise DamagedError("the path of a composite ROI makes no sense")
        points = values.reshape(-1, 2)
        if kind == MOVE_TO:
            rings.append([points])
        elif kind != CLOSE:
            rings[-1].append(points if count == 1 else _bezier(np.r_[rings[-1][-1][-1:], points]))
    return [np.concatenate(ring) for ring in rings]


def _bezier(controls: Array) -> Array:
    t, degree = np.linspace(0, 1, _STEPS_A_CURVE)[1:, None], len(controls) - 1
    terms = (
        math.comb(degree, k) * t**k * (1 - t) ** (degree - k) * it for k, it in enumerate(controls)
    )
    return np.asarray(sum(terms))

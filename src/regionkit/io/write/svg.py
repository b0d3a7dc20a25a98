"""Regions as an SVG drawing in flat colours."""

import itertools
import re
from html import escape
from pathlib import Path

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit._core.ids import to_slots
from regionkit.draw.labels import false_colours, slot_colours
from regionkit.io.write.export import Export
from regionkit.regions.polygons.method import polygons
from regionkit.regions.polygons.result import Polygons

_SMOOTH_TOLERANCE = 1.0  # pixels; less would leave the stair steps in
_MOST_ROUNDING = 0.75  # pixels between a corner and its curve; chosen by trial
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")

# Where two antialiased shapes meet, neither covers the pixel and a hairline shows. A copy of the
# drawing without antialiasing lies beneath it and fills those, at any zoom.
_HEAD = """\
<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" \
width="{width}" height="{height}" viewBox="0 0 {width} {height}">
<title>{title}</title>
<use xlink:href="#regions" shape-rendering="crispEdges"/>
<g id="regions" fill-rule="evenodd">
"""


def write_svg(path: Path, export: Export) -> None:
    smooth = export.options.smooth
    slots, ids = to_slots(export.labels)
    shapes = polygons(slots, tolerance=export.options.tolerance or _SMOOTH_TOLERANCE * smooth)
    picture = export.picture
    colours = slot_colours(picture, slots, len(ids)) if picture else false_colours(ids)
    fills = (colours[shapes.ids].astype(np.int32) @ [1 << 16, 1 << 8, 1]).tolist()
    rings = _curved_rings(shapes) if smooth else _straight_rings(shapes)
    ring_spans = itertools.pairwise(shapes.polygon_offsets[shapes.region_offsets].tolist())
    height, width = slots.shape
    title = escape(_NOT_IN_XML.sub("\ufffd", export.name or "Regions"))
    with path.open("w", encoding="utf-8") as file:
        file.write(_HEAD.format(width=width, height=height, title=title))
        for label, fill, (a, b) in zip(ids[shapes.ids].tolist(), fills, ring_spans, strict=True):
            file.write(f'<path id="r{label}" fill="#{fill:06x}" d="{"".join(rings[a:b])}"/>\n')
        file.write("</g>\n</svg>\n")


def _straight_rings(shapes: Polygons) -> list[str]:
    numbers = shapes.points.astype(np.int64).ravel().tolist()
    return [
        "M" + " ".join(map(str, numbers[2 * a : 2 * b - 2])) + "Z"
        for a, b in itertools.pairwise(shapes.ring_offsets.tolist())
    ]


def _curved_rings(shapes: Polygons) -> list[str]:
    """Round each corner but the junctions, so that neighbours draw a shared boundary alike."""
    corners, offsets = shapes.points, shapes.ring_offsets
    previous = np.roll(corners, 1, axis=0)
    previous[offsets[:-1]] = corners[offsets[1:] - 2]
    following = np.roll(corners, -1, axis=0)
    following[offsets[1:] - 1] = corners[offsets[:-1] + 1]
    (back, back_length), (ahead, ahead_length) = (
        _towards(corners, previous),
        _towards(corners, following),
    )
    # A quadratic curve passes a quarter of the sum of its two arms from the corner.
    bend = np.hypot(*(back + ahead).T).clip(1e-9)
    reach = np.where(shapes.junctions, 0, 4 * _MOST_ROUNDING / bend)
    entries = corners + back * np.minimum(reach, back_length / 2)[:, None]
    exits = corners + ahead * np.minimum(reach, ahead_length / 2)[:, None]
    numbers = np.hstack([entries, corners, exits]).round(2).ravel().tolist()
    corner = "L%.9g %.9gQ%.9g %.9g %.9g %.9g"
    return [
        "M" + (corner * (b - a - 1))[1:] % tuple(numbers[6 * a : 6 * b - 6]) + "Z"
        for a, b in itertools.pairwise(offsets.tolist())
    ]


def _towards(points: Points, targets: Points) -> tuple[Points, Array]:
    lengths = np.hypot(*(targets - points).T)
    return (targets - points) / lengths[:, None], lengths

"""Regions as an SVG drawing in flat colours."""

import itertools
from pathlib import Path

import numpy as np

from regionkit._core.arrays import Labels
from regionkit._core.ids import to_slots
from regionkit._core.svg import seamless_group, svg_document
from regionkit.draw.labels import false_colours, slot_colours
from regionkit.io.write.export import Export
from regionkit.regions.polygons.method import polygons


def write_svg(path: Path, export: Export) -> None:
    slots, ids = to_slots(export.labels)
    outline = _curved_paths if export.options.smooth else _straight_paths
    drawn, paths = outline(slots, export.options.tolerance)
    picture = export.picture
    colours = slot_colours(picture, slots, len(ids)) if picture else false_colours(ids)
    fills = (colours[drawn].astype(np.int32) @ [1 << 16, 1 << 8, 1]).tolist()
    body = "".join(
        f'<path id="r{label}" fill="#{fill:06x}" d="{data}"/>\n'
        for label, fill, data in zip(ids[drawn].tolist(), fills, paths, strict=True)
    )
    text = svg_document(seamless_group(body, "regions"), slots.shape, export.name or "Regions")
    path.write_text(text, "utf-8")


def _straight_paths(slots: Labels, tolerance: float) -> tuple[Labels, list[str]]:
    shapes = polygons(slots, tolerance=tolerance)
    numbers = shapes.points.astype(np.int64).ravel().tolist()
    rings = [
        "M" + " ".join(map(str, numbers[2 * a : 2 * b - 2])) + "Z"
        for a, b in itertools.pairwise(shapes.ring_offsets.tolist())
    ]
    ends = itertools.pairwise(shapes.polygon_offsets[shapes.region_offsets].tolist())
    return shapes.ids, ["".join(rings[a:b]) for a, b in ends]


def _curved_paths(slots: Labels, tolerance: float) -> tuple[Labels, list[str]]:
    from regionkit.shapes.beziers.method import STAIR_TOLERANCE, smooth_labels

    contours, labels = smooth_labels(slots, tolerance or STAIR_TOLERANCE)
    firsts = np.flatnonzero(np.diff(labels, prepend=0))
    return labels[firsts], contours.path_data(np.append(firsts, len(labels)))

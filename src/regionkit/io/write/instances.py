"""Regions as instances with classes, as COCO and YOLO hold them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit._core.notices import notice
from regionkit.io.write.export import Export
from regionkit.regions.by_region import ids_in
from regionkit.regions.components.method import components
from regionkit.regions.editing.paint import keep

OBJECT = 1
"""The one class of regions that have none."""


class Instances(NamedTuple):
    """An image of instances, with an entry for each of its ids in the other fields."""

    labels: Labels
    values: Array
    """The caller's label."""
    classes: Array


def instances_of(export: Export) -> Iterator[Instances]:
    """Yield all instances, in several images if they overlap."""
    n_left_out = 0
    for labels in export.layers():
        if export.labels_are_classes:
            pieces = components(labels)
            by_piece = np.zeros(int(pieces.max()) + 1, labels.dtype)
            by_piece[pieces] = labels
            yield Instances(pieces, by_piece[1:], by_piece[1:])
        elif export.classes is None:
            yield Instances(labels, ids := ids_in(labels), np.full(len(ids), OBJECT))
        else:
            rows, has_class = export.classes.of_regions.find(ids := ids_in(labels))
            n_left_out += int(np.count_nonzero(~has_class))
            kept = labels if has_class.all() else keep(labels, ids[has_class])
            yield Instances(kept, ids[has_class], export.classes.of_regions.values[rows[has_class]])
    if n_left_out:
        notice(f"{n_left_out:,} region(s) have no class, and are no instances in COCO or YOLO")

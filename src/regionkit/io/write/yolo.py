"""Regions as YOLO polygons: a line an instance, with its class index and then x and y.

Coordinates are shares of the image's width and height. The format has neither holes nor pieces,
so these hang on bridges, which are walked there and back and so cover nothing.
"""

import threading
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from regionkit._core.arrays import Array, Points
from regionkit._core.notices import notice
from regionkit.io.annotation_formats import YOLO_NAMES_FILES
from regionkit.io.name_lists import yolo_names
from regionkit.io.write.coco_masks import bridged_rings
from regionkit.io.write.drafts import atomic_path, destination
from regionkit.io.write.export import Export
from regionkit.io.write.instances import instances_of
from regionkit.regions.polygons.method import polygons

_SPARE_DECIMALS = 3  # beyond those that tell the pixels apart
_MOST_LISTED_CLASSES = 100_000
_UNUSED = "unused {}"
_list_turn = threading.Lock()


def write_yolo(path: Path, export: Export) -> None:
    outlines, values, classes = [], [], []
    for instances in instances_of(export):
        traced = polygons(instances.labels, tolerance=export.options.tolerance)
        outlines += [_joined(pieces) for pieces in bridged_rings(traced)]
        values += instances.values.tolist()
        classes += instances.classes.tolist()
    index_of = _indices(set(classes), export.names, destination(path).absolute().parent)
    size = export.labels.shape[::-1]
    decimals = len(str(max(size))) + _SPARE_DECIMALS
    order = np.argsort(values, kind="stable")
    if export.crowds:
        notice(f"{len(export.crowds):,} crowd(s) are left out of YOLO, which holds single objects")
    with path.open("w", encoding="ascii", newline="") as file:
        for at in order[~np.isin(values, export.crowds)[order]].tolist():
            shares = tuple((outlines[at] / size).ravel().tolist())
            file.write(f"{index_of[classes[at]]}{f' %.{decimals}f' * len(shares) % shares}\n")


def _indices(used: set[int], names: Mapping[int, str], folder: Path) -> dict[int, int]:
    """Return each class's index: one less than its id, or its place in the folder's list."""
    if 0 in used:
        raise ValueError("classes must count from 1 for YOLO, whose index is one less; one is 0")
    if not names:
        return {label: label - 1 for label in used}
    wanted = {label: str(label) for label in used} | {
        label: " ".join(name.split()) for label, name in names.items() if label > 0
    }
    with _list_turn:  # the files of a batch share one list
        known = yolo_names(folder)
        listed = dict(known) or {label - 1: name for label, name in wanted.items()}
        for label, name in sorted(it for it in wanted.items() if it[1] not in listed.values()):
            # A class that has only its number keeps its index, in whatever order the files come.
            is_free = listed.get(label - 1, unused := _UNUSED.format(label - 1)) == unused
            is_number = name in (str(label - 1), str(label))
            listed[label - 1 if is_free and is_number else max(listed) + 1] = name
        if listed != known:
            _write_names(folder / YOLO_NAMES_FILES[0], listed)
    index_of = {name: index for index, name in listed.items()}
    if any(index_of[name] != label - 1 for label, name in wanted.items()):
        notice("YOLO's indices follow the list of classes that was already there", routine=True)
    return {label: index_of[wanted[label]] for label in used}


def _write_names(path: Path, names: Mapping[int, str]) -> None:
    if max(names) >= _MOST_LISTED_CLASSES:
        raise ValueError(f"YOLO lists every class up to the last, but that is {max(names) + 1:,}")
    lines = (f"{names.get(index, _UNUSED.format(index))}\n" for index in range(max(names) + 1))
    with atomic_path(path) as draft:
        draft.write_text("".join(lines), "utf-8", newline="")


def _joined(pieces: list[Array]) -> Points:
    """Make one ring of several, by bridges between the nearest corners of each and the next."""
    rings = [piece.reshape(-1, 2) for piece in pieces]
    if len(rings) == 1:
        return rings[0]
    from scipy.spatial import KDTree

    there, back, entry = [], [], 0
    for ring, following in zip(rings, [*rings[1:], None], strict=True):
        closed, leaves = np.concatenate([ring[entry:], ring[: entry + 1]]), 0
        if following is not None:
            distances, nearest = KDTree(following).query(closed[:-1])
            leaves = int(np.argmin(distances))
            entry = int(np.asarray(nearest)[leaves])
            there.append(closed[: leaves + 1])
        back.append(closed[leaves:])
    return np.concatenate([*there, *reversed(back)])[:-1]

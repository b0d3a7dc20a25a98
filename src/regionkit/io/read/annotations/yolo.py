"""YOLO's labels: a line an object, with its class and then a box or a polygon.

Coordinates are shares of the image's width and height. A prediction ends with its confidence.
"""

from pathlib import Path

import numpy as np
import shapely

from regionkit._core.arrays import Array
from regionkit.image.image import Image
from regionkit.io.class_ids import CLASS_FIELD
from regionkit.io.errors import RefusedError
from regionkit.io.name_lists import has_keypoints, yolo_names
from regionkit.io.read.annotations.features import Features

_WORDS_OF_A_BOX = 5  # with its class
_MOST_OVERHANG = 0.5  # of the image, for shapes that were drawn across its border


def read_yolo(path: Path, like: Image) -> Features:
    lines = enumerate(path.read_text("utf-8-sig").splitlines(), 1)
    folder = path.absolute().parent
    n_words = _WORDS_OF_A_BOX if has_keypoints(folder) else None
    rows = [_numbers(number, line, n_words) for number, line in lines if line.strip()]
    size = like.plane_shape[::-1]
    indices = [int(row[0]) for row in rows]
    geometries = np.array([_geometry(_points(row) * size) for row in rows], object)
    names = {index: str(index) for index in indices} | yolo_names(folder)
    attributes = {CLASS_FIELD: np.array([names[index] for index in indices], object)}
    if any(len(row) % 2 == 0 for row in rows):
        attributes["confidence"] = np.array([np.nan if len(it) % 2 else it[-1] for it in rows])
    class_names = {index + 1: name for index, name in names.items()}
    return Features(path.name, geometries, attributes, None, "pixels", class_names=class_names)


def _numbers(number: int, line: str, n_words: int | None) -> Array:
    try:
        row = np.array(line.split()[:n_words], np.float64)
    except ValueError:
        row = np.empty(0)
    if len(row) < _WORDS_OF_A_BOX or not (row[0].is_integer() and 0 <= row[0] < 2**31 - 1):
        raise RefusedError(
            f"its line {number} is {line.strip()[:60]!r}, but YOLO has a class from 0 and then a "
            "box or a polygon, parted by spaces and with decimal points"
        )
    if len(wrong := row[1:][~(np.abs(row[1:] - 0.5) <= 0.5 + _MOST_OVERHANG)]):
        raise RefusedError(
            f"its line {number} holds {wrong[0]:g}, but YOLO's boxes and polygons are in shares "
            "of the image's size, from 0 to 1"
        )
    return row


def _points(row: Array) -> Array:
    return row[1 : len(row) - 1 + len(row) % 2].reshape(-1, 2)


def _geometry(points: Array) -> shapely.Geometry:
    if len(points) > 2:
        return shapely.Polygon(points)
    x, y, width, height = map(float, points.flat)
    return shapely.box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

"""The annotations of one image in a COCO file: polygons, run lengths or boxes."""

import collections
import dataclasses
import functools
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import msgspec
import numpy as np
import shapely

from regionkit._core.arrays import Array, Labels, label_dtype
from regionkit.image.image import Image
from regionkit.io.class_ids import CLASS_FIELD
from regionkit.io.coco_counts import decode_counts
from regionkit.io.errors import DamagedError, RefusedError
from regionkit.io.name_lists import distinct_names
from regionkit.io.read.annotations.features import Features, UnlistedError, as_column
from regionkit.io.read.annotations.json_text import json_text
from regionkit.regions.polygons.method import polygons

_MOST_NAMES_LISTED = 3
_GEOMETRY_KEYS = ("segmentation", "bbox", "area", "keypoints", "image_id")


class _Picture(msgspec.Struct):
    id: int | str
    file_name: str = ""
    height: float | None = None
    width: float | None = None


class _Category(msgspec.Struct):
    id: int
    name: str | int


class _Owner(msgspec.Struct):
    image_id: int | str


class _File(msgspec.Struct):
    images: list[_Picture] | None = None
    annotations: list[msgspec.Raw] = []
    categories: list[_Category] = []


class _Runs(msgspec.Struct):
    size: tuple[int, int]
    counts: str | list[int]


class _Annotation(msgspec.Struct):
    category_id: int | None = None
    segmentation: list[list[float] | float] | _Runs | None = None
    bbox: list[float] | None = None
    segments_info: msgspec.Raw = msgspec.Raw()


class Dataset(NamedTuple):
    """A file whose annotations are sorted by image, but not yet decoded."""

    images: list[_Picture]
    annotations: dict[str, list[msgspec.Raw]]
    categories: dict[int, str]
    by_name: dict[tuple[str, str], list[_Picture]]
    """The images under their "path", "name" and "stem"."""


def coco_dataset(path: Path) -> Dataset | None:
    """Return None for JSON of another kind. A batch asks once an image, so the last is kept."""
    status = path.stat()
    return _parse(path.resolve(), status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=1)
def _parse(path: Path, modified: int, size: int) -> Dataset | None:
    by_image = collections.defaultdict(list)
    try:
        file = msgspec.json.decode(json_text(path), type=_File | list[msgspec.Raw], strict=False)
        if isinstance(file, list) or file.images is None:
            return None
        for annotation in file.annotations:
            owner = msgspec.json.decode(annotation, type=_Owner, strict=False)
            by_image[str(owner.image_id)].append(annotation)
    except msgspec.DecodeError as error:
        raise DamagedError(str(error)) from error
    by_name = collections.defaultdict(list)
    for image in file.images:
        own = PurePosixPath(image.file_name.replace("\\", "/"))
        for key in ("path", str(own)), ("name", own.name), ("stem", own.stem):
            by_name[key].append(image)
    categories = {it.id: str(it.name) for it in file.categories}
    return Dataset(file.images, dict(by_image), categories, dict(by_name))


def read_coco(path: Path, dataset: Dataset, like: Image, layer: str | None) -> Features:
    picture, shape = _pick_image(dataset, like, layer), like.plane_shape
    if picture.height and picture.width and (picture.height, picture.width) != shape:
        raise RefusedError(
            f"its {picture.file_name or 'image'} has {picture.height:g} × {picture.width:g} "
            f"pixels, but the image has {shape[0]} × {shape[1]}"
        )
    texts = dataset.annotations.get(str(picture.id), [])
    try:
        found = [msgspec.json.decode(it, type=_Annotation, strict=False) for it in texts]
    except msgspec.DecodeError as error:
        raise DamagedError(str(error)) from error
    geometries = np.array([_geometry(it, shape) for it in found], object)
    used = {it.category_id: str(it.category_id) for it in found if it.category_id is not None}
    names: dict[Any, str] = distinct_names(used | dataset.categories)
    attributes = {CLASS_FIELD: np.array([names.get(it.category_id) for it in found], object)}
    rows = [_other_values(msgspec.json.decode(it)) for it in texts]
    for key in dict.fromkeys(key for row in rows for key in row):
        attributes.setdefault(key, as_column([row.get(key) for row in rows]))
    shift = 1 - min([1, *names])  # a label of 0 is no class
    class_names = {number + shift: name for number, name in names.items()}
    own_ids = _own_ids(attributes.get("mask_value"))
    title = picture.file_name or str(picture.id)
    return Features(path.name, geometries, attributes, None, "pixels", own_ids, class_names, title)


def _pick_image(dataset: Dataset, like: Image, layer: str | None) -> _Picture:
    """Find the image by its file's name, in any folder, and then by its stem."""
    images, wanted = dataset.images, layer or like.name
    if len(images) == 1 and not (layer or (wanted and images[0].file_name)):
        return images[0]
    stem = PurePosixPath(wanted).stem.removesuffix(".labels")
    keys = ("path", wanted), ("name", wanted), ("stem", stem)
    found: list[_Picture] = next(filter(None, map(dataset.by_name.get, keys)), [])
    if len(found) == 1:
        return found[0]
    listed = [repr(it.file_name) for it in (found or images)[:_MOST_NAMES_LISTED]]
    listed += ["…"] * (len(found or images) > _MOST_NAMES_LISTED)
    cause = f"it has {'several images' if found else 'no image'} named {wanted!r}"
    raise (RefusedError if found or not wanted else UnlistedError)(
        f"{cause if wanted else 'the image has no name to look up'}; pick one of its "
        f"{len(images):,} ({', '.join(listed)}) with --from-layer or layer="
    )


def _geometry(annotation: _Annotation, shape: tuple[int, ...]) -> shapely.Geometry | None:
    if annotation.segments_info:
        raise RefusedError("it is panoptic COCO, whose labels are PNG files; read those")
    outline, box = annotation.segmentation, annotation.bbox
    if isinstance(outline, _Runs):
        return _traced(outline, shape)
    rings: Any = [outline] if outline and not isinstance(outline[0], list) else outline or []
    if not all(isinstance(ring, list) and len(ring) % 2 == 0 for ring in rings):
        raise DamagedError("a segmentation is no list of x and y")
    if parts := [shapely.Polygon(np.reshape(it, (-1, 2))) for it in rings if len(it) >= 6]:
        return parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts)
    if box and len(box) == 4:
        return shapely.box(box[0], box[1], box[0] + box[2], box[1] + box[3])
    return None


def _traced(runs: _Runs, shape: tuple[int, ...]) -> shapely.Geometry | None:
    """Return the outline of a mask, whose runs go down the columns and begin with background."""
    counts = decode_counts(runs.counts) if isinstance(runs.counts, str) else np.array(runs.counts)
    height, width = shape
    if runs.size != shape or (counts < 0).any() or counts.sum() != height * width:
        raise DamagedError(f"the run lengths of a mask do not fill {height} × {width} pixels")
    if not counts[1::2].any():
        return None
    # Only the columns that the mask reaches are decoded.
    left = int(counts[0] // height)
    counts[0] -= left * height
    if len(counts) % 2:
        counts[-1] %= height
    columns = np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(-1, height)
    moved = dataclasses.replace(polygons(columns.T), transform=(1, 0, left, 0, 1, 0))
    outline: shapely.Geometry = moved.to_shapely()[0]
    return outline


def _other_values(annotation: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that are no geometry, with those that CVAT nests."""
    row = {key: it for key, it in annotation.items() if key not in _GEOMETRY_KEYS}
    if isinstance(row.get("attributes"), dict):
        row |= {key: it for key, it in row.pop("attributes").items() if key not in row}
    return row


def _own_ids(values: Array | None) -> Labels | None:
    if values is None or values.dtype.kind != "i" or values.min() < 1:
        return None
    are_distinct = len(np.unique(values)) == len(values)
    return values.astype(label_dtype(int(values.max()))) if are_distinct else None

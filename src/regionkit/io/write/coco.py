"""Regions as COCO instance annotations."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from regionkit._core.arrays import Array
from regionkit.io.class_ids import number_classes
from regionkit.io.write.coco_masks import bridged_rings, compressed_counts
from regionkit.io.write.export import Export
from regionkit.io.write.instances import OBJECT, Instances, instances_of
from regionkit.regions.measure.method import measure
from regionkit.regions.polygons.method import polygons


class ImageAnnotations(NamedTuple):
    """One image's part of a COCO file, with one entry an instance in each column."""

    name: str
    shape: tuple[int, ...]
    categories: dict[int, str]
    labels: Array
    classes: Array
    areas: Array
    boxes: Array
    is_crowd: Array
    segmentations: Array
    """Already JSON, which takes far less memory than lists while a folder is gathered."""


def write_coco(path: Path, export: Export) -> None:
    write_collection(path, [annotate(export)])


def annotate(export: Export) -> ImageAnnotations:
    layers = [_columns(instances, export) for instances in instances_of(export)]
    columns = [np.concatenate(parts) for parts in zip(*layers, strict=True)]
    if len(layers) > 1:
        columns = [column[np.argsort(columns[0])] for column in columns]
    categories = {OBJECT: "object"}
    if export.labels_are_classes or export.classes:
        categories = {label: str(label) for label in np.unique(columns[1]).tolist()}
        # 0 is the background, unless a region was given it.
        categories |= {label: it for label, it in export.names.items() if label or 0 in categories}
    return ImageAnnotations(export.name, export.labels.shape, categories, *columns)


def _columns(instances: Instances, export: Export) -> tuple[Array, ...]:
    labels, options = instances.labels, export.options
    table = measure(labels, properties=("area", "bbox"))
    x, y = table["bbox_min_x"], table["bbox_min_y"]
    boxes = np.column_stack([x, y, table["bbox_max_x"] - x, table["bbox_max_y"] - y])
    is_crowd = np.isin(instances.values, export.crowds)
    as_runs = is_crowd | options.rle  # the format has a crowd as run lengths
    masks: list[Any] = [None] * len(as_runs)
    if not as_runs.all():
        masks = [*bridged_rings(polygons(labels, tolerance=options.tolerance))]
    if as_runs.any():
        runs = ({"size": labels.shape, "counts": text} for text in compressed_counts(labels))
        masks = [it if use else rings for use, it, rings in zip(as_runs, runs, masks, strict=True)]
    texts = [msgspec.json.encode(mask, enc_hook=np.ndarray.tolist) for mask in masks]
    areas, segmentations = table["n_pixels"], np.array(texts, object)
    return instances.values, instances.classes, areas, boxes, is_crowd, segmentations


def write_collection(path: Path, images: Sequence[ImageAnnotations]) -> None:
    names = _shared_categories(images)
    categories = [{"id": label, "name": name} for label, name in names.items()]
    entries = [
        {"id": at, "file_name": image.name, "height": image.shape[0], "width": image.shape[1]}
        for at, image in enumerate(images, 1)
    ]
    head = {"info": {}, "licenses": [], "images": entries, "categories": categories}
    with path.open("wb") as file:
        file.write(msgspec.json.encode(head)[:-1] + b',"annotations":[')
        for at, annotation in enumerate(_annotations(images, names)):
            file.write((b",\n" if at else b"\n") + msgspec.json.encode(annotation))
        file.write(b"\n]}\n")


def _shared_categories(images: Sequence[ImageAnnotations]) -> dict[int, str]:
    """Keep the images' ids if they agree, and otherwise number the classes by their names."""
    pairs = sorted({pair for image in images for pair in image.categories.items()})
    if len(dict(pairs)) == len({name for _, name in pairs}) == len(pairs):
        return dict(pairs)
    return number_classes(name for _, name in pairs)


def _annotations(
    images: Sequence[ImageAnnotations], names: dict[int, str]
) -> Iterator[dict[str, Any]]:
    annotation_ids, id_of = itertools.count(1), {name: label for label, name in names.items()}
    for image_id, image in enumerate(images, 1):
        columns = image.labels, image.classes, image.areas, image.boxes, image.is_crowd
        rows = zip(*(it.tolist() for it in (*columns, image.segmentations)), strict=True)
        for label, kind, area, box, is_crowd, mask in rows:
            yield {
                "id": next(annotation_ids),
                "image_id": image_id,
                "category_id": id_of[image.categories[kind]],
                "mask_value": label,  # FiftyOne has a `label` of its own
                "iscrowd": int(is_crowd),
                "area": area,
                "bbox": box,
                "segmentation": msgspec.Raw(mask),
            }

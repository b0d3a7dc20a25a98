"""Regions as COCO instance annotations."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from regionkit._core.arrays import Array, Labels
from regionkit.io.write.coco_masks import bridged_rings, compressed_counts
from regionkit.io.write.export import Export
from regionkit.regions.components.method import components
from regionkit.regions.measure.method import measure
from regionkit.regions.polygons.method import polygons

_OBJECT = 1


class ImageAnnotations(NamedTuple):
    """One image's part of a COCO file, with one entry an instance in each column."""

    name: str
    shape: tuple[int, ...]
    has_categories: bool
    labels: Array
    areas: Array
    boxes: Array
    segmentations: list[bytes]
    """Already JSON, which takes far less memory than lists while a folder is gathered."""


def write_coco(path: Path, export: Export) -> None:
    write_collection(path, [annotate(export)])


def annotate(export: Export) -> ImageAnnotations:
    options = export.options
    instances = components(export.labels) if options.categories else export.labels
    table = measure(instances, properties=("area", "bbox"))
    labels = _value_of_each(instances, export.labels) if options.categories else table["label"]
    x, y = table["bbox_min_x"], table["bbox_min_y"]
    boxes = np.column_stack([x, y, table["bbox_max_x"] - x, table["bbox_max_y"] - y])
    masks: Sequence[Any]
    if options.rle:
        masks = [{"size": instances.shape, "counts": text} for text in compressed_counts(instances)]
    else:
        masks = bridged_rings(polygons(instances, tolerance=options.tolerance))
    segmentations = [msgspec.json.encode(mask, enc_hook=np.ndarray.tolist) for mask in masks]
    areas = table["n_pixels"]
    return ImageAnnotations(
        export.name, instances.shape, options.categories, labels, areas, boxes, segmentations
    )


def write_collection(path: Path, images: Sequence[ImageAnnotations]) -> None:
    if images[0].has_categories:
        values = np.unique(np.concatenate([image.labels for image in images])).tolist()
        categories = [{"id": value, "name": str(value)} for value in values]
    else:
        categories = [{"id": _OBJECT, "name": "object"}]
    entries = [
        {"id": at, "file_name": image.name, "height": image.shape[0], "width": image.shape[1]}
        for at, image in enumerate(images, 1)
    ]
    head = {"info": {}, "licenses": [], "images": entries, "categories": categories}
    annotation_ids = itertools.count(1)
    with path.open("wb") as file:
        file.write(msgspec.json.encode(head)[:-1] + b',"annotations":[')
        for image_id, image in enumerate(images, 1):
            columns = (image.labels.tolist(), image.areas.tolist(), image.boxes.tolist())
            for label, area, box, mask in zip(*columns, image.segmentations, strict=True):
                annotation = {
                    "id": (number := next(annotation_ids)),
                    "image_id": image_id,
                    "category_id": label if image.has_categories else _OBJECT,
                    "mask_value": label,  # FiftyOne has a `label` of its own
                    "iscrowd": 0,  # loaders skip crowds
                    "area": area,
                    "bbox": box,
                    "segmentation": msgspec.Raw(mask),
                }
                file.write((b",\n" if number > 1 else b"\n") + msgspec.json.encode(annotation))
        file.write(b"\n]}\n")


def _value_of_each(instances: Labels, values: Labels) -> Array:
    by_instance = np.zeros(int(instances.max()) + 1, values.dtype)
    by_instance[instances] = values
    return by_instance[1:]

"""Open a file of features, of any supported format."""

from pathlib import Path

from regionkit._core.checks import require_extra
from regionkit.image.image import Image
from regionkit.io.annotation_formats import JSON_SUFFIXES, YOLO_SUFFIX
from regionkit.io.errors import RefusedError, reading
from regionkit.io.read.annotations.features import Features


def read_features(path: Path, like: Image | None, layer: str | None = None) -> Features | None:
    """Decode a file. Without ``like``, return None for the formats that need their image."""
    if not isinstance(layer, str | None):
        raise TypeError(f"layer must be a name, not {layer!r}")
    suffix = path.suffix.lower()
    with reading(path):
        if suffix in JSON_SUFFIXES:
            return _read_json(path, like, layer)
        if suffix == YOLO_SUFFIX:
            from regionkit.io.read.annotations.yolo import read_yolo

            _check_no_layer(layer)
            return None if like is None else read_yolo(path, like)
        require_extra("geo", f"Reading {path.name}")
        from regionkit.io.read.annotations.ogr import read_layer

        return read_layer(path, layer)


def _read_json(path: Path, like: Image | None, layer: str | None) -> Features | None:
    from regionkit.io.read.annotations.coco import coco_dataset, read_coco
    from regionkit.io.read.annotations.geojson import read_geojson

    if path.suffix.lower() == ".json" and (dataset := coco_dataset(path)):
        return None if like is None else read_coco(path, dataset, like, layer)
    _check_no_layer(None if layer == path.stem else layer)  # which a GIS calls its one layer
    return read_geojson(path)


def _check_no_layer(layer: str | None) -> None:
    if layer is not None:
        raise RefusedError(f"it has no layer {layer!r}, as its format has no layers")

"""Polygons with their measurements as GeoJSON."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import shapely

from regionkit._core.arrays import Array, Table
from regionkit._core.notices import notice
from regionkit._core.threads import spans
from regionkit.image.crs import definition_of
from regionkit.io.class_ids import CLASS_FIELD
from regionkit.io.write.export import Export


def write_geojson(path: Path, export: Export) -> None:
    """Write RFC 7946 for a georeferenced image, and otherwise pixel coordinates for QuPath."""
    transform, crs = export.georeference[0], export.shapes_crs
    if transform and not crs:
        notice(
            f"{path.name} is in the map's own coordinates, not in longitude and latitude, since "
            "the image names no reference system"
        )
    with path.open("wb") as file:
        file.write(b'{"type":"FeatureCollection","features":[')
        separator = b"\n"
        for features in _feature_batches(export):
            if features:
                # msgspec writes NaN as null.
                file.write(separator + b",\n".join(map(msgspec.json.encode, features)))
                separator = b",\n"
        file.write(b"\n]}\n")


def _feature_batches(export: Export) -> Iterator[list[dict[str, Any]]]:
    for table, shapes in _placed(export):
        for rows in spans(len(shapes), len(table)):
            batch = {name: column[rows] for name, column in table.items()}
            yield _features(batch, shapes[rows], for_qupath=not export.georeference[0])


def _placed(export: Export) -> Iterator[tuple[Table, Array]]:
    transform, crs = export.georeference[0], export.shapes_crs
    if not (transform and crs):
        for table, shapes in export.shapes():
            yield table, shapely.orient_polygons(shapes) if transform else shapes
        return
    from regionkit.io.write.wgs84 import corners_to_wgs84, to_wgs84

    if export.has_own_shapes:
        for table, shapes in export.shapes():
            yield table, corners_to_wgs84(shapes, definition_of(crs))
    else:
        for table, polygons in export.features():
            yield table, to_wgs84(polygons, transform, definition_of(crs))


def _features(table: Table, shapes: Array, *, for_qupath: bool) -> list[dict[str, Any]]:
    columns = (column.tolist() for column in table.values())
    rows = (dict(zip(table, values, strict=True)) for values in zip(*columns, strict=True))
    if for_qupath:
        mixed = [name for name, column in table.items() if not _holds_only_numbers(column)]
        rows = (_qupath_properties(row, mixed) for row in rows)
    return [
        {"type": "Feature", "geometry": msgspec.Raw(geometry or "null"), "properties": row}
        for geometry, row in zip(shapely.to_geojson(shapes), rows, strict=True)
    ]


def _holds_only_numbers(column: Array) -> bool:
    return column.dtype.kind in "biuf" and not np.isnan(column).any()


def _qupath_properties(row: dict[str, Any], mixed: list[str]) -> dict[str, Any]:
    """Lay out a row, which is used up. Only the ``mixed`` columns hold anything but numbers."""
    label = next(iter(row))  # whose name an input's own field may have taken
    properties = {"objectType": "detection", label: row[label]}
    class_name = row.get(CLASS_FIELD, row.get("classification"))
    # QuPath takes each measurement as a number, so text goes beside them, and NaN is left out.
    for name in mixed:
        value = row[name]
        if isinstance(value, str | date):
            properties[name] = value
        if not isinstance(value, int | float) or value != value:
            del row[name]
    properties["measurements"] = row
    if isinstance(class_name, str):
        properties["classification"] = {"name": class_name}
    return properties

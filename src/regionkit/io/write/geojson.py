"""Polygons with their measurements as GeoJSON."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import shapely

from regionkit._core.arrays import Array, Table
from regionkit._core.notices import notice
from regionkit._core.threads import spans
from regionkit.image.crs import definition_of
from regionkit.io.write.export import Export


def write_geojson(path: Path, export: Export) -> None:
    """Write RFC 7946 for a georeferenced image, and otherwise pixel coordinates for QuPath."""
    transform, crs = export.georeference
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
    transform, crs = export.georeference
    for table, polygons in export.features():
        if transform and crs:
            from regionkit.io.write.wgs84 import to_wgs84

            shapes = to_wgs84(polygons, transform, definition_of(crs))
        elif transform:
            shapes = dataclasses.replace(polygons, transform=transform).on_map().to_shapely()
            shapes = shapely.orient_polygons(shapes)
        else:
            shapes = polygons.to_shapely()
        for rows in spans(len(shapes), len(table)):
            batch = {name: column[rows] for name, column in table.items()}
            yield _features(batch, shapes[rows], for_qupath=not transform)


def _features(table: Table, shapes: Array, *, for_qupath: bool) -> list[dict[str, Any]]:
    columns = (column.tolist() for column in table.values())
    rows = (dict(zip(table, values, strict=True)) for values in zip(*columns, strict=True))
    return [
        {
            "type": "Feature",
            "geometry": msgspec.Raw(geometry),
            "properties": _qupath_properties(row) if for_qupath else row,
        }
        for geometry, row in zip(shapely.to_geojson(shapes), rows, strict=True)
    ]


def _qupath_properties(row: dict[str, Any]) -> dict[str, Any]:
    # QuPath takes each measurement as a number, so text goes beside them, and NaN is left out.
    texts = {name: value for name, value in row.items() if isinstance(value, str)}
    numbers = {name: it for name, it in row.items() if isinstance(it, int | float) and it == it}
    return {"objectType": "detection", "label": row["label"], **texts, "measurements": numbers}

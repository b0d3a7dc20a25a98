"""GeoJSON (RFC 7946), also as QuPath writes it: in pixels, and with classes nested."""

import re
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import shapely

from regionkit.image.crs import crs_text
from regionkit.io.annotation_formats import JSON_LINES_SUFFIXES
from regionkit.io.errors import DamagedError, RefusedError
from regionkit.io.read.annotations.features import Features, as_column
from regionkit.io.read.annotations.json_text import json_text

_NULL = msgspec.Raw(b"null")
_RECORD_SEPARATOR = "\x1e"  # of RFC 8142
# How the format's version of 2008 names a system. Its links to one are never followed.
_SYSTEM = re.compile(r"(?i)(?:.*[:/])?(EPSG|ESRI|OGC|IGNF|IAU_2015)[:/]+(?:[\d.]*[:/])?(\w+)")


class _Object(msgspec.Struct):
    """A feature, a collection of them, or a bare geometry."""

    type: str = ""
    id: Any = None
    geometry: msgspec.Raw = _NULL
    properties: dict[str, Any] | list[Any] | None = None  # PHP writes an empty one as a list
    features: "list[_Object] | None" = None
    crs: dict[str, Any] | None = None


def read_geojson(path: Path) -> Features:
    is_sequence = path.suffix.lower() in JSON_LINES_SUFFIXES
    text = path.read_text("utf-8-sig") if is_sequence else json_text(path)
    try:
        features, crs = _decode(text, is_sequence)
        texts = [None if it.geometry == _NULL else bytes(it.geometry) for it in features]
    except msgspec.DecodeError as error:
        raise DamagedError(str(error)) from error
    geometries = shapely.from_geojson(np.array(texts, object), on_invalid="ignore")
    for at in np.flatnonzero(shapely.is_missing(geometries)).tolist():
        if loose := texts[at]:
            geometries[at] = _loose_geometry(loose, at + 1)
    rows = list(map(_attributes, features))
    names = dict.fromkeys(name for row in rows for name in row)
    attributes = {name: as_column([row.get(name) for row in rows]) for name in names}
    return Features(path.name, geometries, attributes, crs, "declared" if crs else "geojson")


def _decode(text: str, is_sequence: bool) -> tuple[list[_Object], str | None]:
    if is_sequence:
        return msgspec.json.Decoder(_Object).decode_lines(text.replace(_RECORD_SEPARATOR, "")), None
    top: _Object | list[_Object] = msgspec.json.decode(text, type=_Object | list[_Object])
    if isinstance(top, list):
        top = _Object("FeatureCollection", features=top)
    features = [top] if top.features is None else top.features
    if re.fullmatch("(Multi)?(Point|LineString|Polygon)|GeometryCollection", top.type):
        features = [_Object("Feature", geometry=msgspec.Raw(text))]
    if any(it.type != "Feature" for it in features):
        raise RefusedError("it is neither GeoJSON nor COCO, which has images and annotations")
    return features, (top.crs and _system(top.crs)) or None


def _loose_geometry(text: bytes, number: int) -> shapely.Geometry:
    """Read what GDAL does, but GEOS does not: open rings, and measures after the height."""
    content = msgspec.json.decode(text)
    try:
        return shapely.geometry.shape(content | {"coordinates": _planar(content["coordinates"])})
    except (LookupError, TypeError, ValueError, shapely.errors.ShapelyError) as error:
        raise DamagedError(f"feature {number} has no valid geometry: {error}") from error


def _planar(coordinates: list[Any]) -> list[Any]:
    is_position = coordinates and not isinstance(coordinates[0], list)
    return coordinates[:2] if is_position else list(map(_planar, coordinates))


def _system(member: dict[str, Any]) -> str | None:
    properties = member.get("properties")
    name = properties.get("name") if isinstance(properties, dict) else None
    if not (found := _SYSTEM.fullmatch(str(name))):
        raise RefusedError(f"its crs must name a code such as EPSG:32633, unlike {member}")
    return crs_text("EPSG:4326" if found[2] == "CRS84" else f"{found[1].upper()}:{found[2]}")


def _attributes(feature: _Object) -> dict[str, Any]:
    row = {} if feature.id is None else {"id": feature.id}
    row |= feature.properties if isinstance(feature.properties, dict) else {}
    if isinstance(nested := row.get("classification"), dict):
        row["classification"] = nested.get("name") or ": ".join(map(str, nested.get("names", ())))
    if isinstance(row.get("measurements"), dict):
        row |= {name: it for name, it in row.pop("measurements").items() if name not in row}
    return row

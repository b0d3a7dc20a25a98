"""Hand a table with its geometries to GDAL, for a GeoPackage or a Shapefile."""

import contextlib
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyogrio import errors, raw
from shapely import GeometryType

from regionkit._core.arrays import Array, Mask, Table
from regionkit._core.notices import notice
from regionkit.image.crs import definition_of
from regionkit.io.annotation_formats import PLAIN_PATH
from regionkit.io.write.export import Export

_TYPE_NAMES = {
    GeometryType.POINT: "Point",
    GeometryType.LINESTRING: "LineString",
    GeometryType.POLYGON: "Polygon",
    GeometryType.MULTIPOINT: "MultiPoint",
    GeometryType.MULTILINESTRING: "MultiLineString",
    GeometryType.MULTIPOLYGON: "MultiPolygon",
}
MIXED = "Unknown"


@contextlib.contextmanager
def plain_draft(path: Path) -> Iterator[Path]:
    """Yield a name for GDAL to write to. It sees neither the output's name nor any earlier file."""
    beside = path.resolve().parent
    with tempfile.TemporaryDirectory(
        prefix="regionkit-", dir=beside if PLAIN_PATH.fullmatch(str(beside)) else None
    ) as folder:
        try:
            yield Path(folder, f"layer{path.suffix.lower()}")
        except (errors.DataSourceError, errors.DataLayerError) as error:
            raise OSError(f"cannot write {path.name}: {error}") from error


def geometry_type(shapes: Array, export: Export) -> str:
    """Return the narrowest type of layer. Regions always get the same, as they come in batches."""
    names = {_TYPE_NAMES.get(it, MIXED) for it in np.unique(shapely.get_type_id(shapes)) if it >= 0}
    if not (export.has_own_shapes and names):
        return "MultiPolygon"
    if len({name.removeprefix("Multi") for name in names}) > 1 or MIXED in names:
        return MIXED
    return max(names, key=len) + " Z" * bool(shapely.has_z(shapes).any())


def storable(table: Table, export: Export) -> Table:
    """Give columns the types that GDAL has. Whole numbers past 64 signed bits become text."""
    columns = {}
    for name, column in table.items():
        whole = export.columns[name].values if name in export.columns else column
        if _are_huge(whole):  # judged by all rows, so that the batches agree
            notice(f"the column {name!r} is stored as text, since its numbers reach 2**63")
            column = np.array([None if it is None else str(it) for it in column.tolist()], object)
        columns[name] = column.astype(np.int64) if column.dtype == np.uint64 else column
    return columns


def write_batch(
    path: Path, table: Table, shapes: Array, kind: str, crs: str | None, **options: Any
) -> None:
    warnings.filterwarnings("ignore", "'crs' was not provided")  # pixel coordinates have none
    columns, gaps = zip(*map(_with_gaps, table.values()), strict=True)
    raw.write(
        path,
        shapely.to_wkb(shapes),
        list(columns),
        list(table),
        field_mask=list(gaps),
        geometry_type=kind,
        promote_to_multi=kind.startswith("Multi"),
        crs=crs and definition_of(crs),
        **options,
    )


def _are_huge(column: Array) -> bool:
    if column.dtype == object:
        return any(isinstance(it, int) and abs(it) >= 2**63 for it in column.tolist())
    return column.dtype == np.uint64 and int(column.max(initial=0)) >= 2**63


def _with_gaps(column: Array) -> tuple[Array, Mask | None]:
    """Return whole numbers or Booleans with None among them as such, and where the gaps are."""
    if column.dtype != object:
        return column, None
    kinds = set(map(type, column.tolist())) - {type(None)}
    if kinds not in ({int}, {bool}):
        return column, None
    gaps = np.array([it is None for it in column.tolist()])
    return np.where(gaps, 0, column).astype(np.int64 if kinds == {int} else np.bool_), gaps

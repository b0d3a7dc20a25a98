"""Polygons with their measurements as a Shapefile, in the image's own reference system.

The limits are those of Esri's *Shapefile Technical Description* and of dBASE, as GDAL writes them.
"""

import shutil
import warnings
from pathlib import Path

import numpy as np

from regionkit._core.arrays import Array, Table
from regionkit._core.notices import notice
from regionkit.io.formats import head_of
from regionkit.io.write.export import Export
from regionkit.io.write.field_names import distinct_fields
from regionkit.io.write.ogr_layer import MIXED, geometry_type, plain_draft, storable, write_batch

_MOST_NAME_BYTES = 10
_MOST_FIELDS = 255
_MOST_TEXT_BYTES = 254
_LARGEST_REAL = 1e22  # a real is 24 characters, of which up to 15 are decimals
_SMALLEST_PRECISE_REAL = 1e-9
_SHX_HEADER_BYTES, _SHX_RECORD_BYTES = 100, 8


def write_shapefile(path: Path, export: Export) -> None:
    # GDAL says this when a large real leaves no room for all its decimals.
    warnings.filterwarnings("ignore", "Value .* not successfully written", module="pyogrio")
    n_features, crs = 0, export.shapes_crs
    with plain_draft(path) as plain:
        for index, (batch, shapes) in enumerate(export.shapes()):
            table, kind = storable(batch, export), geometry_type(shapes, export)
            table = {name: _without_times(column) for name, column in table.items()}
            _check_fits(path, table, kind)
            write_batch(
                plain,
                distinct_fields(table, path, _MOST_NAME_BYTES),
                shapes,
                kind,
                crs,
                driver="ESRI Shapefile",
                encoding="UTF-8",
                append=index > 0,
                layer_options={"2GB_LIMIT": "YES"},
            )
            n_features += len(shapes)
        if not _is_whole(plain, n_features, has_crs=bool(crs)):
            raise OSError(f"cannot write {path.name}: part of it was lost; is the disk full?")
        for file in plain.parent.iterdir():
            suffix = file.suffix.upper() if path.suffix.isupper() else file.suffix
            shutil.move(file, path if file == plain else path.with_suffix(suffix))


def _without_times(column: Array) -> Array:
    """dBASE has dates alone, so one with a time of day is text."""
    if column.dtype.kind != "M" or np.datetime_data(column.dtype)[0] == "D":
        return column
    return np.array([it and it.isoformat() for it in column.tolist()], object)


def _check_fits(path: Path, table: Table, kind: str) -> None:
    """Refuse what GDAL would cut off with no more than a warning."""
    causes = list(filter(None, (_misfit(name, column) for name, column in table.items())))
    if kind == MIXED:
        causes.append("one kind of geometry, but these features are of several")
    if len(table) > _MOST_FIELDS:
        causes.append(f"{_MOST_FIELDS} columns, but this table has {len(table)}")
    if causes:
        raise ValueError(f"cannot write {path.name}: a Shapefile holds {causes[0]}; write .gpkg")


def _misfit(name: str, column: Array) -> str | None:
    if column.dtype.kind == "f":
        largest = np.nanmax(np.abs(column), initial=0)
        if 0 < largest < _SMALLEST_PRECISE_REAL:
            notice(f"a Shapefile keeps 15 decimals, too few for {name!r}; .gpkg keeps all")
        if largest >= _LARGEST_REAL:
            return f"numbers below {_LARGEST_REAL:g}, but {name!r} reaches {largest:g}"
    elif column.dtype.kind in "OU":
        longest = max((len(it.encode()) for it in column.tolist() if type(it) is str), default=0)
        if longest > _MOST_TEXT_BYTES:
            return f"text of up to {_MOST_TEXT_BYTES} bytes, but {name!r} has {longest:,}"
    return None


def _is_whole(path: Path, n_features: int, *, has_crs: bool) -> bool:
    """Compare each file's length with its header. GDAL hides the errors of its last writes."""
    sizes = {file.suffix: file.stat().st_size for file in path.parent.iterdir()}
    if not all(map(sizes.get, [".shp", ".shx", ".dbf", ".cpg", *[".prj"] * has_crs])):
        return False
    table = head_of(path.with_suffix(".dbf"))
    n_rows, header, row = (
        int.from_bytes(table[a:b], "little") for a, b in ((4, 8), (8, 10), (10, 12))
    )
    return (
        sizes[".shp"] == 2 * int.from_bytes(head_of(path)[24:28], "big")
        and sizes[".shx"] == _SHX_HEADER_BYTES + _SHX_RECORD_BYTES * n_features
        and n_rows == n_features
        and sizes[".dbf"] == header + n_rows * row + 1  # the mark of its end
    )

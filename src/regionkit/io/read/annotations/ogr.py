"""A layer of a vector file, as GDAL reads it."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from pyogrio import errors, raw

from regionkit._core.arrays import Array, Table
from regionkit.image.crs import crs_text
from regionkit.io.errors import DamagedError, RefusedError
from regionkit.io.read.annotations.features import Features, as_column
from regionkit.io.read.annotations.ogr_source import declares_utf8_by_number, sources_of

_OPEN_OPTIONS = {".gml": {"DOWNLOAD_SCHEMA": "NO", "WRITE_GFS": "NO"}}
_UNDEFINED_SYSTEM = re.compile(r'(?i)\w+\["Undefined (Cartesian |geographic )?SRS"')
_TIME_ZONE = re.compile(r"T.*[Z+-]")
_LARGEST_EXACT_FLOAT = 2**53

warnings.filterwarnings("ignore", r"Measured \(M\) geometry types", module="pyogrio")


def read_layer(path: Path, layer: str | None) -> Features:
    options = _OPEN_OPTIONS.get(path.suffix.lower(), {})
    try:
        with sources_of(path) as sources:
            source, layer = _pick_layer(sources, layer, options)
            opened: dict[str, Any] = {"layer": layer, **options}
            if declares_utf8_by_number(path, layer):
                opened["encoding"] = "UTF-8"
            facts, fids, blobs, columns = raw.read(
                source, return_fids=True, datetime_as_string=True, **opened
            )
            attributes = _own_key(source, opened, fids)
            for name, dtype, column in zip(facts["fields"], facts["dtypes"], columns, strict=True):
                if column.dtype.kind == "f" and dtype.startswith(("int", "bool")):
                    column = _with_gaps(source, opened, name, column, dtype)
                elif dtype.startswith("datetime64"):
                    column = _dates(column, dtype)
                attributes[name] = _plain(column)
        geometries = shapely.from_wkb(blobs, on_invalid="fix")
    except (errors.DataSourceError, errors.DataLayerError, shapely.errors.GEOSException) as error:
        raise DamagedError(str(error)) from error
    crs = None if _UNDEFINED_SYSTEM.match(facts["crs"] or "") else crs_text(facts["crs"])
    return Features(path.name, geometries, attributes, crs)


def _pick_layer(
    sources: list[str], wanted: str | None, options: dict[str, str]
) -> tuple[str, str | None]:
    """Return the source and the name of the layer that is wanted, or of the only one."""
    if options:  # listing takes no options, so the layers of GML come from opening each
        names = [(sources[0], name) for name in _opened_layers(sources[0], options)]
    else:
        names = [(it, name) for it in sources for name, kind in pyogrio.list_layers(it) if kind]
    if wanted is None and len(names) > 1:  # GPX always has five, most of them empty
        names = [it for it in names if _count(*it, options)] or names[:1]
    found = [it for it in names if wanted in (None, it[1])]
    if len(found) == 1:
        return found[0]
    listed = ", ".join(repr(name) for _, name in names)
    if not names:
        raise RefusedError("it has no layer of polygons, lines or points, or it is truncated")
    if wanted is None:
        raise RefusedError(f"it has the layers {listed}; pick one with --from-layer or layer=")
    raise RefusedError(f"it has no single layer {wanted!r}; its layers are {listed}")


def _opened_layers(source: str, options: dict[str, str]) -> list[str]:
    names: list[str] = []
    while True:
        try:
            names.append(pyogrio.read_info(source, layer=len(names), **options)["layer_name"])
        except errors.DataLayerError:
            return names


def _count(source: str, layer: str, options: dict[str, str]) -> int:
    facts = pyogrio.read_info(source, layer=layer, force_feature_count=True, **options)
    return int(facts["features"])


def _own_key(source: str, opened: dict[str, Any], fids: Array) -> Table:
    """Return a database's primary key, unless it only counts the rows under the usual name."""
    if not source.lower().endswith((".gpkg", ".sqlite", ".gdb")):
        return {}
    name = pyogrio.read_info(source, **opened)["fid_column"]
    counts_rows = np.array_equal(fids, np.arange(1, len(fids) + 1))
    is_usual = name.lower().rstrip("_") in ("fid", "ogc_fid")
    return {} if not name or (is_usual and counts_rows) else {name: fids}


def _with_gaps(source: str, opened: dict[str, Any], name: str, floats: Array, dtype: str) -> Array:
    """Restore whole numbers or Booleans, which pyogrio makes floats of if any is null."""
    is_filled = ~np.isnan(floats)
    values = floats[is_filled]
    if (np.abs(values) >= _LARGEST_EXACT_FLOAT).any():
        where = '"{}" IS NOT NULL'.format(name.replace('"', '""'))
        (values,) = raw.read(source, columns=[name], where=where, read_geometry=False, **opened)[3]
    cells = np.full(len(floats), None, object)
    cells[is_filled] = values.astype(dtype).tolist()
    return cells


def _dates(texts: Array, dtype: str) -> Array:
    """Parse dates and times, unless they have a time zone, which NumPy would drop."""
    has_zone = any(_TIME_ZONE.search(it) for it in texts.tolist() if it)
    return texts if has_zone else texts.astype(dtype)


def _plain(column: Array) -> Array:
    """Spell bytes, lists and times of day as text, and keep the decimals of a short float."""
    if column.dtype == np.float32:  # whose 0.1 would otherwise be written as 0.10000000149
        return column.astype(str).astype(np.float64)
    if column.dtype.kind != "O" or set(map(type, column)) <= {str, int, bool, type(None)}:
        return column
    return as_column([it.isoformat() if hasattr(it, "isoformat") else _hex(it) for it in column])


def _hex(cell: Any) -> Any:
    return cell.hex() if isinstance(cell, bytes) else cell

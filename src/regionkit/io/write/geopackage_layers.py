"""Put a layer into an existing GeoPackage, in one SQLite transaction.

GDAL would take several steps, any of which could be the last on a full disk, and it follows what a
file's virtual tables name. A transaction is also safe while a GIS has the file open.
The tables are those of the OGC GeoPackage Encoding Standard.
"""

import contextlib
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from regionkit.io.annotation_formats import sqlite_address
from regionkit.io.write.dataset_files import is_filled

_LOCK_SECONDS = 10
# Each has rows about a layer, under its `table_name`.
_REGISTERS = ("gpkg_contents", "gpkg_geometry_columns", "gpkg_extensions", "gpkg_ogr_contents")
_NOTES = ("gpkg_data_columns", "gpkg_metadata_reference")
_SYSTEMS = "gpkg_spatial_ref_sys"
_RESERVED_PREFIXES = ("gpkg", "rtree_", "sqlite_")
_FIRST_CUSTOM_SYSTEM = 100_000  # as in GDAL
_VERSION_1_4 = 10400
_WGS84 = 4326


def check_geopackage(path: Path) -> None:
    """Refuse a file that is no GeoPackage."""
    with _opened(path) as database:
        if not (_columns(database, "gpkg_contents") and _columns(database, _SYSTEMS)):
            raise ValueError(f"cannot write {path}: it is a database, but no GeoPackage")


def check_layer(path: Path, layer: str) -> None:
    """Refuse a name that no layer can have, or that something else in the file has."""
    if not isinstance(layer, str):
        raise TypeError(f"layer must be a name, not {layer!r}")
    is_reserved = layer.lower().startswith(_RESERVED_PREFIXES) or layer.lower() == "layer_styles"
    if is_reserved or not layer.isprintable() or not (layer[:1].isalnum() or layer[:1] == "_"):
        raise ValueError(
            f"a layer cannot be called {layer!r}; start with a letter, a digit or _, and not with "
            f"{', '.join(_RESERVED_PREFIXES)} or layer_styles, which are reserved"
        )
    if is_filled(path):
        with _opened(path) as database:
            _check_name(database, path, layer)


def has_layer(path: Path, layer: str) -> bool:
    if not (path.is_file() and is_filled(path)):
        return False
    check_geopackage(path)
    with _opened(path) as database:
        return bool(_rows(database, "gpkg_contents", "table_name = ?", layer))


def version_for(path: Path) -> str:
    """Return the version of the standard for a layer that goes to a path.

    Version 1.4 changed the index's triggers, and makes older GDAL warn.
    """
    if not is_filled(path):
        return "1.3"
    with _opened(path) as database:
        return "1.4" if _value(database, "PRAGMA user_version") >= _VERSION_1_4 else "1.3"


def is_whole(path: Path, n_features: int, n_indexed: int) -> bool:
    """Tell whether a file of one layer has all its rows, and all that GDAL adds as it closes."""
    with contextlib.suppress(OSError), _opened(path) as database:
        for column in _rows(database, "gpkg_geometry_columns"):
            layer, index = column["table_name"], _index_name(column)
            n_rows, n_boxes = (
                _value(database, f"SELECT count(*) FROM {_quoted(it)}") for it in (layer, index)
            )
            counts = {n_rows} | {
                row["feature_count"] for row in _rows(database, "gpkg_ogr_contents")
            }
            triggers = {row["name"] for row in _rows(database, "sqlite_master", "type = 'trigger'")}
            return (
                counts == {n_features}
                and n_boxes == n_indexed
                and {f"{index}_delete", f"trigger_delete_feature_count_{layer}"} <= triggers
                and _value(database, "PRAGMA quick_check") == "ok"
            )
    return False


def copy_layer(draft: Path, path: Path) -> None:
    """Copy a draft's only layer into a GeoPackage, in place of one of that name."""
    with _opened(draft) as source, _opened(path) as target:
        (geometry,) = _rows(source, "gpkg_geometry_columns")
        layer = geometry["table_name"]
        target.execute("BEGIN IMMEDIATE")  # closing without a commit undoes it all
        _check_name(target, path, layer)
        for register in _REGISTERS:
            if not _columns(target, register):
                _copy_schema(source, target, "table", register)
        _drop_layer(target, layer)
        srs_id = _copy_system(source, target, geometry["srs_id"])
        _copy_features(source, target, geometry, srs_id)
        for register in _REGISTERS:
            for row in _rows(source, register, "table_name = ?", layer):
                if "identifier" in row and _rows(target, register, "identifier = ?", layer):
                    row["identifier"] = None  # a title, which another layer has taken
                _insert(target, register, row | {"srs_id": srs_id})
        target.execute("COMMIT")


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    # Only a connection that may write removes its -wal and -shm files as it closes.
    address = sqlite_address(path, "mode=rw")
    try:
        with contextlib.closing(
            sqlite3.connect(address, timeout=_LOCK_SECONDS, isolation_level=None, uri=True)
        ) as database:
            yield database
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_NOTADB":
            raise ValueError(f"cannot write {path}: it exists, and is no GeoPackage") from None
        cause = "another program has locked it" if code.startswith("SQLITE_BUSY") else error
        raise OSError(f"cannot write {path}: {cause}") from error


def _check_name(database: sqlite3.Connection, path: Path, layer: str) -> None:
    for entry in _rows(database, "sqlite_master", "name = ? COLLATE NOCASE", layer):
        is_layer = entry["type"] == "table" and _rows(
            database,
            "gpkg_contents",
            "table_name = ? COLLATE NOCASE AND data_type = 'features'",
            layer,
        )
        if not is_layer:
            raise ValueError(
                f"cannot write {path}: its {entry['name']!r} is a raster, a view or a plain table, "
                "and is not replaced; choose another name for the layer"
            )
        if entry["name"] != layer:
            raise ValueError(
                f"cannot write {path}: it cannot hold a layer {layer!r} beside its "
                f"{entry['name']!r}; choose another name, or exactly that one to replace it"
            )


def _drop_layer(database: sqlite3.Connection, layer: str) -> None:
    """Remove a layer with its index. Its style stays, and serves the new one."""
    about_layer = "table_name = ? COLLATE NOCASE"
    for geometry in _rows(database, "gpkg_geometry_columns", about_layer, layer):
        database.execute(f"DROP TABLE IF EXISTS {_quoted(_index_name(geometry))}")
    database.execute(f"DROP TABLE IF EXISTS {_quoted(layer)}")
    for table in (*_NOTES, *_REGISTERS):
        if _columns(database, table):
            database.execute(f"DELETE FROM {table} WHERE {about_layer}", [layer])


def _copy_system(source: sqlite3.Connection, target: sqlite3.Connection, srs_id: int) -> int:
    """Return the target's id for a reference system. Each file numbers them in its own way."""
    (system,) = _rows(source, _SYSTEMS, "srs_id = ?", srs_id)
    known = {row["srs_id"]: row for row in _rows(target, _SYSTEMS)}
    for number, other in known.items():
        if _system_key(other) == _system_key(system):
            return int(number)
    if srs_id in known:
        system["srs_id"] = max(_FIRST_CUSTOM_SYSTEM, max(known) + 1)
        if system["organization"].upper() == "NONE":
            system["organization_coordsys_id"] = system["srs_id"]
    # The standard's extension for systems that the first version of WKT cannot describe.
    for column, kind in (
        ("definition_12_063", "TEXT NOT NULL DEFAULT 'undefined'"),
        ("epoch", "DOUBLE"),
    ):
        if column in system and column not in _columns(target, _SYSTEMS):
            target.execute(f"ALTER TABLE {_SYSTEMS} ADD COLUMN {column} {kind}")
            for row in _rows(source, "gpkg_extensions", "column_name = ?", column):
                _insert(target, "gpkg_extensions", row)
            for row in _rows(source, _SYSTEMS, "srs_id = ?", _WGS84):  # which must have a value
                update = f"UPDATE {_SYSTEMS} SET {column} = ? WHERE srs_id = ?"
                target.execute(update, [row[column], _WGS84])
    _insert(target, _SYSTEMS, {"definition_12_063": "undefined"} | system)
    return int(system["srs_id"])


def _system_key(system: Mapping[str, Any]) -> tuple[object, ...]:
    authority = str(system["organization"]).upper()
    code = system["organization_coordsys_id"]
    if authority == "EPSG":
        return authority, code, system.get("epoch")
    if system["definition"] != "undefined":
        return system["definition"], system.get("epoch")
    return system.get("definition_12_063", "undefined"), min(code, 1), system.get("epoch")


def _copy_features(
    source: sqlite3.Connection, target: sqlite3.Connection, geometry: Mapping[str, Any], srs_id: int
) -> None:
    layer, index = geometry["table_name"], _index_name(geometry)

    def in_system(blob: bytes | None) -> bytes | None:
        """Change the id in a geometry's header, whose fourth byte gives the byte order."""
        return blob and (
            blob[:4]
            + srs_id.to_bytes(4, "little" if blob[3] & 1 else "big", signed=True)
            + blob[8:]
        )

    source.create_function("in_system", 1, in_system)
    for table in (layer, index):
        _copy_schema(source, target, "table", table)
        columns = [
            f"in_system({_quoted(name)})" if name == geometry["column_name"] else _quoted(name)
            for name in _columns(source, table)
        ]
        target.executemany(
            f"INSERT INTO {_quoted(table)} VALUES ({', '.join('?' * len(columns))})",
            source.execute(f"SELECT {', '.join(columns)} FROM {_quoted(table)}"),
        )
    # Last, as they call functions that only a GIS has.
    _copy_schema(source, target, "trigger", layer)


def _copy_schema(
    source: sqlite3.Connection, target: sqlite3.Connection, kind: str, table: str
) -> None:
    for entry in _rows(source, "sqlite_master", "type = ? AND tbl_name = ?", kind, table):
        target.execute(entry["sql"])


def _index_name(geometry: Mapping[str, Any]) -> str:
    return f"rtree_{geometry['table_name']}_{geometry['column_name']}"


def _rows(
    database: sqlite3.Connection, table: str, condition: str = "1", *values: object
) -> list[dict[str, Any]]:
    cursor = database.execute(f"SELECT * FROM {table} WHERE {condition}", values)
    return [dict(zip((it[0] for it in cursor.description), row, strict=True)) for row in cursor]


def _value(database: sqlite3.Connection, query: str) -> Any:
    return database.execute(query).fetchone()[0]


def _columns(database: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]


def _insert(database: sqlite3.Connection, table: str, row: Mapping[str, object]) -> None:
    """Insert those of a row's values for which the table has columns."""
    names = [name for name in _columns(database, table) if name in row]
    marks = ", ".join(f":{name}" for name in names)
    database.execute(f"INSERT INTO {table} ({', '.join(names)}) VALUES ({marks})", dict(row))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'

"""Polygons with their measurements as a GeoPackage, in the image's own reference system."""

import dataclasses
import re
import shutil
import tempfile
import warnings
from pathlib import Path

import shapely
from pyogrio import errors, raw

from regionkit._core.arrays import Table
from regionkit.image.crs import definition_of
from regionkit.io.write.drafts import destination
from regionkit.io.write.export import Export
from regionkit.io.write.geopackage_layers import is_whole, version_for

# pyogrio takes a path with these signs for an archive or an address, GDAL needs it in UTF-8, and
# SQLite needs it short.
_PLAIN_FOLDER = re.compile(r"(?!/vsi)[^!;?#\x00-\x1f\ud800-\udfff]{,200}")


def write_geopackage(path: Path, export: Export) -> None:
    """Write a new file of one layer. GDAL sees neither its name nor any earlier file."""
    beside = path.resolve().parent
    with tempfile.TemporaryDirectory(
        prefix="regionkit-", dir=beside if _PLAIN_FOLDER.fullmatch(str(beside)) else None
    ) as folder:
        plain = Path(folder, "layer.gpkg")
        try:
            n_features = _write_layer(plain, export, version_for(destination(path)))
        except (errors.DataSourceError, errors.DataLayerError) as error:
            raise OSError(f"cannot write {path.name}: {error}") from error
        if not is_whole(plain, n_features):  # GDAL builds the index as it closes, and hides errors
            raise OSError(f"cannot write {path.name}: part of it was lost; is the disk full?")
        shutil.move(plain, path)


def _write_layer(path: Path, export: Export, version: str) -> int:
    transform, crs = export.georeference
    warnings.filterwarnings("ignore", "'crs' was not provided")  # pixel coordinates have none
    n_features = 0
    for index, (table, polygons) in enumerate(export.features()):
        shapes = dataclasses.replace(polygons, transform=transform).on_map().to_shapely()
        raw.write(
            path,
            shapely.to_wkb(shapes),
            list(table.values()),
            list(table),
            layer=export.options.layer,
            driver="GPKG",
            geometry_type="MultiPolygon",
            promote_to_multi=True,
            crs=crs and definition_of(crs),
            append=index > 0,
            # A caller's column may have the usual name of either.
            layer_options={"FID": _unused("fid", table), "GEOMETRY_NAME": _unused("geom", table)},
            dataset_options={"VERSION": version},
        )
        n_features += len(shapes)
    return n_features


def _unused(name: str, table: Table) -> str:
    return _unused(f"{name}_", table) if name in map(str.lower, table) else name

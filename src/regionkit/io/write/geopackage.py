"""Polygons with their measurements as a GeoPackage, in the image's own reference system."""

import shutil
from pathlib import Path

import numpy as np
import shapely

from regionkit._core.arrays import Table
from regionkit.io.write.drafts import destination
from regionkit.io.write.export import Export
from regionkit.io.write.field_names import distinct_fields
from regionkit.io.write.geopackage_layers import is_whole, version_for
from regionkit.io.write.ogr_layer import geometry_type, plain_draft, storable, write_batch


def write_geopackage(path: Path, export: Export) -> None:
    """Write a new file of one layer."""
    version, n_features, n_indexed = version_for(destination(path)), 0, 0
    with plain_draft(path) as plain:
        for index, (batch, shapes) in enumerate(export.shapes()):
            table = distinct_fields(storable(batch, export), path)
            write_batch(
                plain,
                table,
                shapes,
                geometry_type(shapes, export),
                export.shapes_crs,
                layer=export.options.layer,
                driver="GPKG",
                append=index > 0,
                # A caller's column may have the usual name of either.
                layer_options={
                    "FID": _unused("fid", table),
                    "GEOMETRY_NAME": _unused("geom", table),
                },
                dataset_options={"VERSION": version},
            )
            n_features += len(shapes)
            n_indexed += int(np.count_nonzero(shapely.get_num_coordinates(shapes)))
        # GDAL builds the index as it closes, and hides errors.
        if not is_whole(plain, n_features, n_indexed):
            raise OSError(f"cannot write {path.name}: part of it was lost; is the disk full?")
        shutil.move(plain, path)


def _unused(name: str, table: Table) -> str:
    return _unused(f"{name}_", table) if name in map(str.lower, table) else name

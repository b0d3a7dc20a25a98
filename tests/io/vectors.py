"""Vector files, written and read by pyogrio."""

import warnings

import numpy as np
import pyproj
import shapely
from pyogrio import raw

UTM = "EPSG:32633"


def on_map(shapes, crs=UTM):
    """Move shapes from the pixels of the rasters in ``rasters.py`` to a map."""
    project = pyproj.Transformer.from_crs(UTM, crs, always_xy=True).transform
    return shapely.transform(
        shapes, lambda it: np.column_stack(project(5e5 + 10 * it[:, 0], 4e6 - 10 * it[:, 1]))
    )


def write_vector(path, shapes, fields=None, crs=UTM, **options):
    """Write shapes as they are. A masked array has nulls."""
    columns = {name: np.ma.asarray(it) for name, it in (fields or {}).items()}
    kinds = {it.geom_type for it in shapes if it is not None}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        raw.write(
            path,
            shapely.to_wkb(np.asarray(shapes, object)),
            [
                it.data.astype(object) if it.dtype.kind == "U" else it.data
                for it in columns.values()
            ],
            list(columns),
            field_mask=[np.ma.getmaskarray(it) for it in columns.values()],
            geometry_type=kinds.pop() if len(kinds) == 1 else "Unknown",
            crs=crs,
            **options,
        )
    return path


def read_vector(path, **options):
    """Return the layer's facts, its shapes and its columns."""
    facts, _, blobs, columns = raw.read(path, **options)
    return facts, shapely.from_wkb(blobs), dict(zip(facts["fields"], columns, strict=True))

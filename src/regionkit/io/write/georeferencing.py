"""Let GDAL put a TIFF on the map."""

from pathlib import Path

import rasterio
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.errors import RasterioError
from rasterio.io import DatasetWriter

from regionkit.image.crs import gdal_crs
from regionkit.image.image import Image
from regionkit.io.gdal import Source, place_of

_IDENTITY = (1, 0, 0, 0, 1, 0)  # which GDAL does not store


def georeference_tiff(path: Path, like: Image, nodata: float | None = None) -> None:
    """Give a finished TIFF the place of an image.

    A reference system that GeoTIFF's keys cannot hold goes to an ``.aux.xml`` file beside it.
    """
    crs = gdal_crs(like.crs) if like.crs else None
    try:
        with rasterio.Env(), DatasetWriter(str(path.absolute()), "r+", driver="GTiff") as dataset:
            if like.transform:
                dataset.transform = rasterio.Affine(*like.transform)
            if like.control_points and not like.transform:
                points = [GroundControlPoint(*point) for point in like.control_points]
                dataset.gcps = points, crs or CRS()
            elif crs:
                dataset.crs = crs
            dataset.nodata = nodata
        # GDAL writes as it closes, and a full disk then raises nothing.
        with Source(path, "GTiff").open() as written:
            place = place_of(written)
            is_whole = written.nodata == nodata and bool(place["crs"]) == bool(crs)
            is_whole &= (like.transform or _IDENTITY) == _IDENTITY or "transform" in place
    except RasterioError as error:
        raise OSError(f"cannot write {path.name}: {error}") from error
    if not is_whole:
        raise OSError(f"cannot write {path.name}: its georeferencing was lost; is the disk full?")

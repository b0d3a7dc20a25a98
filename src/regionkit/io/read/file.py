"""Open an image file of any supported format."""

import dataclasses
import importlib
from pathlib import Path

from regionkit._core.checks import require_extra
from regionkit.image.image import Image
from regionkit.io.errors import reading
from regionkit.io.formats import TIFF, ZARR, InputFormat, format_of, samples_file
from regionkit.io.read.options import ReadOptions, Uncalibrated
from regionkit.io.sidecars import has_gdal_sidecar


def read_file(path: Path, options: ReadOptions) -> Image:
    """Decode an image. If ``options`` ask for chunks, formats that have none still come whole."""
    with reading(path):
        found = _decode(samples_file(path), options)
    image = found.image if isinstance(found, Uncalibrated) else found
    nodata = image.nodata if options.nodata is None else options.nodata
    image = dataclasses.replace(image, nodata=nodata, name=path.absolute().name)
    return found.calibrate(image) if isinstance(found, Uncalibrated) and not options.raw else image


def _decode(path: Path, options: ReadOptions) -> Image | Uncalibrated:
    format = format_of(path)
    if format is TIFF:
        from regionkit.io.read.geotiff import has_gdal_tags, read_geotiff

        if has_gdal_tags(path) or has_gdal_sidecar(path):
            return read_geotiff(path, options)
    elif format.driver and (format.decoder is None or has_gdal_sidecar(path)):
        from regionkit.io.gdal import Source
        from regionkit.io.read.gdal_rasters import read_raster

        options.pick_series(path, [""])
        return read_raster(Source.checked(path), options)
    return _decode_without_gdal(format, path, options)


def _decode_without_gdal(
    format: InputFormat, path: Path, options: ReadOptions
) -> Image | Uncalibrated:
    assert format.decoder
    if format is ZARR:
        require_extra("dask", "Reading Zarr")
    if not format.has_series:
        options.pick_series(path, [""])
    module, function = format.decoder.rsplit(".", 1)
    decode = getattr(importlib.import_module(f"regionkit.io.read.{module}"), function)
    found: Image | Uncalibrated = decode(path, options)
    return found

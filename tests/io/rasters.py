"""Georeferenced rasters, written by rasterio."""

import warnings

import numpy as np
import rasterio
import rasterio.shutil

UTM = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)}


def write_raster(path, pixels, driver="GTiff", *, place=UTM, change=None, **options):
    """Write (H, W) or (H, W, C) pixels. ``change`` gets the open dataset afterwards."""
    bands = np.atleast_3d(pixels).transpose(2, 0, 1)
    count, height, width = bands.shape
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with rasterio.open(
            path, "w", driver, width, height, count, dtype=bands.dtype, **place, **options
        ) as file:
            if change:
                change(file)
            file.write(bands)
    return path


def placed(size=10, x=5e5, y=4e6, crs="EPSG:32633"):
    return {"crs": crs, "transform": rasterio.Affine(size, 0, x, 0, -size, y)}


def valid_of(image):
    mask = image.mask
    return np.ones(image.bands.shape[:-1], bool) if mask is None else np.asarray(mask)

"""TIFF files with GeoTIFF or GDAL tags. tifffile only tells them, and their pages, apart."""

import dataclasses
import itertools
from pathlib import Path
from typing import Any

import tifffile

from regionkit.image.image import Image
from regionkit.io.errors import parsed_by
from regionkit.io.read.options import ReadOptions, Uncalibrated

_PLACE_TAGS = (33550, 33922, 34264)  # pixel scale, tie points, matrix
_GDAL_TAGS = (*_PLACE_TAGS, 34735, 42112, 42113)  # and keys, metadata, nodata


def has_gdal_tags(path: Path) -> bool:
    """Tell whether a TIFF has tags of GeoTIFF or GDAL, or a mask page."""
    with parsed_by("tifffile"), tifffile.TiffFile(path) as file:
        # GDAL stores a mask straight after its image, and a thumbnail may come before either.
        for page in itertools.islice(file.pages, 2):
            assert isinstance(page, tifffile.TiffPage)
            if page.is_mask or any(code in page.tags for code in _GDAL_TAGS):
                return True
    return False


def read_geotiff(path: Path, options: ReadOptions) -> Image | Uncalibrated:
    """Read the first of the largest pages, or like pages in one place as a stack."""
    from regionkit.io.gdal import Source
    from regionkit.io.read.gdal_rasters import read_raster

    with parsed_by("tifffile"), tifffile.TiffFile(path) as file:
        every: list[Any] = [page.aspage() for page in file.pages]
        pages = [page for page in every if not (page.is_reduced or page.is_mask)] or every[:1]
        places = {repr(place) for page in pages if any(place := _place_tags(page))}
        has_own_axes = file.is_imagej or file.is_ome
    is_stack = len(pages) > 1 and len({(it.shape, it.dtype) for it in pages}) == 1
    if (is_stack and len(places) < 2) or (has_own_axes and not places):
        return _read_stack(path, options)
    sizes = [page.imagelength * page.imagewidth for page in pages]
    chosen = options.pick_series(path, [""] * len(pages), sizes.index(max(sizes)))
    return read_raster(Source.checked(path, pages[chosen].index or None), options)


def _place_tags(page: Any) -> list[object]:
    return [page.tags.valueof(code) for code in _PLACE_TAGS]


def _read_stack(path: Path, options: ReadOptions) -> Image | Uncalibrated:
    """GDAL knows no axes but bands, so here it gives only the place and the nodata value."""
    from regionkit.io.gdal import Source, place_of
    from regionkit.io.read.gdal_rasters import class_names_of, with_calibration
    from regionkit.io.read.tiff.file import read_tiff

    found = read_tiff(path, options)
    with Source.checked(path).open() as dataset:
        place = place_of(dataset)
        place |= {"spacing": None, "unit": None} if place.get("transform") else {}
        image = found.image if isinstance(found, Uncalibrated) else found
        names = class_names_of(dataset)
        image = dataclasses.replace(image, nodata=dataset.nodata, class_names=names, **place)
        if isinstance(found, Uncalibrated):
            return found._replace(image=image)
        count = image.bands.shape[-1]
        return with_calibration(image, dataset, list(range(min(count, dataset.count))))

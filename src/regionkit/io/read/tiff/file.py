"""TIFF files that are not on a map: plain ones, and those of microscopes and slide scanners."""

import dataclasses
import functools
import logging
from pathlib import Path

from regionkit.image.image import Image
from regionkit.image.orientation import upright
from regionkit.io.errors import parsed_by
from regionkit.io.read.axes import arrange
from regionkit.io.read.lossy import is_lossy_page
from regionkit.io.read.options import ReadOptions, Uncalibrated
from regionkit.io.read.tiff import imagej
from regionkit.io.read.tiff.colours import interpret_colours
from regionkit.io.read.tiff.metadata import band_names, pixel_sizes
from regionkit.io.read.tiff.samples import samples_of
from regionkit.io.read.tiff.series import list_series, open_tiff, pick
from regionkit.io.units import spacing_facts

_ORIENTATION_TAG = 274

# tifffile reports a nodata value that it cannot cast as a fault. GDAL reads that tag for us.
logging.getLogger("tifffile").addFilter(lambda record: "GDAL_NODATA" not in record.getMessage())


def read_tiff(path: Path, options: ReadOptions) -> Image | Uncalibrated:
    with open_tiff(path) as file:
        every = list_series(file)
        number = pick(path, every, options)
        series, page = every[number], every[number].stored.keyframe
        with parsed_by("tifffile", "enum"):
            samples = samples_of(path, number, series)
            sizes = pixel_sizes(file, series)
        pixels, axes = arrange(options.load(samples), series.axes)
        facts = spacing_facts(sizes[0 if "Z" in axes else 1 :], path)
        image = Image(pixels, axes, is_lossy=is_lossy_page(page), **facts)
        image = interpret_colours(image, file, page)
        names = band_names(file, series, image.bands.shape[-1])
        image = dataclasses.replace(image, band_names=names)
        image = upright(image, page.tags.valueof(_ORIENTATION_TAG, 1))
        table = imagej.value_table(file.imagej_metadata or {}, page)
    if table is None or image.indices is not None:
        return image
    return Uncalibrated(image, functools.partial(imagej.calibrated_by, table))

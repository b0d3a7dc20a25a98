"""The regions that are classified: the caller's, superpixels, or single pixels."""

import math
from typing import Any

import numpy as np

from regionkit._core.arrays import Labels, label_dtype
from regionkit._core.memory import check_fits
from regionkit._core.routing import on_dask
from regionkit.cluster.trees.hierarchy import count_for_size
from regionkit.image.arguments import as_any_raster
from regionkit.image.image import Image, ImageLike
from regionkit.image.labels import as_any_labels
from regionkit.image.raster import RasterInfo
from regionkit.regions.components.method import components
from regionkit.segmentation.superpixels.method import superpixels_of

# Small enough for sample polygons of a few pixels, by the number of axes. Chosen by trial.
_USUAL_SIZE = {2: 20, 3: 27}
_MOST_USUAL_REGIONS = 2_000_000
# The peak of describing one region, as measured.
_BYTES_A_REGION = 1200
_BYTES_A_BAND_OF_A_REGION = 60


def usual_region_size(shape: tuple[int, ...]) -> int:
    """Double the size for a very large image, in steps that scenes of one kind share."""
    size = _USUAL_SIZE[len(shape)]
    while math.prod(shape) > size * _MOST_USUAL_REGIONS:
        size *= 2
    return size


def divide(image: Image, region_size: float) -> Labels:
    """Return regions of this mean size. Lazy ones have been computed, for many uses."""
    raster = as_any_raster(image)
    count = count_for_size(region_size, raster.n_valid)
    check_fits(
        count * (_BYTES_A_REGION + _BYTES_A_BAND_OF_A_REGION * raster.n_channels),
        f"the region size {region_size:g} is too small for this image: "
        f"a table of {count:,} regions",
    )
    if count == raster.n_valid:
        return computed(as_any_labels(components(pixel_numbers(raster), mask=image.mask)))
    return computed(as_any_labels(superpixels_of(raster.without_specks(), count)))


def given_regions(regions: ImageLike, image: Image) -> Labels:
    """Check the caller's regions, and take the image's missing pixels out of them."""
    shape = image.bands.shape[:-1]
    if (own := as_any_labels(regions).shape) != shape:
        raise ValueError(f"regions must have the image's shape {shape}, not {own}")
    return computed(as_any_labels(regions, image, image.mask))


@on_dask("methods.classify")
def pixel_numbers(raster: RasterInfo) -> Labels:
    """Number the pixels from 1."""
    count = math.prod(raster.shape)
    return np.arange(1, count + 1, dtype=label_dtype(count)).reshape(raster.shape)


@on_dask("methods.classify")
def computed(labels: Any) -> Labels:
    """Return checked labels as an array that is cheap to read again."""
    return np.array(labels)

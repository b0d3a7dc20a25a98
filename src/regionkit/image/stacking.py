"""Several images of one scene as the bands of one."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np

from regionkit._core.arrays import Array
from regionkit.image.calibration import as_floats
from regionkit.image.image import Image
from regionkit.image.regridding import MapGrid, Resample, regrid, resample


def finest(images: Sequence[Image]) -> Image:
    """Return the first of the images with the smallest pixels, after checking that they agree."""
    first = images[0]
    for image in images[1:]:
        if bool(image.transform) != bool(first.transform):
            placed, bare = (first, image) if first.transform else (image, first)
            raise ValueError(
                f"{placed.name} is georeferenced but {bare.name} is not, so they are no bands of "
                "one scene"
            )
        same = slice(-2 if first.transform else None)  # on a map, rows and columns may differ
        if image.bands.shape[:-1][same] != first.bands.shape[:-1][same]:
            raise ValueError(
                f"bands of one image must have one shape, but {first.name} has "
                f"{first.bands.shape[:-1]} and {image.name} has {image.bands.shape[:-1]}"
            )
    if not first.transform:
        return next((image for image in images if image.spacing), first)
    has_one_system = all(image.crs == first.crs for image in images)
    areas = [_pixel_area(image, has_one_system) for image in images]
    return next(it for it, area in zip(images, areas, strict=True) if area <= 1.001 * min(areas))


def stack_bands(images: Sequence[Image], resample: Resample = resample) -> Image:
    """Join images on the finest of their grids. A band is missing where its own image is."""
    base = finest(images)
    if grid := MapGrid.of(base):
        images = [regrid(image, grid, resample) for image in images]
    bands, nodata = _with_one_nodata(images)
    return dataclasses.replace(
        base,
        pixels=np.concatenate(bands, axis=-1),
        axes=base.axes.removesuffix("C") + "C",
        channels="bands",
        has_alpha=False,
        nodata=nodata,
        stored_mask=None,
        band_names=tuple(name for image in images for name in _band_names(image)),
        indices=None,
        palette=None,
        name=shared_stem([image.name for image in images]) or base.name,
        is_lossy=any(image.is_lossy for image in images),
    )


def shared_stem(names: Sequence[str]) -> str:
    """Return the whole words with which all of some file names begin."""
    words = zip(*(re.split(r"(?=[\W_])", PurePath(name).stem) for name in names), strict=False)
    return "".join(it[0] for it in itertools.takewhile(lambda it: len(set(it)) == 1, words))


def _pixel_area(image: Image, in_map_units: bool) -> float:
    grid = MapGrid.of(image)
    assert grid
    assert image.spacing
    if in_map_units:
        return grid.pixel_area
    metres = {"ft": 0.3048, "us-ft": 0.3048, "km": 1000}.get(image.unit or "", 1)
    return image.spacing[-2] * image.spacing[-1] * metres**2


def _with_one_nodata(images: Sequence[Image]) -> tuple[list[Array], float | None]:
    """Mark all missing samples alike: by the images' nodata if they share one, or else by NaN."""
    masks, nodata = [image.declared_mask for image in images], images[0].nodata
    dtype = np.result_type(*(image.pixels.dtype for image in images))
    is_shared = all((it.nodata, it.pixels.dtype) == (nodata, dtype) for it in images)
    if is_shared and nodata is not None and _can_hold(dtype, nodata):
        bands, fill = [image.bands for image in images], nodata
    elif all(image.nodata is None for image in images) and all(mask is None for mask in masks):
        return [image.bands for image in images], None
    else:
        dtype = np.promote_types(dtype, np.float32)
        bands, nodata, fill = [as_floats(it.bands, it.nodata, dtype) for it in images], None, np.nan
    return [
        values if mask is None else np.where(mask[..., None], values, dtype.type(fill))
        for values, mask in zip(bands, masks, strict=True)
    ], nodata


def _can_hold(dtype: np.dtype[np.generic], value: float) -> bool:
    with np.errstate(invalid="ignore", over="ignore"):
        return dtype.kind == "f" or bool(np.float64(value).astype(dtype) == value)


def _band_names(image: Image) -> list[str]:
    """Name a lone band after its file, as that is how such bands are delivered."""
    stem, count = PurePath(image.name).stem, image.bands.shape[-1]
    if count == 1:
        own = image.band_names[0] if image.band_names else stem
        return [stem if own.casefold() in stem.casefold() else f"{stem} {own}"]
    return [f"{stem} {name}" for name in image.band_names or range(count)]

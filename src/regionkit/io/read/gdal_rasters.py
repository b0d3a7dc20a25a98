"""Rasters as GDAL reads them: their samples, missing data, calibration and place on the map."""

import contextlib
import functools
import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.windows import Window as GdalWindow

from regionkit._core.arrays import Array
from regionkit._core.threads import parallel_map
from regionkit.image.calibration import as_floats, calibrated
from regionkit.image.crs import crs_text
from regionkit.image.image import Image
from regionkit.image.opacity import is_opacity
from regionkit.image.regridding import MapGrid
from regionkit.io.errors import DamagedError, RefusedError
from regionkit.io.gdal import Source, place_of, referenced_files
from regionkit.io.read.options import FileArray, Header, ReadOptions, Uncalibrated, Window
from regionkit.io.sidecars import files_beside
from regionkit.io.stored_names import KEYWORD, decode_names

_RGB = [ColorInterp.red, ColorInterp.green, ColorInterp.blue]
_PICTURE_DRIVERS = {"PNG", "JPEG", "WEBP", "GIF", "BMP"}  # decoded from the top, with true alpha
_BYTES_A_TASK = 1 << 21  # enough to pay for opening the file again, and little enough for the cache


def read_raster(source: Source, options: ReadOptions) -> Uncalibrated:
    with source.open() as dataset:
        _check_samples(source, dataset)
        place, window = _needed_part(dataset, options)
        pixels = options.load(_file_array(source, dataset, window, of_masks=False))
        whole: Array | FileArray = pixels
        if not isinstance(pixels, np.ndarray) or pixels.shape[:2] != dataset.shape:
            whole = _file_array(source, dataset, list(map(range, dataset.shape)), of_masks=False)
        alpha = _true_alpha(dataset, whole)
        bands = [at for at in range(dataset.count) if at != alpha]
        if alpha not in (None, dataset.count - 1):
            pixels = np.take(pixels, [*bands, alpha], axis=-1)
        nodatas = _nodata_values(dataset, bands) if options.nodata is None else [None]
        have_one = len(set(map(repr, nodatas))) == 1
        if not have_one and not options.raw:
            pixels = _with_nan_for(nodatas, pixels)
        mask: Any = None
        if _has_stored_mask(dataset, options) or (options.raw and not have_one):
            masks = _file_array(source, dataset, window, of_masks=True)
            mask = options.load(masks).any(axis=-1)
        names = tuple(dataset.descriptions[at] or "" for at in bands)
        is_rgb = [dataset.colorinterp[at] for at in bands] == _RGB
        image = Image(
            pixels if dataset.count > 1 else pixels[..., 0],
            "YXC" if dataset.count > 1 else "YX",
            channels="colour" if is_rgb or len(bands) == 1 else "bands",
            has_alpha=alpha is not None,
            nodata=nodatas[0] if have_one else None,
            stored_mask=mask,
            band_names=names if any(names) else None,
            class_names=class_names_of(dataset) if len(bands) == 1 else None,
            palette=_palette(dataset) if len(bands) == 1 else None,
            is_lossy=_is_lossy(dataset),
            **place,
        )
        return with_calibration(image, dataset, bands)


def with_calibration(image: Image, dataset: Any, bands: list[int]) -> Uncalibrated:
    scales, offsets = np.take([dataset.scales, dataset.offsets], bands, axis=1)
    return Uncalibrated(image, functools.partial(calibrated, scales=scales, offsets=offsets))


def class_names_of(dataset: Any) -> dict[int, str] | None:
    """Return the names that we stored, or else those of ENVI's classes or GDAL's categories."""
    if own := decode_names(dataset.tags().get(KEYWORD)):
        return own
    listed = dataset.tags(ns="ENVI").get("class_names", "") if dataset.driver == "ENVI" else ""
    names, path = listed.strip("{} ").split(","), Path(dataset.name)
    for sidecar in files_beside(path, path.name, [".aux.xml"]):  # rasterio has no call for them
        with contextlib.suppress(ElementTree.ParseError):  # GDAL too ignores a broken one
            found = ElementTree.parse(sidecar).findall("PAMRasterBand/CategoryNames/Category")
            names = [it.text or "" for it in found] or names
    return {value: name.strip() for value, name in enumerate(names) if name.strip()}


def _check_samples(source: Source, dataset: Any) -> None:
    if not dataset.count:
        raise DamagedError("it has no bands")
    if any("complex" in name for name in dataset.dtypes):
        raise RefusedError("its samples are complex numbers; save their amplitude as an image")
    if dataset.driver == "ENVI":  # GDAL would fill in zeros
        header = dataset.tags(ns="ENVI")
        size = dataset.count * math.prod(dataset.shape) * np.dtype(dataset.dtypes[0]).itemsize
        size += int(header.get("header_offset", 0))
        if header.get("file_compression", "0") == "0" and source.path.stat().st_size < size:
            raise DamagedError(f"its header promises {size:,} bytes")


def _needed_part(dataset: Any, options: ReadOptions) -> tuple[dict[str, Any], list[range]]:
    """Return the place of the part to read, and its rows and columns."""
    place = place_of(dataset)
    if (options.needed or options.window) and place.get("transform"):
        grid = MapGrid(dataset.shape, place["transform"][:6], crs_text(place["crs"]))
        spans = options.window(grid) if options.window else grid.under(options.needed or grid)
        # If the two lie apart, one pixel is enough to say so.
        rows, columns = (span or range(1) for span in spans)
        return place | {"transform": grid.window(rows, columns).transform}, [rows, columns]
    return place, list(map(range, dataset.shape))


def _file_array(source: Source, dataset: Any, part: list[range], *, of_masks: bool) -> FileArray:
    """Return the samples or the masks of some rows and columns, with the bands last."""
    has_one_mask = of_masks and MaskFlags.per_dataset in dataset.mask_flag_enums[0]
    shape = (*map(len, part), 1 if has_one_mask else dataset.count)
    dtype = np.dtype(np.uint8) if of_masks else np.result_type(*dataset.dtypes)
    block = dataset.shape if dataset.driver in _PICTURE_DRIVERS else dataset.block_shapes[0]
    corner = (part[0].start, part[1].start)
    absolute = source._replace(path=source.path.absolute())
    read = functools.partial(_read_window, absolute, corner, block[0], dtype, of_masks)
    blocks = tuple(map(min, (*block, dataset.count), shape))
    return FileArray(source.path, read, Header(shape, "YXC", dtype), blocks)


def _read_window(
    source: Source,
    corner: tuple[int, int],
    block_height: int,
    dtype: np.dtype[Any],
    of_masks: bool,
    window: Window,
) -> Array:
    """Decode a window on all threads, each of which takes whole rows of blocks."""
    values = np.empty([part.stop - part.start for part in window], dtype)
    top, left = corner[0] + window[0].start, corner[1] + window[1].start
    bands = list(range(window[2].start + 1, window[2].stop + 1))

    def read_rows(rows: tuple[int, int]) -> None:
        part = values[rows[0] - top : rows[1] - top].transpose(2, 0, 1)
        box = GdalWindow(left, rows[0], part.shape[2], part.shape[1])
        with source.open() as dataset:
            if of_masks:
                part[...] = dataset.read_masks(bands, window=box)
            elif len(set(dataset.dtypes)) == 1:
                dataset.read(bands, out=part, window=box)
            else:
                part[...] = [dataset.read(band, window=box) for band in bands]

    step = block_height * math.ceil(_BYTES_A_TASK / (block_height * values[0].nbytes))
    cuts = range((top // step + 1) * step, top + len(values), step)
    parallel_map(read_rows, itertools.pairwise([top, *cuts, top + len(values)]))
    return values


def _true_alpha(dataset: Any, samples: Array | FileArray) -> int | None:
    """Return the band that is opacity. GDAL calls any fourth band of bytes that, infrared too."""
    tagged = [at for at, role in enumerate(dataset.colorinterp) if role == ColorInterp.alpha]
    if not tagged or dataset.count == 1:
        return None
    return (
        tagged[-1]
        if dataset.driver in _PICTURE_DRIVERS or is_opacity(samples, tagged[-1])
        else None
    )


def _nodata_values(dataset: Any, bands: list[int]) -> list[float | None]:
    flags = dataset.mask_flag_enums
    return [dataset.nodatavals[at] if flags[at] == [MaskFlags.nodata] else None for at in bands]


def _with_nan_for(nodatas: Sequence[float | None], pixels: Array) -> Array:
    """Put NaN in place of each band's own nodata value. Alpha, which comes last, has none."""
    dtype = np.promote_types(pixels.dtype, np.float32)
    pairs = itertools.zip_longest(range(pixels.shape[-1]), nodatas)
    return np.stack([as_floats(pixels[..., at], nodata, dtype) for at, nodata in pairs], axis=-1)


def _has_stored_mask(dataset: Any, options: ReadOptions) -> bool:
    """Tell whether the mask says more than the alpha band and a nodata value do."""

    def says_more(flags: list[MaskFlags]) -> bool:
        if MaskFlags.nodata in flags:  # for all bands at once it is a colour key
            return MaskFlags.per_dataset in flags and options.nodata is None
        return MaskFlags.alpha not in flags and MaskFlags.all_valid not in flags

    return any(map(says_more, dataset.mask_flag_enums))


def _palette(dataset: Any) -> Array | None:
    if dataset.colorinterp[0] != ColorInterp.palette:
        return None
    try:
        table = dataset.colormap(1)
    except ValueError:  # it is called a palette, but has none
        return None
    return np.array([table[index][:3] for index in range(len(table))], np.uint8)


def _is_lossy(dataset: Any) -> bool:
    if dataset.driver == "VRT":
        sources = referenced_files(Path(dataset.name))
        return any(_file_is_lossy(path) for path in sources)
    structure = dataset.tags(ns="IMAGE_STRUCTURE")
    # Some drivers work this out only when it is asked for by name.
    if reversibility := dataset.get_tag_item("COMPRESSION_REVERSIBILITY", "IMAGE_STRUCTURE"):
        return not reversibility.startswith("LOSSLESS")
    codec = structure.get("COMPRESSION", "")
    is_jpeg = dataset.driver == "JPEG" or codec in ("JPEG", "YCbCr JPEG")
    return is_jpeg or float(structure.get("MAX_Z_ERROR", 0)) > 0.5 * ("int" in dataset.dtypes[0])


def _file_is_lossy(path: Path) -> bool:
    # A VRT also lists files that are no rasters.
    with contextlib.suppress(RefusedError, OSError), Source.checked(path).open() as dataset:
        return dataset.driver != "VRT" and _is_lossy(dataset)
    return False

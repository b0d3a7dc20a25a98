"""The separate images of a TIFF file, which of them to read, and whether the file is whole."""

import math
import re
import struct
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import tifffile

from regionkit.io.errors import DamagedError, RefusedError, parsed_by
from regionkit.io.read.options import ReadOptions
from regionkit.io.read.tiff import ome_xml

_MOST_UNNAMED_CHANNELS = 16
# The axes on which tifffile stacks the stage positions of Micro-Manager and Zeiss LSM files.
_POSITION_AXES = {"mmstack": "R", "ndtiff": "R", "lsm": "MP"}
_SIDE_PICTURES = {"label", "macro", "map", "overview", "thumbnail"}
_LEAST_THUMBNAIL_REDUCTION = 4
_FIRST_PRIVATE_TAG = 32768
# MetaMorph, GeoTIFF, Zeiss, FEI, GDAL and ImageJ. Other private tags may be broken at no cost.
_PRIVATE_TAGS_IN_USE = {
    *(33628, 33629, 33550, 33922, 34264, 34735, 34736, 34737),
    *(34118, 34412, 34680, 34682, 42112, 42113, 50839),
}


class Series(NamedTuple):
    """One image of a file: a series of tifffile's, or one stage position of it."""

    name: str
    stored: Any
    """tifffile's series, or None if the image is in files that are absent."""
    position: tuple[int | slice, ...] = ()
    """An index into the first axes of ``stored``."""
    ome: Element | None = None
    """Its ``Pixels`` element."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.stored.shape[at] for at in self._own_axes())

    @property
    def axes(self) -> str:
        """Each axis as T, Z, Y, X or C. Pages of no stated meaning are Z, then C, then T."""
        stored = "".join(self.stored.axes[at] for at in self._own_axes())
        axes, shape = stored.replace("S", "C"), self.shape
        if axes == "QYX" and shape[2] <= _MOST_UNNAMED_CHANNELS < min(shape[:2]):
            return "YXC"  # an (H, W, bands) array that was saved without its axes
        unnamed = [at for at, axis in enumerate(axes) if axis not in "TZYXC"]
        free = [axis for axis in "ZCT" if axis not in axes][: len(unnamed)]
        if len(free) < len(unnamed) or not {"Y", "X"} <= set(axes):
            raise RefusedError(f"its axes {stored} are not those of time, space and channels")
        names = dict(zip(unnamed, sorted(free, key="TZC".index), strict=True))
        return "".join(names.get(at, axis) for at, axis in enumerate(axes))

    def pages(self) -> list[Any]:
        """Return the pages in order, with None for each that is absent."""
        with parsed_by("tifffile"):
            pages = list(self.stored)
        if not self.position:
            return pages
        numbers = np.arange(len(pages)).reshape(*self.stored.shape[: len(self.position)], -1)
        return [pages[number] for number in numbers[self.position].flat]

    def _own_axes(self) -> list[int]:
        fixed = [at for at, index in enumerate(self.position) if isinstance(index, int)]
        return [at for at in range(len(self.stored.shape)) if at not in fixed]


def open_tiff(path: Path) -> tifffile.TiffFile:
    """Open a file so that like pages form one stack, even if each was written as its own image."""
    with parsed_by("tifffile"), tifffile.TiffFile(path) as file:
        _check_directory(file)
        if companion := ome_xml.companion_of(path, file.ome_metadata):
            return tifffile.TiffFile(path, omexml=companion)
        if file.is_shaped and len(file.series) > 1:
            main = max(file.series, key=_area)
            alike = [it for it in file.series if it.keyframe.shape == main.keyframe.shape]
            if len(main.pages) == 1 and len(alike) > 1:
                return tifffile.TiffFile(path, is_shaped=False)
    file.filehandle.open()
    return file


def list_series(file: tifffile.TiffFile) -> list[Series]:
    """Return a file's images. Refuse a cut-off file, whose first pages tifffile would return."""
    with parsed_by("tifffile"):
        stored = list(file.series)
        promised = (file.imagej_metadata or {}).get("images", 0)
        file.filehandle.seek(file.pages.next_page_offset or 0)
    if not stored:
        raise DamagedError("it has no pages")
    is_cut = file.filehandle.read(file.tiff.offsetsize) != bytes(file.tiff.offsetsize)
    if stored[0].kind not in ("ome", *_POSITION_AXES) and isinstance(promised, int):
        is_cut |= stored[0].size < promised * stored[0].keyframe.size
    if is_cut:
        raise DamagedError("some of its pages are missing")
    images = ome_xml.images_of(file.ome_metadata, Path(file.filehandle.dirname))
    if stored[0].kind == "ome":
        if sum(image.is_stored for image in images) != len(stored):
            raise DamagedError("some of the images that its OME metadata list are missing")
        found = iter(stored)
        return [
            Series(it.name, next(found) if it.is_stored else None, (), it.pixels) for it in images
        ]
    ome = images[0].pixels if images else None
    if ome is not None and stored[0].kind == "generic":
        ome_xml.check_planes(ome, stored[0].keyframe, stored[0].size)
    return [Series(it.name, it, position, ome) for it in stored for position in _positions(it)]


def pick(path: Path, series: list[Series], options: ReadOptions) -> int:
    """Return the number of the image to read. By default it is the first of the largest."""
    present = [at for at, it in enumerate(series) if it.stored is not None]
    scans = [at for at in present if not _is_side_picture(series[at])] or present
    largest = max(_area(series[at].stored) for at in scans)
    # Each file of a set describes them all, and whoever names one file means its own image.
    own = [at for at in scans if len(scans) == 1 or _is_in_file(series[at], path)] or scans
    chosen = max(own, key=lambda at: _area(series[at].stored))
    others = [series[at].stored for at in scans if at != chosen]
    if options.series is None:
        main = series[chosen].stored
        if main.kind == "generic" and any(
            (it.keyframe.shape, it.dtype) == (main.keyframe.shape, main.dtype) for it in others
        ):
            raise RefusedError(
                "its pages are stored in different ways; save them again as one stack"
            )
        if all(_is_thumbnail(it, largest) for it in others):
            return chosen
    names = [it.name if not it.position else "" for it in series]
    chosen = options.pick_series(path, names, chosen)
    if series[chosen].stored is None:
        raise DamagedError(f"the files of its series {chosen} are missing")
    return chosen


def _area(stored: Any) -> int:
    return int(stored.keyframe.imagelength * stored.keyframe.imagewidth)


def _is_side_picture(series: Series) -> bool:
    """Tell a slide's label, its photograph and the like. Bio-Formats adds "image" to the names."""
    name = series.name.lower().removesuffix(" image")
    return name in _SIDE_PICTURES or bool(series.stored.keyframe.is_mask)


def _is_thumbnail(stored: Any, largest: int) -> bool:
    is_small = _area(stored) * _LEAST_THUMBNAIL_REDUCTION**2 <= largest
    is_unnamed = re.fullmatch(r"(Image:? ?\d+)?", stored.name)  # as writers number them
    return bool(stored.keyframe.is_reduced or (is_small and is_unnamed))


def _is_in_file(series: Series, path: Path) -> bool:
    if series.stored.kind not in ("ome", *_POSITION_AXES):
        return True
    names = {page.parent.filehandle.name for page in series.pages() if page is not None}
    return path.resolve().name in names


def _positions(stored: Any) -> list[tuple[int | slice, ...]]:
    stage = [
        at for at, axis in enumerate(stored.axes) if axis in _POSITION_AXES.get(stored.kind, "")
    ]
    indices = (
        dict(zip(stage, it, strict=True)) for it in np.ndindex(*(stored.shape[at] for at in stage))
    )
    count = max(stage, default=-1) + 1
    return [tuple(index.get(at, slice(None)) for at in range(count)) for index in indices]


def _check_directory(file: tifffile.TiffFile) -> None:
    """Refuse a file that ends before its first page's metadata do, which tifffile would drop."""
    if not file.pages:
        raise DamagedError("it has no pages")
    handle, layout, page = file.filehandle, file.tiff, file.pages.first
    sizes = (*page.shaped, page.tilelength, page.tilewidth, page.tiledepth, page.rowsperstrip)
    if not all(isinstance(size, int) for size in sizes) or not math.prod(page.shaped):
        raise DamagedError("it does not give its size")
    handle.seek(page.offset)
    (count,) = struct.unpack(layout.tagnoformat, handle.read(layout.tagnosize))
    entry = f"{layout.byteorder}HH{'QQ' if layout.is_bigtiff else 'II'}"
    entries = handle.read(count * struct.calcsize(entry))
    for code, kind, n_values, offset in struct.iter_unpack(entry, entries):
        size = n_values * struct.calcsize(tifffile.TIFF.DATA_FORMATS.get(kind, ""))
        is_needed = code < _FIRST_PRIVATE_TAG or code in _PRIVATE_TAGS_IN_USE
        if is_needed and size > layout.tagoffsetthreshold and offset + size > handle.size:
            raise DamagedError(
                f"it ends before its {tifffile.TIFF.TAGS.get(code, 'metadata')} does"
            )

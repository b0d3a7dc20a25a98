"""``read``, ``read_labels`` and ``measure_features``, which choose between memory and Dask."""

import dataclasses
import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np

from regionkit._core.arrays import Table
from regionkit._core.checks import check_choice, check_count, require_extra
from regionkit._core.notices import notice
from regionkit._core.routing import is_lazy
from regionkit.image.image import Image, ImageLike
from regionkit.image.regridding import MapGrid, Resample, regrid, resample
from regionkit.image.same_place import check_same_place
from regionkit.io.annotation_formats import holds_features
from regionkit.io.errors import reading
from regionkit.io.imagej_rois import holds_rois
from regionkit.io.limits import MAX_LAZY_PIXELS, MAX_PIXELS
from regionkit.io.read.file import read_file
from regionkit.io.read.options import Header, ReadOptions
from regionkit.io.zarr_folder import is_zarr

if TYPE_CHECKING:
    from regionkit.io.read.annotations.drawing import PlacedFeatures

PathLike: TypeAlias = str | os.PathLike[str]

_MUCH_LARGER = 1.1  # a ratio of pixel areas, which a change of projection alone seldom gives


def read(
    path: PathLike | Sequence[PathLike],
    *,
    series: int | str | None = None,
    nodata: float | None = None,
    raw: bool = False,
    max_pixels: int | None = None,
    lazy: bool | None = None,
) -> Image:
    """Read a picture, a georeferenced raster, a microscope file or a Zarr folder.

    The image is upright and at its full depth, with its missing data, spacing and georeferencing.

    Parameters
    ----------
    path : str or path-like, or a list of them
        A local file. Several become the bands of one image, named after their files, on the
        finest of their grids.
    series : int or str, optional
        Which of a file's several images to read, by its number from 0 or by its name.
    nodata : float, optional
        The stored value that stands for "not measured", in place of the file's.
    raw : bool
        Give the samples as stored. By default a file's scale and offset are applied.
    max_pixels : int, optional
        A larger image is refused from its header, before it is decoded. The default is 2 billion,
        and 1,000 billion for an image that is read lazily.
    lazy : bool, optional
        Whether the pixels are a Dask array, which needs the ``dask`` extra. By default only Zarr
        is lazy. Formats with tiles, strips or chunks are then read as those are needed.

    Returns
    -------
    Image

    Raises
    ------
    OSError
        If the file cannot be opened.
    ValueError
        If it is no image, damaged or too large.
    """
    paths = [Path(path)] if isinstance(path, str | os.PathLike) else list(map(Path, path))
    if not paths:
        raise ValueError("path must name at least one file, but it is empty")
    lazy = any(map(is_zarr, paths)) if lazy is None else lazy
    options = read_options(lazy, max_pixels, series=series, nodata=nodata, raw=raw)
    return read_bands(paths, options)


def read_labels(
    path: PathLike,
    like: ImageLike,
    *,
    field: str | None = None,
    layer: str | None = None,
    max_pixels: int | None = None,
) -> Image:
    """Read labels, markers or a mask onto the grid of an image.

    If both are georeferenced, the file may have any extent, resolution and reference system, and
    each pixel gets the label under its centre. Otherwise a raster must have the image's shape.

    A line labels the pixels that it passes through, and a point or a polygon that holds no centre
    labels the pixel under it. Where features overlap, the smaller lies on top.

    Parameters
    ----------
    path : str or path-like
        A vector file, COCO (``.json``), YOLO (``.txt``) or ImageJ ROIs (``.roi`` or ``.zip``),
        whose features are numbered from 1 in the file's order. Or any raster that :func:`read`
        opens: a palette gives its indices, and a colour-coded mask one label a colour.
    like : Image or array_like
        The image that the labels are for. If it holds a Dask array, so does the result.
    field : str, optional
        Give one id to each value of this attribute, and its text in ``class_names``. Whole numbers
        from 1 are their own ids. For COCO and YOLO, ``"class"`` gives their classes.
    layer : str, optional
        Which of a vector file's layers to read. For COCO, which image, if not that of ``like``.
    max_pixels : int, optional
        As for :func:`read`.

    Returns
    -------
    Image
        Whole numbers, with the spacing and place of ``like``. Pixels under no feature are 0.
        Those that a raster lacks or does not reach are 0, and missing.
    """
    from regionkit.image.arguments import as_image

    grid = like if isinstance(like, Image) else as_image(like)
    if holds_features(Path(path)):
        return read_placed(Path(path), grid, layer).labels(field)
    if field is not None or layer is not None:
        raise ValueError(
            f"{path} has no fields or layers; those are for vector files, COCO and YOLO"
        )
    found = read_bands([Path(path)], read_options(is_lazy(grid), max_pixels), grid, are_labels=True)
    if found.plane_shape != grid.plane_shape:
        raise ValueError(
            f"{path} has {found.plane_shape} pixels and the image has {grid.plane_shape}; "
            "labels need the image's shape, unless both are georeferenced"
        )
    labels = _as_label_image(found)
    if not (grid.transform or grid.spacing or grid.control_points):
        return labels
    ndim = labels.pixels.ndim
    spacing = grid.spacing[-ndim:] if grid.spacing and len(grid.spacing) >= ndim else None
    place: dict[str, Any] = {**grid.place, "spacing": spacing}
    return dataclasses.replace(labels, **place)


def measure_features(
    path: PathLike,
    image: ImageLike,
    *,
    layer: str | None = None,
    properties: Iterable[str] | None = None,
    named_columns: bool = False,
) -> Table:
    """Measure each feature of a vector file, COCO or YOLO on an image: its zonal statistics.

    Each feature is measured over all the pixels that :func:`read_labels` would give it if it were
    alone, so overlapping features share pixels.

    Parameters
    ----------
    path : str or path-like
        Polygons, lines or points, in any reference system.
    image : Image or array_like
        The source of intensities. It may be lazy.
    layer : str, optional
        As for :func:`read_labels`.
    properties, named_columns
        As for :func:`measure`.

    Returns
    -------
    dict of 1-D ndarray
        A row for every feature, in the file's order: its ``label``, its own attributes, and the
        columns of :func:`measure`. One outside the image has an ``n_pixels`` of 0, and NaN.
    """
    from regionkit.image.arguments import as_image
    from regionkit.io.zones import Zones

    if not holds_features(Path(path)):
        raise ValueError(f"{path} is no vector file, COCO or YOLO; measure its read_labels")
    checked = as_image(image)
    zones = Zones.of(read_placed(Path(path), checked, layer))
    measured = zones.measure(checked, properties=properties, named_columns=named_columns)
    return zones.with_attributes(measured)


def read_placed(
    path: Path, like: Image | None, layer: str | None, *, is_mask: bool = False
) -> "PlacedFeatures":
    """Read a vector file, COCO or YOLO, and find the pixels of its features."""
    from regionkit.io.read.annotations.drawing import place_features
    from regionkit.io.read.annotations.file import read_features

    if like is None:
        raise _needs_image(path, "its features need")
    features = read_features(path, like, layer)
    assert features is not None
    return place_features(features, like, is_mask=is_mask)


def read_options(
    lazy: bool,
    max_pixels: int | None,
    *,
    series: int | str | None = None,
    nodata: float | None = None,
    raw: bool = False,
) -> ReadOptions:
    """Check the options of ``read``."""
    if isinstance(nodata, bool) or not isinstance(nodata, int | float | np.number | None):
        raise TypeError(f"nodata must be a number, not {nodata!r}")
    in_chunks: Any = None
    if lazy:
        require_extra("dask", "Reading chunk by chunk")
        from regionkit.distributed.files.read import lazy_array

        in_chunks = lazy_array
    usual_limit = MAX_LAZY_PIXELS if lazy else MAX_PIXELS
    return ReadOptions(
        max_pixels=usual_limit if max_pixels is None else check_count("max_pixels", max_pixels),
        series=series if isinstance(series, str | None) else check_count("series", series, least=0),
        nodata=None if nodata is None else float(nodata),
        raw=check_choice("raw", raw, (True, False)),
        in_chunks=in_chunks,
    )


def read_bands(
    paths: Sequence[Path],
    options: ReadOptions,
    like: Image | None = None,
    *,
    are_labels: bool = False,
) -> Image:
    """Read one file, or several as bands, onto the grid of ``like`` if both are georeferenced."""
    if holds_features(paths[0]):
        raise _needs_image(paths[0], "its features need")
    if holds_rois(paths[0]):
        return _read_rois(paths[0], like)
    grid = MapGrid.of(like) if like else None
    on_grid = dataclasses.replace(options, needed=grid)
    image = _read_one(paths[0], on_grid) if len(paths) == 1 else _read_stack(paths, on_grid)
    if not (grid and image.transform):
        check_same_place(image.name, image, like)
        return image
    if are_labels and image.bands.shape[-1] > 1:
        image = _as_label_image(_read_one(paths[0], options))  # each colour's id is the file's
    placed = regrid(image, grid, _resampler(image))
    if math.prod(placed.spacing or ()) > _MUCH_LARGER * math.prod(image.spacing or ()):
        if not are_labels:
            notice(f"{image.name} is finer than its new grid, and is sampled", routine=True)
        elif not is_lazy(image):
            _report_lost_pieces(image, grid)
    return placed


def _needs_image(path: Path, subject: str) -> ValueError:
    path.stat()  # a file that is absent is no image either
    return ValueError(
        f"{path} is no image; {subject} theirs, as read_labels(path, image) "
        "or export --image gives it"
    )


def _read_rois(path: Path, like: Image | None) -> Image:
    from regionkit._core.box import Box
    from regionkit.io.read.imagej_rois import read_rois
    from regionkit.regions.by_region import ids_in

    if like is None:
        raise _needs_image(path, "ImageJ ROIs need")
    rois, shape = read_rois(path, like), like.select(time=0).bands.shape[:-1]
    if is_lazy(like):
        from regionkit.distributed.engine.chunks import grid_of, map_chunks, to_array

        grid = grid_of(len(shape), like.select(time=0).pixels)
        labels: Any = to_array(map_chunks(rois.draw, grid), rois.ids.dtype)
    else:
        labels = rois.draw(Box.of((1, *shape)[-3:])).reshape(shape)
        if n_lost := len(np.setdiff1d(rois.ids, ids_in(labels))):
            notice(f"{n_lost:,} ROI(s) of {path.name} have no pixel of their own in the image")
    return Image(labels, "ZYX"[-len(shape) :], name=path.name)


def _as_label_image(image: Image) -> Image:
    """Return the labels that an image holds, with its place."""
    from regionkit.image.labels import as_labels, declared_valid
    from regionkit.regions.annotations import Annotations
    from regionkit.regions.class_names import colours_in

    if is_lazy(image):
        from regionkit.distributed.engine.chunks import to_array
        from regionkit.distributed.engine.labels import as_lazy_labels

        checked = as_lazy_labels(image, image.name)
        labels: Any = to_array(checked.blocks, checked.dtype)
    else:
        labels = as_labels(image, image.name).copy()
    facts: dict[str, Any] = {**image.place, "class_names": image.class_names, "name": image.name}
    facts["stored_mask"], axes = declared_valid(image), "ZYX"[-labels.ndim :]
    colours = colours_in(image, labels)
    return (
        Annotations(labels, axes, colours=colours, **facts)
        if colours
        else Image(labels, axes, **facts)
    )


def _read_stack(paths: Sequence[Path], options: ReadOptions) -> Image:
    from regionkit.image.stacking import finest, stack_bands

    def all_would_fit(one: Header) -> bool:  # asked before the first of them is decoded
        every = Header((*one.shape, len(paths)), one.axes + "C", one.dtype)
        return options.fits is None or options.fits(every)

    images = [_read_one(path, dataclasses.replace(options, fits=all_would_fit)) for path in paths]
    base = finest(images)
    if options.in_chunks is None:
        shape = (*base.bands.shape[:-1], sum(image.bands.shape[-1] for image in images))
        dtype = np.result_type(*(image.pixels.dtype for image in images))
        with reading(paths[0]):
            options.check_size(shape, base.axes.removesuffix("C") + "C", dtype)
    return stack_bands(images, _resampler(base))


def _report_lost_pieces(labels: Image, target: MapGrid) -> None:
    """Say how many labelled pieces fall between the centres of a coarser grid's pixels."""
    from regionkit.regions.components.method import components

    near = labels.crop(*cast(MapGrid, MapGrid.of(labels)).under(target))
    source = cast(MapGrid, MapGrid.of(near))
    pieces = components(near.select(time=0))
    # Pieces outside the image are not lost, so keep to those that lie on it.
    is_inside = resample(np.ones(target.shape, np.bool_), target, source)
    on_image, kept = np.unique(pieces * is_inside), np.unique(resample(pieces, source, target))
    if n_lost := np.count_nonzero(np.setdiff1d(on_image, kept)):
        notice(f"{n_lost:,} piece(s) of {labels.name} hold no centre of a pixel, and are left out")


def _read_one(path: Path, options: ReadOptions) -> Image:
    image = read_file(path, options)
    if options.window and (grid := MapGrid.of(image)):  # for the decoders that read it all
        image = image.crop(*options.window(grid))
    if options.in_chunks is None:
        return image
    from regionkit.distributed.files.read import in_chunks

    return in_chunks(image)


def _resampler(image: Image) -> Resample:
    if not is_lazy(image):
        return resample
    from regionkit.distributed.files import regridding

    return regridding.resample

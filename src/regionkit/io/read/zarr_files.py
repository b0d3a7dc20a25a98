"""Images from Zarr folders: plain arrays, those of xarray and GDAL, and OME-Zarr."""

import contextlib
import dataclasses
import functools
import re
from pathlib import Path
from typing import Any, TypeAlias
from xml.etree import ElementTree

import numpy as np
import zarr

from regionkit._core.arrays import Array
from regionkit.image import cf
from regionkit.image.calibration import calibrated
from regionkit.image.image import Image
from regionkit.image.stacking import stack_bands
from regionkit.io.errors import DamagedError, RefusedError
from regionkit.io.read.axes import arrange
from regionkit.io.read.npy import bare_axes
from regionkit.io.read.ome_zarr import ome_attributes, open_ome_image
from regionkit.io.read.options import FileArray, Header, ReadOptions, Uncalibrated, Window
from regionkit.io.zarr_place import place_facts

ZarrArray: TypeAlias = zarr.Array[Any]

_MOST_MEMBERS_LISTED = 8


def read_zarr(path: Path, options: ReadOptions) -> Image | Uncalibrated:
    node = _open(path)
    if isinstance(node, zarr.Array):
        options.pick_series(path, [""])
        return _plain_image(path, node, options)
    if "multiscales" in ome_attributes(node):
        options.pick_series(path, [""])
        array, axes, facts = open_ome_image(node)
        if "spatial:transform" in node.attrs:  # for which OME has no words
            facts |= place_facts(dict(node.attrs), {}, {})
        return _as_image(_load(path, array, axes, options), axes, facts)
    names = _image_names(node)
    one_of_them = dataclasses.replace(options, series=None)
    if options.series is None and len(names) > 1:
        if all(re.fullmatch(r"Band\d+", name) for name in names):  # as GDAL stores one raster
            return _stacked([_plain_image(path / it, node[it], one_of_them) for it in names], names)
        if not all(name.isdecimal() for name in names):  # else the series of a converted file
            listed = ", ".join(str(path / name) for name in names[:_MOST_MEMBERS_LISTED])
            raise RefusedError(f"it is a group; name one image in it: {listed}")
    titles = ["" if name == str(at) else name for at, name in enumerate(names)]
    return read_zarr(path / names[options.pick_series(path, titles)], one_of_them)


def _open(path: Path) -> ZarrArray | zarr.Group:
    # Given a name, Zarr would take one that looks like an address for that.
    return zarr.open(zarr.storage.LocalStore(path.resolve()), mode="r")


def _image_names(group: zarr.Group) -> list[str]:
    """Return the members that are images, or groups of them, in the order of their numbers."""
    members = dict(group.members())
    others = {"OME"}
    for member in members.values():
        others.update(*(str(member.attrs.get(it, "")).split() for it in ("coordinates", "bounds")))
    names = [it for it in members if it not in others and getattr(members[it], "ndim", 2) >= 2]
    if not names:
        raise RefusedError("it holds no image that the Zarr library can open")
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda run: run[0].zfill(20), name))


def _plain_image(path: Path, array: Any, options: ReadOptions) -> Uncalibrated:
    """Interpret an array by its own attributes, and by the group that it is in."""
    group = _parent_group(path)
    inherited = {} if group is None else dict(group.attrs)
    attributes = {it: inherited[it] for it in inherited if it.startswith(("spatial:", "proj:"))}
    attributes |= dict(array.attrs)
    dimensions = _dimension_names(array, attributes)
    axes = cf.axis_letters(dimensions) or bare_axes(array.shape, array.dtype)
    coordinates = {
        axis: np.asarray(member[...])
        for axis, name, length in zip(axes, dimensions, array.shape, strict=False)
        if group is not None and getattr(member := group.get(name), "shape", None) == (length,)
    }
    mapping = None if group is None else group.get(attributes.get("grid_mapping", "spatial_ref"))
    attributes.setdefault("_CRS", {"wkt": _system_beside(path)})
    facts = place_facts(attributes, coordinates, {} if mapping is None else dict(mapping.attrs))

    count = array.shape[axes.index("C")] if "C" in axes else 1
    names = np.ravel(attributes.get("long_name", ()))
    if "C" in coordinates and coordinates["C"].dtype.kind in "OTU":
        names = coordinates["C"]
    facts["band_names"] = tuple(map(str, names)) if len(names) == count else None
    facts["channels"] = "colour" if count in (1, 3) else "bands"
    facts["nodata"] = cf.nodata_of(attributes)
    # xarray and GDAL keep nodata as the fill value, which elsewhere is just 0 by default.
    fill_is_nodata = "_ARRAY_DIMENSIONS" in attributes or "_CRS" in array.attrs
    if facts["nodata"] is None and facts.get("transform") and fill_is_nodata:
        fill = array.metadata.fill_value
        facts["nodata"] = None if fill is None else float(fill)
    image = _as_image(_load(path, array, axes, options), axes, facts)
    scale, offset = cf.calibration_of(attributes)
    return Uncalibrated(image, functools.partial(calibrated, scales=scale, offsets=offset))


def _parent_group(path: Path) -> Any:
    folder = path.resolve().parent
    if not any((folder / marker).exists() for marker in ("zarr.json", ".zgroup")):
        return None
    with contextlib.suppress(zarr.errors.BaseZarrError):
        return zarr.open_group(zarr.storage.LocalStore(folder), mode="r")


def _system_beside(path: Path) -> str | None:
    """Return the reference system that GDAL keeps outside an array of several bands."""
    extra = path.resolve().with_name("pam.aux.xml")
    return ElementTree.parse(extra).findtext(".//SRS") if extra.is_file() else None


def _dimension_names(array: ZarrArray, attributes: dict[str, Any]) -> list[str]:
    own = getattr(array.metadata, "dimension_names", None)
    for names in (own, attributes.get("_ARRAY_DIMENSIONS"), attributes.get("spatial:dimensions")):
        if names and len(names) == array.ndim and all(names):
            return list(map(str, names))
    return []


def _stacked(bands: list[Uncalibrated], names: list[str]) -> Uncalibrated:
    def stack(images: list[Image]) -> Image:
        pairs = zip(images, names, strict=True)
        return stack_bands([dataclasses.replace(image, name=name) for image, name in pairs])

    def calibrate(whole: Image) -> Image:
        return stack([band.calibrate(whole.select(channel=at)) for at, band in enumerate(bands)])

    return Uncalibrated(stack([band.image for band in bands]), calibrate)


def _load(path: Path, array: ZarrArray, axes: str, options: ReadOptions) -> Array:
    if array.dtype.kind not in "biuf":
        raise RefusedError(f"an array of type {array.dtype} is no image")
    header = Header(array.shape, axes, array.dtype)
    return options.load(
        FileArray(path, functools.partial(_read_window, array), header, array.chunks)
    )


def _read_window(array: ZarrArray, window: Window) -> Array:
    try:
        return np.asarray(array[window])
    except RuntimeError as error:  # how the compressors say that their input is bad
        raise DamagedError(str(error)) from error


def _as_image(samples: Array, axes: str, facts: dict[str, Any]) -> Image:
    """Make an image of stored samples. The ``spacing`` among the facts may have a Z to spare."""
    spacing = facts.get("spacing")
    pixels, axes = arrange(samples, axes)
    image = Image(pixels, axes, **{name: facts[name] for name in facts.keys() - {"spacing"}})
    if "Z" in image.axes and image.shape[image.axes.index("Z")] == 1:
        image = image.select(z=0)
    if not spacing:
        return image
    return dataclasses.replace(image, spacing=spacing[-2 - ("Z" in image.axes) :])

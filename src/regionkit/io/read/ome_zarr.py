"""The metadata of OME-Zarr: versions 0.1 to 0.4 in Zarr 2, and 0.5 in Zarr 3."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import zarr

from regionkit.image.pyramid import Level, Pyramid
from regionkit.io.errors import DamagedError, parsed_by
from regionkit.io.units import conversion, length, spacing_facts

_AXIS_OF_TYPE = {"time": "T", "channel": "C"}
_RED_GREEN_BLUE = ["FF0000", "00FF00", "0000FF"]


class OmeImage(NamedTuple):
    array: zarr.Array[Any]
    """The finest level."""
    axes: str
    facts: dict[str, Any]
    """Fields of ``Image``, with all three spatial axes if the array has them."""


def ome_attributes(group: zarr.Group) -> Mapping[str, Any]:
    attributes: dict[str, Any] = dict(group.attrs)
    return dict(attributes.get("ome", attributes))


def open_ome_image(group: zarr.Group) -> OmeImage:
    """Interpret a group's first multiscale image."""
    attributes = ome_attributes(group)
    multiscale: dict[str, Any] = next(iter(attributes["multiscales"]), {})
    paths = [dataset.get("path", "") for dataset in multiscale.get("datasets", [])]
    with parsed_by("zarr", "numcodecs"):
        arrays: list[Any] = list(map(group.get, paths))
    # Before 0.4 an axis was a bare name, and before 0.3 there were always these five.
    described = [
        {"name": axis} if isinstance(axis, str) else axis
        for axis in multiscale.get("axes", "tczyx")
    ]
    axes = _axis_letters(described)
    space = sorted((at for at, axis in enumerate(axes) if axis in "ZYX"), key=axes.__getitem__)[
        ::-1
    ]
    if (
        not arrays
        or any(getattr(array, "ndim", None) != len(axes) for array in arrays)
        or len(space) < 2
    ):
        raise DamagedError("its levels are missing, or do not have the axes that it lists")
    x_unit = described[space[-1]].get("unit") or ""
    units = [described[at].get("unit") or x_unit for at in space]
    factors = np.array([conversion(unit, x_unit) or 1.0 for unit in units])
    levels = []
    for array, dataset in zip(arrays, multiscale["datasets"], strict=True):
        scale, translation = _placement(dataset, multiscale, len(axes))[:, space] * factors
        shape = tuple(array.shape[at] for at in space)
        levels.append(Level(shape, tuple(scale.tolist()), tuple(translation.tolist())))
    facts = _channel_facts(attributes.get("omero", {}).get("channels", []), arrays[0], axes)
    facts["pyramid"] = Pyramid(tuple(levels), group.metadata.zarr_format)
    sizes = _placement(multiscale["datasets"][0], multiscale, len(axes))[0, space]
    sides = list(map(length, sizes, units))
    if levels[0].shape[:-2] == (1,):  # the depth of a single slice is never used
        sides[0] = sides[-1]
    facts |= spacing_facts(sides, multiscale.get("name") or "the image")
    return OmeImage(arrays[0], axes, facts)


def _axis_letters(axes: list[dict[str, str]]) -> str:
    """Name the axes. Spatial axes with names of their own are Z, Y and X in the stored order."""
    names = "".join(axis.get("name", "?").upper() for axis in axes)
    if len(names) == len(set(names)) == len(axes) and set("YX") <= set(names) <= set("TCZYX"):
        return names
    space = list("ZYX"[-sum(axis.get("type") == "space" for axis in axes) :])
    return "".join(
        space.pop(0)
        if axis.get("type") == "space"
        else _AXIS_OF_TYPE.get(axis.get("type", ""), "C")
        for axis in axes
    )


def _placement(dataset: Mapping[str, Any], multiscale: Mapping[str, Any], ndim: int) -> Any:
    """Return a level's scale and translation: its own transformations, and then the image's."""
    placement = np.array([[1.0] * ndim, [0.0] * ndim])
    for owner in (dataset, multiscale):
        for step in owner.get("coordinateTransformations", []):
            if any(len(step[it]) != ndim for it in ("scale", "translation") if it in step):
                raise DamagedError("a scale or translation does not fit its axes")
            placement *= step.get("scale", 1)
            placement[1] += step.get("translation", 0)
    return placement


def _channel_facts(
    channels: list[dict[str, Any]], array: zarr.Array[Any], axes: str
) -> dict[str, Any]:
    count = array.shape[axes.index("C")] if "C" in axes else 1
    colours = [str(channel.get("color", "")).upper() for channel in channels] or _RED_GREEN_BLUE
    is_rgb = count == 3 and array.dtype == np.uint8 and colours == _RED_GREEN_BLUE
    names = tuple(str(channel.get("label") or "") for channel in channels)
    return {
        "channels": "colour" if is_rgb or count == 1 else "bands",
        "band_names": names if len(names) == count and all(names) else None,
    }

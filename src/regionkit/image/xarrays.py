"""xarray's objects as ``Image``: by their dimension names, attributes and coordinates."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from regionkit._core.arrays import Array
from regionkit._core.notices import notice
from regionkit._core.routing import is_dask
from regionkit.image import cf
from regionkit.image.calibration import as_floats, calibrated
from regionkit.image.image import ChannelAxis, Image
from regionkit.image.opacity import is_opacity
from regionkit.image.stacking import stack_bands
from regionkit.image.stale_attributes import current_attributes

_ORDER = "TZYXC"
_NO_PLACE = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)  # what rioxarray records for a plain picture
_RGB_NAMES = (("red", "green", "blue"), ("r", "g", "b"))
_GREY_NAMES = (("grey",), ("gray",), ("l",), ("luminance",))
_ALPHA_NAMES = ("alpha", "a")


def from_data_array(array: Any, channel_axis: ChannelAxis, calibrate: bool) -> Image | Array:
    """Return an image, or a bare array if the names of the dimensions do not tell the axes."""
    attributes = current_attributes(array, calibrate)
    if (named := _named_axes(array, channel_axis)) is None:
        return _bare_values(_values(array), attributes, calibrate)
    array, dimensions = named
    spatial = [dimensions[axis] for axis in "ZYX" if axis in dimensions]
    if spatial != [name for name in array.dims if name in spatial]:
        notice(f"the array is transposed, so results have the axes {tuple(spatial)}")
    array = array.transpose(*dimensions.values())
    bands = _band_coordinate(array, dimensions)
    count = array.shape[-1] if "C" in dimensions else 1
    names = _band_names(bands, attributes, count)
    place = _place(array, dimensions)
    pixels, stored = _values(array), np.dtype(array.encoding.get("rasterio_dtype", array.dtype))
    *colours, last = [name.lower() for name in names or [""]]
    has_alpha = last in _ALPHA_NAMES and tuple(colours) in _RGB_NAMES + _GREY_NAMES
    if not has_alpha and bands == [1, 2, 3, 4] and stored == np.uint8 and pixels.ndim == 3:
        has_alpha = is_opacity(pixels, 3)  # rioxarray drops the file's own word on it
    names = names and names[: count - has_alpha]
    image = Image(
        pixels,
        "".join(dimensions),
        channels=_kind_of_channels(count - has_alpha, names, stored, "transform" in place),
        has_alpha=has_alpha,
        nodata=cf.nodata_of(attributes),
        band_names=names,
        **place,
    )
    if not calibrate:
        return image
    scale, offset = cf.calibration_of(attributes)
    scales = _of_each_band(attributes.get("scales"), bands, count) or [scale]
    offsets = _of_each_band(attributes.get("offsets"), bands, count) or [offset]
    return calibrated(image, scales[: count - has_alpha], offsets[: count - has_alpha])


def from_dataset(dataset: Any, calibrate: bool) -> Image:
    """Return an image whose bands are the variables that have rows and columns."""
    found = {
        str(name): image
        for name, variable in dataset.data_vars.items()
        if variable.ndim >= 2
        and _named_axes(variable, "auto")
        and isinstance(
            image := from_data_array(_placed(variable, dataset), "auto", calibrate), Image
        )
    }
    images = list(found.values())
    if len(images) == 1:
        return images[0]
    if len({(image.axes, image.shape) for image in images}) != 1 or "C" in images[0].axes:
        raise ValueError(
            "a Dataset must hold one image, or its bands on one grid, but its variables are "
            f"{', '.join(map(str, dataset.data_vars)) or 'none'}; pass one, as dataset[name]"
        )
    stack, names = stack_bands(images), tuple(found)
    channels = _kind_of_channels(len(names), names, stack.pixels.dtype, bool(stack.transform))
    return dataclasses.replace(stack, channels=channels, band_names=names)


def _placed(variable: Any, dataset: Any) -> Any:
    """Attach the grid mapping, which ``open_dataset`` leaves as a variable of its own."""
    name = _grid_mapping_name(variable)
    return variable.assign_coords({name: dataset[name]}) if name in dataset.data_vars else variable


def _values(array: Any) -> Any:
    return array.data if is_dask(array.data) else array.to_numpy()


def _named_axes(array: Any, channel_axis: ChannelAxis) -> tuple[Any, dict[str, Any]] | None:
    """Return the array less its axes of one element, and each letter's dimension, in our order."""
    letters = {name: cf.axis_letter(name) for name in array.dims}
    if (
        array.ndim == 2
        and not {"Y", "X"} & set(letters.values())
        and channel_axis in ("auto", None)
    ):
        letters = dict(zip(array.dims, "YX", strict=True))
    if channel_axis is None:
        letters = {
            name: letter if letter in ("Y", "X") else "Z" for name, letter in letters.items()
        }
    elif isinstance(channel_axis, int | np.integer) and -array.ndim <= channel_axis < array.ndim:
        letters[array.dims[channel_axis]] = "C"
    elif channel_axis != "auto":
        return None  # to be refused as for any array
    single = [
        name for name in letters if letters[name] not in ("Y", "X") and array.sizes[name] == 1
    ]
    kept = {letter or "C": name for name, letter in letters.items() if name not in single}
    if not {"Y", "X"} <= set(kept) or len(kept) + len(single) < array.ndim:
        return None
    return array.squeeze(single), {letter: kept[letter] for letter in _ORDER if letter in kept}


def _bare_values(values: Array, attributes: Mapping[str, Any], calibrate: bool) -> Array:
    """Apply the attributes to the values, which will have nothing to carry them."""
    nodata = cf.nodata_of(attributes)
    scale, offset = cf.calibration_of(attributes) if calibrate else (1, 0)
    if nodata is None and (scale, offset) == (1, 0):
        return values
    floats = as_floats(values, nodata, np.dtype(np.float64))
    return floats * scale + offset


def _band_coordinate(array: Any, dimensions: Mapping[str, Any]) -> list[Any]:
    """Return the bands' names or numbers. Picking one band leaves its own as a scalar."""
    scalars = (name for name in array.coords if cf.axis_letter(name) == "C")
    name = dimensions.get("C") or next(scalars, None)
    return list(np.ravel(array.coords[name]).tolist()) if name in array.coords else []


def _band_names(
    bands: list[Any], attributes: Mapping[str, Any], count: int
) -> tuple[str, ...] | None:
    if len(bands) == count and all(isinstance(band, str) for band in bands):
        return tuple(bands)
    described = attributes.get("long_name")
    if isinstance(described, str):
        return (described,) if count == 1 else None
    names = _of_each_band(described, bands, count)
    return tuple(name or "" for name in names) if any(names) else None


def _of_each_band(values: Any, bands: list[Any], count: int) -> list[Any]:
    """Pick from an attribute that lists the file's bands, which selecting leaves as it was."""
    listed = [] if values is None else np.ravel(values).tolist()
    if len(bands) == count and all(type(at) is int and 1 <= at <= len(listed) for at in bands):
        return [listed[band - 1] for band in bands]
    return listed if len(listed) == count else []


def _kind_of_channels(
    count: int, names: tuple[str, ...] | None, dtype: np.dtype[Any], is_on_map: bool
) -> Literal["colour", "bands"]:
    if count != 3:
        return "colour" if count == 1 else "bands"
    if names and tuple(name.lower() for name in names) in _RGB_NAMES and not is_on_map:
        return "colour"
    # GDAL writes three bands of bytes as RGB, and any others as measurements.
    is_rgb = dtype == np.uint8 if is_on_map else names is None
    return "colour" if is_rgb else "bands"


def _grid_mapping_name(array: Any) -> str:
    return str(array.encoding.get("grid_mapping") or array.attrs.get("grid_mapping", "spatial_ref"))


def _place(array: Any, dimensions: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of ``Image`` that say where the pixels lie, or else how large they are."""
    mapping = array.coords.get(_grid_mapping_name(array))
    attributes = {"crs": array.attrs.get("crs")} if mapping is None else mapping.attrs
    x, y = (_coordinate(array, dimensions[axis]) for axis in "XY")
    transform, crs = cf.place(x, y, attributes)
    if "xc" in array.coords and "yc" in array.coords:
        transform = _rotated_grid(array.coords["xc"], array.coords["yc"], dimensions) or transform
    if crs is None and str(dimensions["X"]).lower() in ("lon", "longitude"):
        crs = "EPSG:4326"
    if crs is None and cf.place(None, None, attributes)[0] in (None, _NO_PLACE):
        return _pixel_size(array, [dimensions[axis] for axis in "ZYX" if axis in dimensions])
    if transform is None:
        notice("the array has no evenly spaced x and y coordinates, so results are in pixels")
        return {}
    return {"transform": transform, "crs": crs}


def _coordinate(array: Any, dimension: Any) -> Array | None:
    return np.asarray(array.coords[dimension]) if dimension in array.coords else None


def _rotated_grid(xc: Any, yc: Any, dimensions: Mapping[str, Any]) -> tuple[float, ...] | None:
    """Return the transform that rioxarray's coordinates of each pixel give."""
    plane = dimensions["Y"], dimensions["X"]
    if set(xc.dims) != set(plane) or min(xc.shape) < 2:
        return None
    transform: list[float] = []
    for centres in (xc, yc):
        corners = np.asarray(centres.transpose(*plane)[[0, -1], [0, -1]], np.float64)
        along_row = (corners[0, 1] - corners[0, 0]) / (xc.sizes[plane[1]] - 1)
        along_column = (corners[1, 0] - corners[0, 0]) / (xc.sizes[plane[0]] - 1)
        if not np.isclose(corners.trace(), corners[0, 1] + corners[1, 0], rtol=1e-9):
            return None  # a curved grid
        transform += [along_row, along_column, corners[0, 0] - (along_row + along_column) / 2]
    return tuple(transform)


def _pixel_size(array: Any, dimensions: list[Any]) -> dict[str, Any]:
    """Return the spacing that even coordinates give, if they all are in one unit."""
    centres = [_coordinate(array, name) for name in dimensions]
    steps = [None if along is None else cf.even_step(along) for along in centres]
    if None in steps:
        return {}
    units = {array.coords[name].attrs.get("units") for name in dimensions}
    if len(units) > 1:
        notice("the array's coordinates are in different units, so results are in pixels")
        return {}
    spacing, unit = tuple(abs(step or 0) for step in steps), units.pop()
    return {} if set(spacing) == {1} and unit is None else {"spacing": spacing, "unit": unit}

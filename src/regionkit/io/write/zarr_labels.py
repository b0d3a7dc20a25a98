"""Labels as a plain Zarr array or an OME-Zarr label image."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import zarr

from regionkit._core.arrays import Array
from regionkit.image.image import Image
from regionkit.image.pyramid import Level, Pyramid
from regionkit.io.units import OME_UNITS, unit_symbol
from regionkit.io.write.drafts import destination
from regionkit.io.write.export import Export
from regionkit.io.write.zarr_nodes import MADE_BY_US, enclosing_group
from regionkit.io.zarr_place import place_attributes

ZarrArray: TypeAlias = zarr.Array[Any]

_LABEL_CHUNKS = {2: (1024, 1024), 3: (16, 256, 256)}


def write_zarr(
    path: Path, export: Export, store: Callable[[Any, ZarrArray], object] | None = None
) -> None:
    """Write a plain array, or an OME-Zarr label image if the name or the reference is OME.

    ``store(labels, array)`` fills an array, where plain assignment will not do.
    """
    labels, reference = export.labels, export.reference
    store = store or (lambda values, array: array.set_basic_selection(..., values))
    folder = zarr.storage.LocalStore(path.resolve())
    around = enclosing_group(destination(path))  # which lists only members of its own format
    version: Any = around.zarr_format if around else 3
    if reference and reference.pyramid:
        version = version if around else reference.pyramid.zarr_format
    elif path.name.lower().endswith(".ome.zarr"):
        level = Level(labels.shape, (1.0,) * labels.ndim, (0.0,) * labels.ndim)
        reference = dataclasses.replace(export.placed_labels, pyramid=Pyramid((level,), version))
    else:
        attributes = place_attributes(reference) | (MADE_BY_US if around else {})
        if version == 2:
            attributes["_ARRAY_DIMENSIONS"] = list("zyx"[-labels.ndim :])  # for xarray
        layout = _layout(labels, version)
        layout |= {"zarr_format": version, "attributes": attributes}
        store(labels, zarr.create_array(folder, **layout))
        return
    levels = label_levels(labels.shape, reference)
    attributes = label_attributes(levels, reference, version)
    if reference.transform:  # for which OME has no words
        attributes |= place_attributes(reference)
    group = zarr.create_group(folder, zarr_format=version, attributes=attributes)
    for name, level in enumerate(levels):
        reduced = _nearest(labels, level.shape)
        store(reduced, group.create_array(str(name), **_layout(reduced, version)))


def label_levels(shape: tuple[int, ...], image: Image) -> list[Level]:
    """Return the levels for labels of an OME-Zarr image, or of one slice of it."""
    assert image.pyramid
    levels = [
        Level._make(field[-len(shape) :] for field in level) for level in image.pyramid.levels
    ]
    finest = levels[0]
    spacing = image.spacing or finest.scale
    return [
        Level(
            tuple(
                max(1, n * own // full)
                for n, own, full in zip(shape, level.shape, finest.shape, strict=True)
            ),
            tuple(np.multiply(spacing, _coarseness(level, finest)).tolist()),
            level.translation,
        )
        for level in levels
    ]


def label_attributes(levels: list[Level], image: Image, zarr_format: int) -> dict[str, Any]:
    """Return the attributes of a label image whose arrays are named 0, 1 and so on."""
    unit = {"unit": OME_UNITS.get(unit_symbol(image.unit), image.unit)} if image.unit else {}
    names = "zyx"[-len(levels[0].shape) :]
    multiscale = {
        "name": "labels",
        "type": "nearest",
        "axes": [{"name": name, "type": "space", **unit} for name in names],
        "datasets": [
            {"path": str(at), "coordinateTransformations": _transformations(level)}
            for at, level in enumerate(levels)
        ],
    }
    if zarr_format == 2:
        version = {"version": "0.4"}
        return {"multiscales": [multiscale | version], "image-label": version}
    version = {"version": "0.5"}
    return {"ome": {**version, "multiscales": [multiscale], "image-label": version}}


def _layout(labels: Array, zarr_format: int) -> dict[str, Any]:
    chunks = tuple(map(min, _LABEL_CHUNKS[labels.ndim], labels.shape))
    layout = {"shape": labels.shape, "dtype": labels.dtype, "chunks": chunks, "fill_value": 0}
    if zarr_format == 2:
        return layout | {"chunk_key_encoding": {"name": "v2", "separator": "/"}}
    return layout | {"dimension_names": list("zyx"[-labels.ndim :])}


def _nearest(labels: Array, shape: tuple[int, ...]) -> Array:
    for axis, (length, wanted) in enumerate(zip(labels.shape, shape, strict=True)):
        if wanted != length:
            centres = (2 * np.arange(wanted) + 1) * length // (2 * wanted)
            labels = labels[(slice(None),) * axis + (centres,)]
    return labels


def _coarseness(level: Level, finest: Level) -> Any:
    if level is not finest and level.scale == finest.scale:  # before 0.4 no scale was stored
        return np.divide(finest.shape, level.shape)
    return np.divide(level.scale, finest.scale)


def _transformations(level: Level) -> list[dict[str, Any]]:
    steps = [{"type": "scale", "scale": level.scale}]
    if any(level.translation):
        steps.append({"type": "translation", "translation": level.translation})
    return steps

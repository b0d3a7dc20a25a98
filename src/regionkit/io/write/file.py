"""Write labels in the format that an extension names."""

import importlib
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from regionkit._core.checks import require_extra
from regionkit._core.routing import on_dask
from regionkit.image.gate import takes_images
from regionkit.image.image import Image, ImageLike
from regionkit.image.labels import as_image_of, as_labels
from regionkit.io.output_formats import (
    OUTPUT_FORMATS,
    REGION_SUFFIXES,
    OutputFormat,
    Trait,
    has_trait,
    suffixes_with,
)
from regionkit.io.write.columns import as_columns
from regionkit.io.write.drafts import PathLike, atomic_path, check_writable
from regionkit.io.write.export import DEFAULT_LAYER, Export, ExportOptions
from regionkit.io.write.replacing import output_suffix
from regionkit.regions.by_region import RegionValues


@takes_images
def write(
    path: PathLike,
    labels: ImageLike,
    *,
    image: ImageLike | None = None,
    columns: Mapping[str, RegionValues] | None = None,
    tolerance: float = ExportOptions.tolerance,
    smooth: bool = ExportOptions.smooth,
    rle: bool = ExportOptions.rle,
    categories: bool = ExportOptions.categories,
    properties: Sequence[str] | None = None,
    named_columns: bool = False,
    layer: str = DEFAULT_LAYER,
) -> None:
    """Write labels in the format that the extension names. The file appears whole or not at all.

    Parameters
    ----------
    path : str or path-like
        Labels (``.tif .png .pgm .npy .zarr``), a table (``.csv``), polygons (``.geojson .gpkg
        .svg``), COCO annotations (``.json``), ImageJ ROIs (``.zip``), a graph (``.npz``) or a web
        page (``.html``).
        ``.ome.tif`` and ``.ome.zarr`` get OME metadata.
    labels : array_like of int, or Image
    image : array_like or Image, optional
        The picture that the labels divide. It gives intensities, colours, spacing and
        georeferencing.
    columns : dict or DataFrame, optional
        Further columns for ``.csv .geojson .gpkg``, of numbers or text. Each has one value a
        region, by ascending id or as a dict from id to value. If one is ``label``, it gives the ids
        of the others' rows. A column replaces a measured one of its name.
    tolerance : float, optional
        How far, in pixels, polygon boundaries may move to save vertices.
    smooth : bool, optional
        SVG: draw curves, not corners.
    rle : bool, optional
        COCO: store run lengths, not polygons.
    categories : bool, optional
        COCO: each label is a category, and each of its connected pieces an instance.
    properties : sequence of str, optional
        The groups of :func:`measure` that tables and attributes hold.
    named_columns : bool, optional
        Name those columns after the image's bands, as in ``mean_DAPI``.
    layer : str, optional
        GeoPackage: the layer to add or replace. The file's other layers stay.
    """
    path = Path(path)
    check_not_source(path, labels, image)
    check_destination(path, layer)
    if columns is not None and not has_trait(path, Trait.MEASUREMENTS):
        others = " ".join(suffixes_with(Trait.MEASUREMENTS))
        raise ValueError(f"{output_suffix(path)} holds no columns; write one of {others}")
    options = ExportOptions(tolerance, smooth, rle, categories, properties, layer, named_columns)
    regions = prepare_export(labels, image, options, [path])
    if columns is not None:
        regions.columns = as_columns(columns, regions.labels)
    with atomic_path(path) as draft:
        write_export(draft, regions)


@on_dask("files.write")
def check_not_source(path: Path, *images: ImageLike | None) -> None:
    """Refuse to replace a file that an image has yet to read. One in memory has no such file."""


@on_dask("files.write")
def prepare_export(
    labels: ImageLike, image: ImageLike | None, options: ExportOptions, outputs: Sequence[Path]
) -> Export:
    """Check labels against their image, and against the files that they are for."""
    ids = as_labels(labels)
    picture = None if image is None else as_image_of(image, ids.shape)
    reference = reference_of(labels, picture)
    for path in outputs:
        check_format_holds(path, ids.ndim, reference)
    names = getattr(labels, "class_names", None)
    return Export(ids, picture, reference, name_of(picture), options, class_names=names)


@on_dask("files.write")
def write_export(path: Path, export: Export) -> None:
    """Write straight to ``path``, which should be a draft."""
    writer_of(path)(path, export)


def reference_of(labels: ImageLike, picture: Image | None) -> Image | None:
    """Return the source of spacing and georeferencing: the picture, or else the label file."""
    is_placed = picture is not None and (picture.transform or picture.spacing or picture.pyramid)
    return labels if isinstance(labels, Image) and not is_placed else picture


def name_of(picture: Image | None) -> str:
    """Return the name of the picture's file, as text that any format can hold."""
    return os.fsencode(picture.name).decode(errors="replace") if picture else ""


def check_destination(path: Path, layer: str = DEFAULT_LAYER) -> None:
    """Raise now if the extension is unknown, an extra is missing or the place is unwritable."""
    if extra := _format_of(path).extra:
        require_extra(extra, f"Writing {output_suffix(path)}")
    check_writable(path)
    if output_suffix(path) == ".gpkg":
        from regionkit.io.write.geopackage_layers import check_layer

        check_layer(path, layer)


def is_written(path: Path, layer: str = DEFAULT_LAYER) -> bool:
    """Tell whether an output exists. A GeoPackage must have the layer."""
    if output_suffix(path) != ".gpkg":
        return path.exists()
    from regionkit.io.write.geopackage_layers import has_layer

    return has_layer(path, layer)


def check_format_holds(path: Path, ndim: int, reference: Image | None) -> None:
    """Raise now if the format cannot hold the labels of such an image."""
    suffix = path.suffix.lower()
    if ndim == 3 and Trait.VOLUMES not in _format_of(path).traits:
        others = " ".join(suffixes_with(Trait.VOLUMES))
        raise ValueError(f"{suffix} holds 2-D images, but this is a volume; write one of {others}")
    if has_trait(path, Trait.MAP_COORDINATES) and reference and reference.control_points:
        raise ValueError(
            f"{suffix} needs a regular grid on the map, but this image has only ground control "
            "points; warp it first, as gdalwarp does, or write .tif, which keeps them"
        )


def writer_of(path: Path) -> Callable[[Path, Export], None]:
    """Import the function that writes a format."""
    module, _, name = _format_of(path).writer.rpartition(".")
    writer: Callable[[Path, Export], None] = getattr(
        importlib.import_module(f"regionkit.io.{module}"), name
    )
    return writer


def _format_of(path: Path) -> OutputFormat:
    if (suffix := output_suffix(path)) not in REGION_SUFFIXES:
        raise ValueError(
            f"cannot write {path}: its extension must be one of {' '.join(REGION_SUFFIXES)}"
        )
    return OUTPUT_FORMATS[suffix]

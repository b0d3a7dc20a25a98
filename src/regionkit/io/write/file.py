"""Write labels in the format that an extension names."""

import dataclasses
import importlib
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from regionkit._core.arrays import Labels, label_dtype
from regionkit._core.checks import require_extra
from regionkit._core.routing import on_dask
from regionkit.image.foreign import native_labels
from regionkit.image.gate import takes_images
from regionkit.image.image import Image, ImageLike
from regionkit.image.labels import as_image_of, as_labels
from regionkit.image.same_place import check_same_place
from regionkit.io.annotation_formats import YOLO_NAMES_FILES
from regionkit.io.class_ids import CLASS_FIELD
from regionkit.io.output_formats import (
    OUTPUT_FORMATS,
    REGION_SUFFIXES,
    OutputFormat,
    Trait,
    has_trait,
    suffixes_with,
)
from regionkit.io.write.classes import (
    as_classes,
    check_named,
    is_class_image,
    majority_classes,
    without_value,
)
from regionkit.io.write.columns import as_columns
from regionkit.io.write.drafts import PathLike, atomic_path, check_writable
from regionkit.io.write.export import DEFAULT_LAYER, Export, ExportOptions
from regionkit.io.write.replacing import output_suffix
from regionkit.regions.by_region import RegionValues, ids_in
from regionkit.regions.class_names import names_in
from regionkit.shapes.trace.drawing import Drawing


@takes_images
def write(
    path: PathLike,
    labels: ImageLike | Drawing,
    *,
    image: ImageLike | None = None,
    columns: Mapping[str, RegionValues] | None = None,
    classes: ImageLike | RegionValues | None = None,
    class_names: Mapping[int, str] | None = None,
    ignore: int | None = None,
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
        .shp .svg``), COCO (``.json``), YOLO (``.txt``), ImageJ ROIs (``.zip``), a graph (``.npz``)
        or a web page (``.html``).
        ``.ome.tif`` and ``.ome.zarr`` get OME metadata.
    labels : array_like of int, Image or Drawing
        A `Drawing` is written as SVG, and takes no options.
    image : array_like or Image, optional
        The picture that the labels divide. It gives intensities, colours, spacing and
        georeferencing.
    columns : dict or DataFrame, optional
        Further columns for tables and attributes, of numbers or text. Each has one value a
        region, by ascending id or as a dict from id to value. If one is ``label``, it gives the ids
        of the others' rows. A column replaces a measured one of its name.
    classes : array_like, Image or dict, optional
        The regions' classes: one name or number a region, or an image of classes, of which each
        region takes its commonest. They are the categories of COCO and YOLO, a column ``class`` in
        tables, and what a label file holds. A column ``class`` serves COCO and YOLO too.
    class_names : dict, optional
        From id to name, for ``classes``. Without those, the labels themselves are the classes.
        The default is the ``class_names`` of their ``Image``.
    ignore : int, optional
        A value, such as 255, of an image of ``classes`` or else of the labels, whose pixels are in
        no region. Among classes given by region, it stands for none.
    tolerance : float, optional
        How far, in pixels, polygon boundaries may move to save vertices.
    smooth : bool, optional
        SVG: fit lines and Bézier curves, which stray by ``tolerance`` or else by 0.85 pixel.
    rle : bool, optional
        COCO: store run lengths, not polygons.
    categories : bool, optional
        COCO and YOLO: each label is a category, and each of its connected pieces an instance.
    properties : sequence of str, optional
        The groups of :func:`measure` that tables and attributes hold.
    named_columns : bool, optional
        Name those columns after the image's bands, as in ``mean_DAPI``.
    layer : str, optional
        GeoPackage: the layer to add or replace. The file's other layers stay.
    """
    path = Path(path)
    if isinstance(labels, Drawing):
        check_holds_drawing(path)
        check_writable(path)
        with atomic_path(path) as draft:
            draft.write_text(labels.to_svg(), "utf-8")
        return
    check_not_source(path, labels, image, classes)
    check_destination(path, layer)
    if columns is not None and not has_trait(path, Trait.MEASUREMENTS):
        is_class = has_trait(path, Trait.INSTANCES) and {*columns} - {"label"} == {CLASS_FIELD}
        if not is_class:
            others = " ".join(suffixes_with(Trait.MEASUREMENTS))
            raise ValueError(f"{output_suffix(path)} holds no columns; write one of {others}")
    options = ExportOptions(
        tolerance, smooth, rle, categories, properties, layer, named_columns, class_names, ignore
    )
    regions = gather_export(labels, image, options, [path], classes, columns)
    with atomic_path(path) as draft:
        write_regions(draft, regions)


def gather_export(
    labels: ImageLike,
    image: ImageLike | None,
    options: ExportOptions,
    outputs: Sequence[Path],
    classes: Any = None,
    columns: Mapping[str, Any] | None = None,
) -> Export:
    """Check labels with all that goes with them: their picture, classes and columns."""
    classes = native_labels(classes)
    is_image = is_class_image(classes)
    if options.categories and classes is not None:
        raise ValueError("categories makes the labels the classes, so they cannot have others")
    if is_image:
        check_same_place("classes", classes, labels if isinstance(labels, Image) else image)
    has_column = columns is not None and CLASS_FIELD in columns
    if options.ignore is not None and (is_image or (classes is None and not has_column)):
        labels = without_value(labels, options.ignore, classes)
    export = prepare_export(labels, image, options, outputs)
    if columns is not None:
        export.columns = as_columns(columns, export.labels)
    names = options.class_names or names_in(classes)
    needs_ids = options.ignore is not None or any(has_trait(it, Trait.INSTANCES) for it in outputs)
    if has_column and (is_image or needs_ids):
        column = export.columns[CLASS_FIELD]  # which spares a pass over an image of them
    elif is_image:
        column = majority_classes(export.labels, classes)
    elif classes is not None:
        column = as_columns({"classes": classes}, export.labels)["classes"]
    else:
        if options.class_names and not has_column:
            check_named(ids_in(export.labels), options.class_names)
            export.class_names = options.class_names
        elif options.categories:
            export.class_names = names_in(labels) or None
        return export
    export.classes = as_classes(column, names, options.ignore)
    if options.class_names:
        check_named(export.classes.of_regions.values, options.class_names)
    return export


def write_regions(path: Path, export: Export) -> None:
    """Write to a draft what its format can hold: whole features, classes or plain regions."""
    if export.by_feature and holds_overlaps(path):
        export = export.by_feature
    if has_trait(path, Trait.BARE_GRID):
        export = export.on_whole_scene()
    if export.classes and has_trait(path, Trait.LABELS):
        placed = dataclasses.replace(
            export.placed_labels, pixels=class_pixels(export), class_names=export.names
        )
        export = prepare_export(placed, export.image, export.options, [path])
    write_export(path, export)


def holds_overlaps(path: Path) -> bool:
    return has_trait(path, Trait.MEASUREMENTS) or has_trait(path, Trait.INSTANCES)


def class_pixels(export: Export) -> Labels:
    """Return each pixel's class if the regions have any, and otherwise its label."""
    from regionkit.regions.editing.paint import paint

    if export.classes is None:
        return export.labels
    ids, values = export.classes.of_regions
    narrow = values.astype(label_dtype(int(values.max(initial=0))))
    by_id = dict(zip(ids.tolist(), narrow, strict=True))
    return paint(export.labels, by_id or {0: np.int32(0)})


@on_dask("files.write")
def check_not_source(path: Path, *images: object) -> None:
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


def check_holds_drawing(path: Path) -> None:
    if output_suffix(path) != ".svg":
        raise ValueError(f"cannot write {path}: a drawing is written as .svg")


def check_destination(path: Path, layer: str = DEFAULT_LAYER) -> None:
    """Raise now if the extension is unknown, an extra is missing or the place is unwritable."""
    if extra := _format_of(path).extra:
        require_extra(extra, f"Writing {output_suffix(path)}")
    if path.name.lower() == YOLO_NAMES_FILES[0]:
        raise ValueError(f"cannot write {path}: that name is for the list of YOLO's classes")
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

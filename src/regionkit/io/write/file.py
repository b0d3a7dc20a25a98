"""Write labels in the format that an extension names."""

import importlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from regionkit._core.checks import check_number, require_extra
from regionkit.image.gate import takes_images
from regionkit.image.image import Image, ImageLike
from regionkit.image.labels import as_image_of, as_labels
from regionkit.io.write.drafts import PathLike, atomic_path, check_writable
from regionkit.io.write.regions import DEFAULT_LAYER, ExportOptions, Regions
from regionkit.io.write.replacing import output_suffix


class _Format(NamedTuple):
    module: str
    function: str
    holds_volumes: bool = False
    extra: str | None = None


_FORMATS = {
    ".tif": _Format(".label_files", "write_tiff", holds_volumes=True),
    ".tiff": _Format(".label_files", "write_tiff", holds_volumes=True),
    ".png": _Format(".label_files", "write_png"),
    ".pgm": _Format(".label_files", "write_pgm"),
    ".npy": _Format(".label_files", "write_npy", holds_volumes=True),
    ".zarr": _Format(".zarr_labels", "write_zarr", holds_volumes=True, extra="dask"),
    ".csv": _Format(".table", "write_measurements", holds_volumes=True),
    ".geojson": _Format(".geojson", "write_geojson"),
    ".gpkg": _Format(".geopackage", "write_geopackage", extra="geo"),
    ".svg": _Format(".svg", "write_svg"),
    ".json": _Format(".coco", "write_coco"),
    ".npz": _Format(".graph_npz", "write_graph", holds_volumes=True),
    ".html": _Format("..page.explorer", "write_explorer"),
}


@takes_images
def write(
    path: PathLike,
    labels: ImageLike,
    *,
    image: ImageLike | None = None,
    tolerance: float = 0.0,
    smooth: bool = False,
    rle: bool = False,
    categories: bool = False,
    properties: Sequence[str] | None = None,
    layer: str = DEFAULT_LAYER,
) -> None:
    """Write labels in the format that the extension names. The file appears whole or not at all.

    Parameters
    ----------
    path : str or path-like
        Labels (``.tif .png .pgm .npy .zarr``), a table (``.csv``), polygons (``.geojson .gpkg
        .svg``), COCO annotations (``.json``), a graph (``.npz``) or a web page (``.html``).
        ``.ome.tif`` and ``.ome.zarr`` get OME metadata.
    labels : array_like of int, or Image
    image : array_like or Image, optional
        The picture that the labels divide. It gives intensities, colours, spacing and
        georeferencing.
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
    layer : str, optional
        GeoPackage: the layer to add or replace. The file's other layers stay.
    """
    check_output(path, layer)
    options = ExportOptions(tolerance, smooth, rle, categories, properties, layer)
    regions = as_regions(labels, image, options)
    check_fits(path, regions.labels.ndim, regions.reference)
    with atomic_path(path) as draft:
        write_regions(draft, regions)


def as_regions(labels: ImageLike, image: ImageLike | None, options: ExportOptions) -> Regions:
    """Check labels against their image."""
    check_number("tolerance", options.tolerance, least=0)
    ids = as_labels(labels)
    picture = None if image is None else as_image_of(image, ids.shape)
    return Regions(ids, picture, reference_of(labels, picture), name_of(picture), options)


def reference_of(labels: ImageLike, picture: Image | None) -> Image | None:
    """Return the source of spacing and georeferencing: the picture, or else the label file."""
    is_placed = picture is not None and (picture.transform or picture.spacing or picture.pyramid)
    return labels if isinstance(labels, Image) and not is_placed else picture


def name_of(picture: Image | None) -> str:
    """Return the name of the picture's file, as text that any format can hold."""
    return os.fsencode(picture.name).decode(errors="replace") if picture else ""


def check_output(path: PathLike, layer: str = DEFAULT_LAYER) -> None:
    """Raise now if the extension is unknown, an extra is missing or the place is unwritable."""
    if extra := _format_of(path).extra:
        require_extra(extra, f"Writing {output_suffix(Path(path))}")
    check_writable(path)
    if output_suffix(Path(path)) == ".gpkg":
        from regionkit.io.write.geopackage_layers import check_layer

        check_layer(Path(path), layer)


def is_written(path: Path, layer: str = DEFAULT_LAYER) -> bool:
    """Tell whether an output exists. A GeoPackage must have the layer."""
    if output_suffix(path) != ".gpkg":
        return path.exists()
    from regionkit.io.write.geopackage_layers import has_layer

    return has_layer(path, layer)


def check_fits(path: PathLike, ndim: int, reference: Image | None) -> None:
    """Raise now if the format cannot hold the labels of such an image."""
    suffix = Path(path).suffix.lower()
    if ndim == 3 and not _format_of(path).holds_volumes:
        others = " ".join(name for name, format in _FORMATS.items() if format.holds_volumes)
        raise ValueError(f"{suffix} holds flat images, but this is a volume; write one of {others}")
    if suffix in (".geojson", ".gpkg") and reference and reference.control_points:
        raise ValueError(
            f"{suffix} needs a regular grid on the map, but this image has only ground control "
            "points; warp it first, as gdalwarp does, or write .tif, which keeps them"
        )


def write_regions(path: Path, regions: Regions) -> None:
    """Write straight to ``path``, which should be a draft."""
    if own := regions.own_writer(path.suffix.lower()):
        own(path)
        return
    format = _format_of(path)
    module = importlib.import_module(format.module, __package__)
    getattr(module, format.function)(path, regions)


def _format_of(path: PathLike) -> _Format:
    if (suffix := output_suffix(Path(path))) not in _FORMATS:
        raise ValueError(f"cannot write {path}: its extension must be one of {' '.join(_FORMATS)}")
    return _FORMATS[suffix]

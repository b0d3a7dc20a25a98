"""The steps of ``write`` for Dask labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from regionkit._core.arrays import Labels
from regionkit._core.box import Box
from regionkit._core.memory import fits
from regionkit.distributed.engine.chunks import map_chunks, to_array
from regionkit.distributed.engine.labels import as_lazy_labels
from regionkit.distributed.engine.pieces import RunLengths
from regionkit.distributed.engine.streaming import hold
from regionkit.distributed.files import label_files
from regionkit.distributed.files.lazy_export import BYTES_A_PIXEL, LazyExport
from regionkit.distributed.files.source_files import files_read_by
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_image_of
from regionkit.io.output_formats import Trait, has_trait, suffixes_with
from regionkit.io.write.export import ExportOptions
from regionkit.io.write.file import check_format_holds, name_of, reference_of, writer_of
from regionkit.io.write.replacing import check_overlaps, output_suffix


def check_not_source(path: Path, *images: object) -> None:
    check_overlaps([file for image in images for file in files_read_by(image)], [path])


def prepare_export(
    labels: ImageLike, image: ImageLike | None, options: ExportOptions, outputs: Sequence[Path]
) -> LazyExport:
    """Compute the labels once, for any number of files."""
    checked = as_lazy_labels(labels, "labels", image)
    picture = None if image is None else as_image_of(image, checked.array.shape)
    reference = reference_of(labels, picture)
    for path in outputs:
        check_format_holds(path, checked.grid.ndim, reference)
        _check_streams(path, checked.grid.size)
    runs = hold(map_chunks(RunLengths.of, checked.blocks))
    array: Any = to_array(map_chunks(_decode, runs, runs.grid, checked.dtype), checked.dtype)
    names = getattr(labels, "class_names", None)
    return LazyExport(
        array, picture, reference, name_of(picture), options, class_names=names, runs=runs
    )


def write_export(path: Path, export: LazyExport) -> None:
    writer = writer_of(path)
    if not has_trait(path, Trait.STREAMS):
        writer(path, export.in_memory)
    elif has_trait(path, Trait.LABELS):
        getattr(label_files, writer.__name__)(path, export)
    else:  # tables and polygons ask for their rows batch by batch
        writer(path, export)


def _check_streams(path: Path, n_pixels: int) -> None:
    """Refuse a format that needs the whole image in memory, if that is too large."""
    streamed = suffixes_with(Trait.STREAMS)
    if output_suffix(path) not in streamed and not fits(n_pixels * BYTES_A_PIXEL):
        raise ValueError(
            f"cannot write {path}: {path.suffix} needs all {n_pixels:,} pixels in memory; "
            f"write one of {' '.join(streamed)}"
        )


def _decode(runs: RunLengths, box: Box, dtype: Any) -> Labels:
    return np.repeat(runs.values.astype(dtype), runs.lengths).reshape(box.shape)

"""``write`` for Dask labels, which are computed once for any number of files."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np

from regionkit._core.arrays import Array, Labels, Table
from regionkit._core.box import Box
from regionkit._core.checks import check_number
from regionkit._core.memory import fits
from regionkit.distributed.engine.chunks import PerChunk, map_chunks, to_array
from regionkit.distributed.engine.labels import as_lazy_labels
from regionkit.distributed.engine.pieces import RunLengths
from regionkit.distributed.engine.streaming import hold
from regionkit.distributed.engine.tree import gather, reduce_tree
from regionkit.distributed.files import label_files
from regionkit.distributed.files.source_files import files_read_by
from regionkit.image.image import Image, ImageLike
from regionkit.image.labels import as_image_of
from regionkit.io.write.drafts import PathLike, atomic_path
from regionkit.io.write.file import check_fits, check_output, name_of, reference_of, write_regions
from regionkit.io.write.picture_files import TIFF_SUFFIXES
from regionkit.io.write.regions import DEFAULT_LAYER, ExportOptions, Regions
from regionkit.io.write.replacing import check_outputs, output_suffix

if TYPE_CHECKING:
    from regionkit.distributed.methods.region_reduction import RegionBatch
    from regionkit.regions.polygons.result import Polygons

_BYTES_A_PIXEL = 64  # for the formats that need the whole image
_IN_BATCHES = (".csv", ".geojson", ".gpkg")
_LABEL_WRITERS = {".zarr": label_files.write_zarr, ".npy": label_files.write_npy}
_BY_CHUNKS = (*_LABEL_WRITERS, *TIFF_SUFFIXES, *_IN_BATCHES)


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
    """The twin of :func:`regionkit.write`."""
    check_outputs([*files_read_by(labels), *files_read_by(image)], [Path(path)])
    check_output(path, layer)
    options = ExportOptions(tolerance, smooth, rle, categories, properties, layer)
    regions = as_lazy_regions(labels, image, options, [Path(path)])
    with atomic_path(path) as draft:
        write_regions(draft, regions)


@dataclasses.dataclass(eq=False, kw_only=True)
class LazyRegions(Regions):
    """Regions whose labels are a Dask array of runs that have been computed."""

    runs: PerChunk[RunLengths]

    @functools.cached_property
    def largest(self) -> int:
        return max(gather(map_chunks(_largest, self.runs)))

    def own_writer(self, suffix: str) -> Callable[[Path], None] | None:
        if suffix in _IN_BATCHES:
            return None
        if suffix in TIFF_SUFFIXES:
            return functools.partial(label_files.write_tiff, regions=self, runs=self.runs)
        if suffix in _LABEL_WRITERS:
            return functools.partial(_LABEL_WRITERS[suffix], regions=self)
        return functools.partial(write_regions, regions=self.in_memory)

    def count(self) -> int:
        return int(np.count_nonzero(reduce_tree(map_chunks(_ids, self.runs), _union).compute()))

    def tables(self) -> Iterator[Table]:
        return (batch.table for batch in self._batches(None) if batch.table)

    def features(self) -> Iterator[tuple[Table, "Polygons"]]:
        for batch in self._batches(self.options.tolerance):
            assert batch.table
            assert batch.polygons is not None
            yield batch.table, batch.polygons

    @functools.cached_property
    def in_memory(self) -> Regions:
        if not fits(self.labels.size * _BYTES_A_PIXEL):
            raise MemoryError(f"This output needs all {self.labels.size:,} pixels at once.")
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(Regions)}
        fields |= {"labels": np.asarray(self.labels), "image": self.image and computed(self.image)}
        fields["shown"] = self.shown and computed(self.shown)
        return Regions(**fields)

    def _batches(self, tolerance: float | None) -> Iterator["RegionBatch"]:
        from regionkit.distributed.methods.measure import measured_batches

        return measured_batches(
            self.placed_labels, self.image, properties=self.options.properties, tolerance=tolerance
        )


def as_lazy_regions(
    labels: ImageLike, image: ImageLike | None, options: ExportOptions, outputs: Sequence[Path]
) -> LazyRegions:
    """Check labels against their image and the files that they are for, and then compute them."""
    check_number("tolerance", options.tolerance, least=0)
    checked = as_lazy_labels(labels, "labels", image)
    picture = None if image is None else as_image_of(image, checked.array.shape)
    reference = reference_of(labels, picture)
    for path in outputs:
        check_fits(path, checked.grid.ndim, reference)
        check_streams(path, checked.grid.size)
    runs = hold(map_chunks(RunLengths.of, checked.blocks))
    array: Any = to_array(map_chunks(_decode, runs, runs.grid, checked.dtype), checked.dtype)
    return LazyRegions(array, picture, reference, name_of(picture), options, runs=runs)


def check_streams(path: Path, n_pixels: int) -> None:
    """Refuse a format that needs the whole image in memory, if that is too large."""
    if output_suffix(path) not in _BY_CHUNKS and not fits(n_pixels * _BYTES_A_PIXEL):
        raise ValueError(
            f"cannot write {path}: {path.suffix} needs all {n_pixels:,} pixels in memory; "
            f"write one of {' '.join(_BY_CHUNKS)}"
        )


def computed(image: Image, part: tuple[slice, ...] = ()) -> Image:
    """Return an image, or some of its pixels, in memory."""
    arrays = {
        field: array[part]
        for field in ("pixels", "stored_mask", "indices")
        if (array := getattr(image, field)) is not None
    }
    return dataclasses.replace(image, **da.compute(arrays)[0])


def _decode(runs: RunLengths, box: Box, dtype: Any) -> Labels:
    return np.repeat(runs.values.astype(dtype), runs.lengths).reshape(box.shape)


def _largest(runs: RunLengths) -> int:
    return int(runs.values.max())


def _ids(runs: RunLengths) -> Array:
    return np.unique_values(runs.values)


def _union(_: Box, parts: list[Array]) -> Array:
    return np.unique_values(np.concatenate(parts))

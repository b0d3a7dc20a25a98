"""Dask labels on their way to files. They are computed once, and held as runs."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import dask.array as da
import numpy as np

from regionkit._core.arrays import Table
from regionkit._core.memory import fits
from regionkit.distributed.engine.chunks import PerChunk, map_chunks
from regionkit.distributed.engine.pieces import RunLengths
from regionkit.distributed.engine.tree import gather
from regionkit.image.image import Image
from regionkit.io.write.export import Export

if TYPE_CHECKING:
    from regionkit.distributed.methods.region_reduction import RegionBatch
    from regionkit.regions.polygons.result import Polygons

BYTES_A_PIXEL = 64  # for the formats that need the whole image


@dataclasses.dataclass(eq=False, kw_only=True)
class LazyExport(Export):
    """Regions whose labels are a Dask array of runs that have been computed."""

    is_lazy = True

    runs: PerChunk[RunLengths]

    @functools.cached_property
    def largest(self) -> int:
        return max(gather(map_chunks(_largest, self.runs)))

    def tables(self) -> Iterator[Table]:
        return (self._completed(batch.table) for batch in self._batches(None) if batch.table)

    def features(self) -> Iterator[tuple[Table, "Polygons"]]:
        for batch in self._batches(self.options.tolerance):
            assert batch.table
            assert batch.polygons is not None
            yield self._completed(batch.table), batch.polygons

    @functools.cached_property
    def in_memory(self) -> Export:
        if not fits(self.labels.size * BYTES_A_PIXEL):
            raise MemoryError(f"This output needs all {self.labels.size:,} pixels at once.")
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(Export)}
        fields |= {"labels": np.asarray(self.labels), "image": self.image and computed(self.image)}
        fields["shown"] = self.shown and computed(self.shown)
        return Export(**fields)

    def _batches(self, tolerance: float | None) -> Iterator["RegionBatch"]:
        from regionkit.distributed.methods.measure import measured_batches

        return measured_batches(
            self.placed_labels, self.image, tolerance=tolerance, **self._table_options
        )


def computed(image: Image, part: tuple[slice, ...] = ()) -> Image:
    """Return an image, or some of its pixels, in memory."""
    arrays = {
        field: array[part]
        for field in ("pixels", "stored_mask", "indices")
        if (array := getattr(image, field)) is not None
    }
    return dataclasses.replace(image, **da.compute(arrays)[0])


def _largest(runs: RunLengths) -> int:
    return int(runs.values.max())

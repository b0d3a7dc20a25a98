"""``measure`` of a Dask array, whole or in batches."""

from collections.abc import Iterable, Iterator

import numpy as np

from regionkit._core.arrays import Table
from regionkit.distributed.engine.labels import LazyLabels, as_any_labels, narrow_ids
from regionkit.distributed.methods.region_reduction import Products, RegionBatch, reduce_regions
from regionkit.image.image import Image, ImageLike
from regionkit.regions.measure.measurement import MeasureOptions
from regionkit.regions.measure.method import plan_table
from regionkit.regions.measure.staircase import LONGEST_RUN
from regionkit.regions.polygons.method import check_polygon_options


class _MeasuredProducts(Products):
    """The steps of a 2-D perimeter look farther into the next chunk than anything else does."""

    @property
    def margin(self) -> int:
        has_steps = self.table and "perimeter" in self.table.groups and len(self.table.shape) == 2
        return max(super().margin, LONGEST_RUN if has_steps else 0)


def run(labels: LazyLabels, image: Image | None, options: MeasureOptions) -> Table:
    """Compute all batches at once, and sort their rows by id."""
    batches = reduce_regions(labels.blocks, image, _MeasuredProducts(options, None))
    tables = [batch.table for batch in batches if batch.table]
    order = np.argsort(np.concatenate([table["label"] for table in tables]), kind="stable")
    whole = {name: np.concatenate([each[name] for each in tables])[order] for name in tables[0]}
    return whole | {"label": narrow_ids(whole["label"])}


def measured_batches(
    labels: ImageLike,
    image: ImageLike | None = None,
    *,
    tolerance: float | None = None,
    properties: Iterable[str] | None = None,
    named_columns: bool = False,
) -> Iterator[RegionBatch]:
    """Yield the table in at least one batch. With a tolerance, each has its rows' polygons too."""
    ids = as_any_labels(labels, image)
    picture, options = plan_table(labels, image, ids.shape, properties, named_columns)
    if tolerance is not None:
        tolerance = check_polygon_options(ids.shape, tolerance)
    return reduce_regions(ids.blocks, picture, _MeasuredProducts(options, tolerance))

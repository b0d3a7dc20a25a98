"""``measure`` of a Dask array, whole or in batches."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from regionkit._core.arrays import Table
from regionkit.distributed.engine.labels import as_lazy_labels
from regionkit.distributed.engine.raster import raster_of
from regionkit.distributed.methods.settling import Batch, Wanted, narrowed, settle
from regionkit.image.foreign import ChannelAxis
from regionkit.image.image import ImageLike
from regionkit.image.labels import as_image_of
from regionkit.regions.measure.method import check_request
from regionkit.regions.polygons.method import check_polygon_options


def measure(
    labels: ImageLike,
    image: ImageLike | None = None,
    *,
    properties: Iterable[str] | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Table:
    """The twin of :func:`regionkit.measure`. It computes the table at once."""
    batches = measured_batches(
        labels, image, properties=properties, mask=mask, spacing=spacing, channel_axis=channel_axis
    )
    tables = [batch.table for batch in batches if batch.table]
    order = np.argsort(np.concatenate([table["label"] for table in tables]), kind="stable")
    whole = {name: np.concatenate([each[name] for each in tables])[order] for name in tables[0]}
    return whole | {"label": narrowed(whole["label"])}


def measured_batches(
    labels: ImageLike,
    image: ImageLike | None = None,
    *,
    tolerance: float | None = None,
    properties: Iterable[str] | None = None,
    mask: ArrayLike | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
) -> Iterator[Batch]:
    """Yield the table in at least one batch. With a tolerance, each has its rows' polygons too."""
    checked = as_lazy_labels(labels, "labels", image, mask=mask)
    blocks, grid, shape = checked.blocks, checked.grid, checked.array.shape
    request = check_request(labels, image, grid.ndim, properties, spacing)
    if tolerance is not None:
        tolerance = check_polygon_options(shape, tolerance)
    lazy_image = None
    if image is not None:
        lazy_image = raster_of(as_image_of(image, shape, channel_axis), grid=grid)
    wanted = Wanted(request, tolerance)
    return settle(blocks, lazy_image if "intensity" in request.groups else None, wanted)

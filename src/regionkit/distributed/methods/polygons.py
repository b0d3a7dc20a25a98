"""``polygons`` of a Dask array."""

import dataclasses

from regionkit.distributed.engine.labels import as_lazy_labels
from regionkit.distributed.methods.settling import Wanted, narrowed, settle
from regionkit.image.image import ImageLike
from regionkit.regions.polygons.method import check_polygon_options
from regionkit.regions.polygons.result import Polygons, join_polygons


def polygons(labels: ImageLike, *, tolerance: float = 0) -> Polygons:
    """The twin of :func:`regionkit.polygons`. It computes the polygons at once."""
    checked = as_lazy_labels(labels)
    wanted = Wanted(None, check_polygon_options(checked.array.shape, tolerance))
    batches = settle(checked.blocks, None, wanted)
    whole = join_polygons([batch.polygons for batch in batches if batch.polygons is not None])
    transform = getattr(labels, "transform", None)
    return dataclasses.replace(whole, ids=narrowed(whole.ids), transform=transform)

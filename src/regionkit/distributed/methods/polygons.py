"""``polygons`` of a Dask array."""

import dataclasses

from regionkit.distributed.engine.labels import LazyLabels, narrow_ids
from regionkit.distributed.methods.region_reduction import Products, reduce_regions
from regionkit.regions.polygons.result import Polygons, join_polygons


def run(labels: LazyLabels, tolerance: float, transform: tuple[float, ...] | None) -> Polygons:
    """Compute all batches at once, and join their polygons by id."""
    batches = reduce_regions(labels.blocks, None, Products(None, tolerance))
    whole = join_polygons([batch.polygons for batch in batches if batch.polygons is not None])
    return dataclasses.replace(whole, ids=narrow_ids(whole.ids), transform=transform)

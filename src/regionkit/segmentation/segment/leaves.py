"""The finest partition, from which merging starts."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from regionkit._core.arrays import Labels
from regionkit._core.ids import renumber, to_slots
from regionkit.image.labels import as_classes, as_labels
from regionkit.image.raster import Raster, RasterInfo
from regionkit.segmentation.segment.plan import CHEAP_LEAVES, MergePlan
from regionkit.segmentation.superpixels.method import superpixels_of
from regionkit.segmentation.superpixels.plan import plan_cells
from regionkit.segmentation.superpixels.unmerged import label_cells

# Very many leaves of these areas are made from unmerged cells. Smaller ones have no room for a
# cell's boundary to move, and larger ones are few beside the pixels.
_CELL_LEAF_AREAS = 12, 4096
_LARGEST_CELL = 256
_SPARE_CELLS = 1.05  # under a mask, the count is harder to foresee


class LeafPlan(NamedTuple):
    n_leaves: int
    """If more are made, the first merges bring them down to this many."""
    n_pixels: int
    """That they cover."""
    are_connected: bool
    make: Callable[[], Any]


def plan_leaves(raster: RasterInfo, plan: MergePlan) -> LeafPlan:
    if isinstance(count := plan.leaves, int):
        return LeafPlan(count, raster.n_valid, True, _superpixels(raster, count, plan))
    if not isinstance(raster, Raster):
        raise ValueError("on a Dask array leaves must be a count of superpixels, not other labels")
    labels, count = _given_leaves(raster, plan)
    return LeafPlan(
        count, int(np.count_nonzero(labels)), isinstance(plan.leaves, str), lambda: labels
    )


def _superpixels(raster: RasterInfo, count: int, plan: MergePlan) -> Callable[[], Any]:
    least, most = _CELL_LEAF_AREAS
    is_learned = plan.linkage == "learned"  # the other linkages promise no training
    if is_learned and count > CHEAP_LEAVES and least <= raster.n_valid / count <= most:
        spare = _SPARE_CELLS if raster.n_valid < np.prod(raster.shape) else 1
        cells = plan_cells(raster, max(int(spare * count), raster.n_valid // _LARGEST_CELL))
        return functools.partial(label_cells, raster, cells)
    return functools.partial(superpixels_of, raster, count, learned=is_learned)


def _given_leaves(raster: Raster, plan: MergePlan) -> tuple[Labels, int]:
    assert not isinstance(plan.leaves, int | None)
    valid = None if raster.valid is None else raster.valid.reshape(raster.shape)
    if isinstance(plan.leaves, str):
        largest = raster.bands[..., 0].size
        labels = np.arange(1, largest + 1, dtype=np.int32).reshape(raster.shape)
    else:
        given = as_classes(plan.leaves, "leaves")
        if given.shape != raster.shape:
            raise ValueError(
                f"leaves must have the image's shape {raster.shape}, not {given.shape}"
            )
        slots, ids = to_slots(as_labels(given, "leaves", valid))
        labels, largest = slots.astype(np.int32), len(ids)
    if valid is not None:
        labels *= valid
    return labels, renumber(labels, largest)
